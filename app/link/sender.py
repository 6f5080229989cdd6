"""The game's side of the link: one thread writes to the window, and another carries out commands.

Ten times a second, the game's thread hands its frames to the first as they lie in memory. It never
waits for that thread, so nothing that the window does can hold it.
"""

import atexit
import contextlib
import os
from collections import deque
from typing import Any

from framescope.core import notices, real_threads
from framescope.core.extension import native
from framescope.core.formats.feed import batched
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.live.profiler import Profiler
from framescope.core.model import thumbnails
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.frames import Frame
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.notices import Boundary
from framescope.link.game_status import StatusWatch
from framescope.link.messages import PLAIN_COMMANDS, SO_FAR, Command
from framescope.link.window_process import Pipes
from framescope.view.source import CaptureSource

PERIOD_NS = 95_000_000  # between two sends of a game that makes frames
LONGEST_REST_S, FROZEN_REST_S = 0.2, 0.03  # of one that makes none
SPARE_FRAMES = 200  # the backlog may be this much longer than the history, whose frames it shares
PATIENCE_S = 1.0  # at the game's end, for a window that is still starting
# Until the first frame, all that was recorded goes again and again, in a small share of the time.
SO_FAR_PERIOD_NS, SO_FAR_REST = 1_000_000_000, 100
_FEW_FRAMES = 32  # go in one message, without being weighed
_LATE_THUMBNAILS = 4  # as many may await their pixels


