"""The game's side of the link: one thread sends frames, and another carries out commands.

The game's own thread only puts each frame in a queue, so nothing that the window does can hold it.
"""

import atexit
import contextlib
import json
from collections import deque
from collections.abc import Callable
from typing import Any

from framescope.core import notices, real_threads
from framescope.core.formats import values
from framescope.core.formats.feed import batched
from framescope.core.formats.fscope.packer import Packer
from framescope.core.formats.shared_rows import SharedRows
from framescope.core.live.profiler import Profiler
from framescope.core.model import thumbnails
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.frames import Frame
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.notices import Boundary
from framescope.link.messages import PLAIN_COMMANDS, SIZES, Command
from framescope.link.window_process import Pipes
from framescope.view.source import CaptureSource

PERIOD_NS = 95_000_000  # between two sends of a game that makes frames
LONGEST_REST_S, FROZEN_REST_S = 0.15, 0.03
FULL_STATUS_ROUNDS = 10
SPARE_FRAMES = 200  # the backlog may be this much longer than the history, whose frames it shares
PATIENCE_S = 1.0  # at the game's end, for a window that is still starting
_FEW_FRAMES = 16  # go in one message, without being weighed
_LATE_THUMBNAILS = 4  # as many may await their pixels


class Sender:
    def __init__(self, profiler: Profiler, source: CaptureSource, pipes: Pipes) -> None:
        assert source.controls
        self.why_no_gpu: Callable[[], str] = str
        self.window_pid = 0  # of the window's process, once that has opened it
        self._profiler, self._source, self._controls = profiler, source, source.controls
        self._pipes = pipes
        self._backlog: deque[Frame] = deque()
        self._new_thumbnails: deque[Thumbnail] = deque(maxlen=thumbnails.MAX_RECENT)
        self._lost = self._commands_done = self._triggers_fired = self._rounds_to_full = 0
        self._due_ns = 0
        self._sent: dict[str, Any] = {}
        self._unfinished: Frame | None = None
        self._is_open, self._is_ending = True, False
        self._writing_since_ns: int | None = None
        self._bell, self._all_sent = real_threads.Lock(), real_threads.Event()
        with profiler.lock:
            self._packer = Packer(SharedRows(profiler.finished_frames()))
            pending = {frame.number for frame in profiler.pending_frames.frames}
            self._backlog += (
                each for each in profiler.history.frames if each.number not in pending
            )
            profiler.pending_frames.listeners.append(self._put)
            profiler.history.on_thumbnail = self._new_thumbnails.append

    def start(self) -> None:
        atexit.register(self.finish)
        real_threads.Thread("framescope sender", self._send_all).start()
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
        self._is_ending = True
        self._ring()
        since_ns = self._writing_since_ns
        stuck_s = 0 if since_ns is None else (profiler.now_ns() - since_ns) / 1e9
        self._all_sent.wait(max(0, PATIENCE_S - stuck_s))

    def after_fork_in_child(self) -> None:
        """Close the child's copies of the pipes, or the window would not see the game end."""
        self._is_open = False
        self._stop_listening()
        self._pipes.close("writing", "reading")

    def _put(self, frame: Frame) -> None:
        backlog = self._backlog
        backlog.append(frame)
        if len(backlog) > len(self._profiler.history.frames) + SPARE_FRAMES:
            with contextlib.suppress(IndexError):  # the sender has just taken them all
                backlog.popleft()
                self._lost += 1
        if frame.end_ns >= self._due_ns:
            # Most games sleep in their limiter next, and the sender has the GIL then at no cost.
            self._due_ns = frame.end_ns + PERIOD_NS
            self._ring()

    def _stop_listening(self) -> None:
        with contextlib.suppress(ValueError):
            self._profiler.pending_frames.listeners.remove(self._put)
            self._profiler.history.on_thumbnail = None

    def _ring(self) -> None:
        """Have the sender send as soon as it gets the GIL."""
        try:  # noqa: SIM105  suppress() would cost the game's thread more than the ring
            self._bell.release()
        except RuntimeError:  # it has been rung already
            pass

    def _send_all(self) -> None:
        with Boundary("the second window"), contextlib.suppress(OSError):
            while self._is_open and not self._is_ending:
                self._send_news()
                self._bell.acquire(
                    timeout=FROZEN_REST_S if self._controls.is_frozen else LONGEST_REST_S
                )
            self._send_news()
            if self._unfinished:
                self._send({"ends_unfinished": True}, [self._unfinished], [])
        self._is_open = False
        self._pipes.close("writing")
        self._all_sent.set()
        with self._profiler.lock:
            self._stop_listening()
        self._backlog.clear()

    def _send_news(self) -> None:
        status = self._status()  # first, so that the frame of a pause is never left behind
        changes = {
            name: value
            for name, value in status.items()
            if name not in self._sent or self._sent[name] != value
        }
        self._sent |= changes
        frames: list[Frame] = []
        with contextlib.suppress(IndexError):  # the game's thread has just dropped one
            while self._backlog:
                frames.append(self._backlog.popleft())
        *earlier, last = batched(frames) if len(frames) > _FEW_FRAMES else [frames]
        for batch in earlier:
            self._send({}, batch, [])
        pictures = self._ready_thumbnails()
        if changes or last or pictures:
            self._send(changes, last, pictures)

    def _ready_thumbnails(self) -> list[Thumbnail]:
        waiting, ready = self._new_thumbnails, []
        while waiting and (waiting[0].pixels or len(waiting) > _LATE_THUMBNAILS):
            if (thumbnail := waiting.popleft()).pixels:
                ready.append(thumbnail)
        return ready

    def _send(self, changes: dict[str, Any], frames: list[Frame], small: list[Thumbnail]) -> None:
        parts = (
            [json.dumps(changes).encode()] if changes else [],
            self._packer.pack_plainly(frames) if frames else [],
            [data for frame in frames for data in frame.attachments.values()],
            thumbnails.pack(small),
        )
        sizes = SIZES.pack(*[sum(map(len, part)) for part in parts])
        self._writing_since_ns = self._profiler.now_ns()
        self._pipes.write([sizes, *(piece for part in parts for piece in part if piece)])
        self._writing_since_ns = None

    def _status(self) -> dict[str, Any]:
        """Return fields of GameStatus: those that a key can change, and now and then the rest."""
        source, controls = self._source, self._controls
        commands_done = self._commands_done  # before their effects are read
        if source.take_fired_trigger():
            self._triggers_fired += 1
        held = source.held
        status = {
            "commands_done": commands_done,
            "held_frame": held and (held.frames[-1].number if held.frames else -1),
            "triggers_fired": self._triggers_fired,
            "is_frozen": controls.is_frozen,
            "awaits_gpu_detail": controls.awaits_gpu_detail,
            "news": controls.news,
            "lost_frames": self._lost,
        }
        self._rounds_to_full -= 1
        if (
            self._rounds_to_full < 0
            or self._is_ending
            or commands_done != self._sent["commands_done"]
        ):
            self._rounds_to_full = FULL_STATUS_ROUNDS
            status |= self._slow_status()
        return status

    def _slow_status(self) -> dict[str, Any]:
        controls, capture = self._controls, self._source.latest()
        recorder, states = self._source.recorder_status(), controls.trace_states()
        return {
            "history_frames": self._profiler.history.max_frames,
            "triggers": controls.triggers,
            "trace_states": None if states is None else list(states.items()),
            "recorder": recorder._replace(gpu_problem=recorder.gpu_problem or self.why_no_gpu()),
            "saving": controls.save_status(),
            "notices": list(notices.said.values()),
            "head": values.head_of(capture),
            "attachments": capture.attachments,
        }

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
                    self._commands_done += 1
                    self._ring()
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