class Sender:
    def __init__(self, profiler: Profiler, source: CaptureSource, pipes: Pipes) -> None:
        assert source.controls
        self.status = StatusWatch(profiler, source)
        self.window_pid = 0  # of the window's process, once that has opened it
        self._profiler, self._source, self._controls = profiler, source, source.controls
        self._pipes = pipes
        self._backlog: deque[Frame] = deque()
        self._new_thumbnails: deque[Thumbnail] = deque(maxlen=thumbnails.MAX_RECENT)
        self._unfinished: Frame | None = None
        self._is_open, self._is_ending, self._is_sending = True, False, False
        self._handed_ns = 0
        self._so_far_due_ns = profiler.now_ns() + SO_FAR_PERIOD_NS
        self._all_sent = real_threads.Event()
        self._boundary = Boundary("the second window")
        self._courier = native.Courier(
            pipes.writing_handle, self._backlog.append, self._send_news, PERIOD_NS
        )
        with profiler.lock:
            self._rows = SharedRows(profiler.finished_frames())
            pending = {frame.number for frame in profiler.pending_frames.frames}
            self._backlog += (
                each for each in profiler.history.frames if each.number not in pending
            )
            profiler.pending_frames.listeners.append(self._courier.put)
            profiler.history.on_thumbnail = self._new_thumbnails.append

    def start(self) -> None:
        atexit.register(self.finish)
        real_threads.Thread("framescope sender", self._write_all).start()
        real_threads.Thread("framescope listener", self._obey_all).start()

    def finish(self) -> None:
        """Send what is left, and the frame in which the game ends. The window stays open."""
        atexit.unregister(self.finish)
        if not self._is_open or self._is_ending:
            return
        profiler = self._profiler
        self._unfinished = profiler.snapshot().unfinished
        with profiler.lock:
            self._stop_listening()
            self._backlog += profiler.pending_frames.frames
            self.status.look_at_all()
            self._is_ending = True
        stuck_s = (profiler.now_ns() - self._handed_ns) / 1e9 if self._courier.is_busy() else 0
        self._courier.recall()
        self._all_sent.wait(max(0, PATIENCE_S - stuck_s))

    def after_fork_in_child(self) -> None:
        """Close the child's copies of the pipes, or the window would not see the game end."""
        self._is_open = False
        self._stop_listening()
        self._pipes.close("writing", "reading")

    def _stop_listening(self) -> None:
        with contextlib.suppress(ValueError):
            self._profiler.pending_frames.listeners.remove(self._courier.put)
            self._profiler.history.on_thumbnail = None

    def _write_all(self) -> None:
        """Write what is handed over. Python runs here only after a command, or with no frames."""
        with contextlib.suppress(AttributeError, OSError):  # only Linux has this
            # Or, woken on the game's core, this thread would push the game aside.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        with self._boundary:
            while self._is_open and not (self._is_ending or self._boundary.failed):
                with self._profiler.lock:
                    self._send_news()
                self._carry(FROZEN_REST_S if self._controls.is_frozen else LONGEST_REST_S)
                if not self._profiler.frame_number:
                    self._send_run_so_far()
            if self._is_ending:
                self._write_the_rest()
        self._is_open = False
        self._pipes.close("writing")
        self._all_sent.set()
        with self._profiler.lock:
            self._stop_listening()
        self._backlog.clear()

    def _send_run_so_far(self) -> None:
        """Show a program that has no frames, such as one in Tk's main loop, as one long frame."""
        profiler, began_ns = self._profiler, self._profiler.now_ns()
        with profiler.lock:
            if began_ns < self._so_far_due_ns or self._courier.is_busy() or self._is_ending:
                return
            so_far = [profiler.snapshot().unfinished]
            self._courier.hand(native.flatten(({SO_FAR: True}, self._rows.take_new(), so_far, ())))
        rest_ns = max(SO_FAR_PERIOD_NS, SO_FAR_REST * (profiler.now_ns() - began_ns))
        self._handed_ns, self._so_far_due_ns = began_ns, began_ns + rest_ns

    def _write_the_rest(self) -> None:
        self._carry(0)
        with self._profiler.lock:
            self._send_news()
        self._carry(0)
        if self._unfinished and self._is_open:
            last = {"ends_unfinished": True}, self._rows.take_new(), [self._unfinished], ()
            self._courier.hand(native.flatten(last))
            self._carry(0)

    def _carry(self, rest_s: float) -> None:
        if self._is_open and not self._courier.carry(rest_s):
            self._is_open = False

    def _send_news(self) -> None:
        """Hand over all that is new, if the window has taken the last. Hold the profiler's lock."""
        if self._courier.is_busy():
            most = len(self._profiler.history.frames) + SPARE_FRAMES
            while len(self._backlog) > most:
                self._backlog.popleft()
                self.status.lost_frames += 1
        elif not (self._is_sending or self._boundary.failed):  # a signal handler may end a frame
            try:
                self._is_sending = True
                with self._boundary:
                    self._hand_over()
            finally:
                self._is_sending = False

    def _hand_over(self) -> None:
        changes, frames, pictures = self.status.changes(), [*self._backlog], []
        for _ in frames:
            self._backlog.popleft()
        waiting = self._new_thumbnails
        while waiting and (waiting[0].pixels or len(waiting) > _LATE_THUMBNAILS):
            if (each := waiting.popleft()).pixels:
                pictures.append((each.frame, each.width, each.height, each.pixels))
        if not (changes or frames or pictures):
            return
        *earlier, last = batched(frames) if len(frames) > _FEW_FRAMES else [frames]
        rows, pieces = self._rows.take_new(), []
        for batch in earlier:
            pieces += native.flatten(({}, rows, batch, ()))
            rows = {}
        self._handed_ns = self._profiler.now_ns()
        self._courier.hand(pieces + native.flatten((changes, rows, last, pictures)))

    def _obey_all(self) -> None:
        last_words = b""
        with Boundary("the second window's controls"), contextlib.suppress(OSError):
            for line in self._pipes.lines():
                if not (command := Command.from_line(line)):
                    last_words = line.strip() or last_words
                elif command.name == "opened":
                    last_words, (self.window_pid,) = b"", command.arguments
                elif command.name == "closed":
                    last_words = b""
                elif self._is_open and not self._is_ending:
                    with self._profiler.lock:
                        self._obey(*command)
                        self.status.commands_done += 1
                        self.status.look_at_all()
                    self._courier.recall()
        self._pipes.close("reading")
        self._is_open = False
        if not self._is_ending:
            self._controls.thaw()  # nothing may be left that could
            self._source.resume()
            what = "has closed" if self.window_pid else "could not open"
            why = f": {last_words.decode(errors='replace')}" if last_words else ""
            notices.say(f"the second window {what}, and the game goes on{why}")

    def _obey(self, name: str, arguments: list[Any]) -> None:
        source, controls = self._source, self._controls
        if name in PLAIN_COMMANDS:
            getattr(controls, name)(*arguments)
        elif name == "pause" and source.held is None:
            source.hold(source.latest())
        elif name == "resume":
            source.resume()
        elif name == "toggle_trigger":
            controls.toggle_trigger(Trigger(*arguments))
        elif name == "set_trace_state":
            site, state = arguments
            controls.set_trace_state(site, TraceState(state))
