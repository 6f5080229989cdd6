"""The recording API, on one object: the package has one, and each test makes its own."""

import itertools
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from types import FrameType, MappingProxyType
from typing import TYPE_CHECKING

from framescope.core.analysis.hitches import detect
from framescope.core.game_code import GameCode
from framescope.core.gpu.pending_frames import MAX_UNSETTLED, Settling
from framescope.core.gpu.queues import GpuQueues
from framescope.core.gpu.reports import Reports
from framescope.core.gpu.source import GpuApi
from framescope.core.live.history import History
from framescope.core.live.triggers import Triggers
from framescope.core.model.capture import DEFAULT_BUDGET_NS, Capture
from framescope.core.model.frames import Block, Frame
from framescope.core.model.sites import NOT_WORK, Kind, Sites, place
from framescope.core.notices import Boundary, warn_once
from framescope.core.recorder import backend as backends
from framescope.core.recorder import cpu_time
from framescope.core.recorder.annotations import Annotations, add_tags
from framescope.core.recorder.listeners import Listeners
from framescope.core.recorder.threads import Threads

if TYPE_CHECKING:
    from framescope.core.tracing.tracer import Tracer
    from framescope.core.tracing.watchdog import RawStack, Watchdog

# The watchdog begins to sample when a frame is this far over both.
OVERDUE_TYPICAL_PERCENT, OVERDUE_BUDGET_PERCENT = 115, 75
_WAIT, _OVERLAY = int(Kind.WAIT), int(Kind.OVERLAY)


class Profiler:
    def __init__(
        self,
        backend: backends.Backend | None = None,
        clock: Callable[[], int] | None = None,
        gpu_api: GpuApi | None = None,
    ) -> None:
        self.backend = backend or backends.best()
        self.now_ns = clock or time.perf_counter_ns
        self.drops: Counter[str] = Counter()
        self.sites = Sites(self.drops)
        self.history = History()
        track_numbers = itertools.count(1)
        self.threads = Threads(self.backend.Log, track_numbers, self.sites, self.drops)
        self.recorder = self.backend.Recorder(
            self.sites.locate, self.threads.current_log, _warn_of_bad_end, clock
        )
        self.gpu = GpuQueues(self, gpu_api, track_numbers, self._deliver)
        self.recorder.find_queue = self.gpu.find_queue
        self.recorder.find_caller = self._find_caller
        self.gpu_scope = self.recorder.gpu_scope
        self.gpu_reports = Reports(self.sites, self.gpu.poll)
        self.settling = Settling(self._gpu_busy_ns, self._replace)
        self.settling.listeners.append(self.gpu_reports.add)
        self.listeners = Listeners(self.recorder, self.sites)
        self.frame_number = 0  # of the frame being recorded
        self.paused: Capture | None = None
        self.paused_on: int | None = None  # the frame that set a trigger off
        self.wanted_budget_ns = self.refresh_ns = 0
        self.frame_is_idle = False  # the game had nothing to show, so its waits are no hitch
        self.machine = {"python": f"Python {sys.version.split()[0]}", "system": _system()}
        self.game_code = GameCode()
        self.decorated: set[tuple[str, int]] = set()  # the files and lines of @profile's functions
        self.tracer: Tracer | None = None
        self.watchdog: Watchdog | None = None
        self.triggers = Triggers(self.sites, self.backend.longest_ns)
        self.frame_listeners: list[Callable[[Frame], None]] = []
        self.annotations = Annotations(self.sites, self.drops)
        self._has_real_clock = clock is None
        self._detector, self._idle_detector = detect.Detector(), detect.Detector()
        self._keeper = detect.Keeper(lambda frames: self._empty_capture().of_frames(frames))
        self.lock = threading.RLock()
        self._boundary = Boundary("closing frames")
        self._frame_start_ns = self.now_ns()
        self._frame_is_wanted = True
        self._is_discarded = False

    @property
    def budget_ns(self) -> int:
        return self.wanted_budget_ns or self.refresh_ns or DEFAULT_BUDGET_NS

    @property
    def typical_frame_ns(self) -> int:
        return self._detector.typical_ns

    def _find_caller(self, name: str, kind: int, frame: FrameType) -> tuple[int, FrameType | None]:
        """A site, and the outermost frame that it depends on. With no name, the function's."""
        games = self.game_code.find(frame)
        caller = self.game_code.drawer(frame) if kind == Kind.GPU else games or frame
        return self.sites.locate(name or caller.f_code.co_qualname, kind, caller), games

    def tag(self, /, **tags: object) -> None:
        """Set attributes on this thread's innermost open scope."""
        if not self.recorder.enabled:
            return
        target = self.threads.current_log().innermost_tags()
        if target is None:
            self.drops["tags"] += len(tags)
        else:
            add_tags(target, tags, self.drops)

    def counter(self, name: str, value: float) -> None:
        """Plot a value over time. NaN and infinity leave a gap."""
        if self.recorder.enabled:
            self.annotations.sample(str(name), value, self.now_ns())

    def mark(self, name: str) -> None:
        """Flag this moment on the timeline."""
        if self.recorder.enabled:
            site = self.sites.locate(name, Kind.MARK, sys._getframe(1))
            self.annotations.mark(site, self.threads.current().track.number, self.now_ns())

    def name_thread(self, name: str) -> None:
        """Name the calling thread's track. Without this it has the Thread's name."""
        self.threads.current().rename(str(name))

    def set_enabled(self, enabled: bool) -> None:
        """Turn recording on or off. A scope that is already open does as it began."""
        was_enabled, self.recorder.enabled = self.recorder.enabled, bool(enabled)
        if enabled and not was_enabled and self.tracer:
            self.tracer.wake()
        self._frame_is_wanted |= bool(enabled)

    def pause(self) -> None:
        """Hold the overlay's view still. The game and the recording go on."""
        if self.paused is None:
            self.paused = self.finished_frames()

    def hold(self, capture: Capture) -> None:
        """Pause on an earlier capture, with the GPU results that have come since."""
        with self.lock:
            for frame in capture.frames[-MAX_UNSETTLED:]:
                if frame.gpu_awaited and (kept := self.history.position(frame.number)) is not None:
                    capture = capture.replacing(self.history.frames[kept])
            self.paused = capture

    def resume(self) -> None:
        """Let the overlay follow the game again."""
        self.paused = self.paused_on = None

    def discard_frame(self) -> None:
        """Leave the current frame out of the history, the hitches and the reports."""
        self._is_discarded = True

    def restart_frame(self) -> None:
        """Leave our own start-up out of the frame being recorded."""
        self._frame_start_ns = self.now_ns()

    def end_frame(self) -> int:
        """Returns the time at which the next frame starts."""
        self.recorder.end_run()
        with self.lock, self._boundary:
            now_ns = self.now_ns()
            if not self._boundary.failed:
                self._close(now_ns)
        if now_ns >= self.gpu.rest_until_ns or self.frame_number >= self.gpu.rest_until_frame:
            self.gpu.poll_and_rest(now_ns)
        return self._frame_start_ns

    def _close(self, now_ns: int) -> None:
        number, start_ns = self.frame_number, self._frame_start_ns
        self.frame_number += 1
        self._frame_start_ns = now_ns
        if not number:
            self.threads.reads_cpu_time = self._has_real_clock and cpu_time.is_precise()
        blocks, own, counts = self.threads.take(number, now_ns)
        gpu_outcome, gpu_awaited = self.gpu.close_frame(number)
        is_idle, self.frame_is_idle = self.frame_is_idle, False
        if self.tracer:
            self.tracer.end_frame()
        watchdog, budget_ns = self.watchdog, self.budget_ns
        samples = (
            watchdog.watch(now_ns, now_ns + self._patience_ns(budget_ns)) if watchdog else None
        )
        wanted, self._frame_is_wanted = self._frame_is_wanted, self.recorder.enabled
        if self._is_discarded:
            self._is_discarded = False
            self.annotations.take()
            return
        if not (wanted or gpu_awaited or any(block.records for block in blocks)):
            return

        wait_ns, overlay_ns, cpu_ns = 0, 0, cpu_time.UNKNOWN
        if own:
            times_ns = self.backend.kind_times_ns(own.records, self.sites.kinds, NOT_WORK, start_ns)
            wait_ns, overlay_ns, cpu_ns = times_ns[_WAIT], times_ns[_OVERLAY], own.cpu_ns
        games_ns = now_ns - start_ns - overlay_ns
        detector = self._idle_detector if is_idle else self._detector
        frame = Frame(
            number,
            start_ns,
            now_ns,
            (own or self.threads.current()).track.number,
            tuple(blocks),
            *self.annotations.take(),
            wait_ns,
            overlay_ns,
            gpu_outcome,
            gpu_awaited,
            0,
            cpu_ns,
            detector.is_hitch(games_ns - wait_ns * is_idle, budget_ns),
            (),
            counts,
        )
        self._keep(frame, samples)

    def _patience_ns(self, budget_ns: int) -> int:
        if not self.recorder.enabled:
            return 1 << 60
        usual_ns = self._detector.typical_ns * OVERDUE_TYPICAL_PERCENT // 100
        least_ns = budget_ns * OVERDUE_BUDGET_PERCENT // 100
        return usual_ns if usual_ns > least_ns else least_ns

    def _keep(self, frame: Frame, samples: "list[RawStack] | None") -> None:
        may_fire = (
            self.triggers.armed and self.paused is None and frame.number >= detect.START_UP_FRAMES
        )
        has_fired = may_fire and self.triggers.fire(frame)
        if samples and self.watchdog and (frame.is_hitch or has_fired):
            frame = frame._replace(stacks=self.watchdog.stacks(samples))
        if frame.is_hitch:
            before = itertools.islice(reversed(self.history.frames), detect.TYPICAL_FRAMES)
            self._keeper.add((*reversed(list(before)), frame))
        self.history.append(frame)
        if has_fired:
            self.paused_on, self.paused = frame.number, self._capture(None)
        self.settling.add(frame)
        for listener in self.frame_listeners[:]:
            listener(frame)

    def _gpu_busy_ns(self, records: bytes, since_ns: int) -> int:
        return self.backend.kind_times_ns(records, self.sites.kinds, 1 << Kind.GPU, since_ns)[
            Kind.GPU
        ]

    def _deliver(self, number: int, track: int, block: Block | None) -> None:
        with self.lock:
            self.settling.deliver(number, track, block)

    def _replace(self, frame: Frame) -> None:
        """Wherever a frame is held, a copy with more GPU results takes its place."""
        if (position := self.history.position(frame.number)) is not None:
            self.history.replace(position, frame)
        if paused := self.paused:
            completed = paused.replacing(frame)
            self.paused = completed if paused is self.paused else self.paused
        kept = self._keeper.kept
        if kept and kept[-1].frames[-1].number >= frame.number:
            self._keeper.kept = [each.replacing(frame) for each in kept]

    def finished_frames(self) -> Capture:
        with self.lock:
            return self._capture(None)

    def snapshot(self) -> Capture:
        """An immutable Capture of the history, and of what was recorded since the last frame."""
        self.gpu.poll()
        with self.lock:
            now_ns = self.now_ns()
            blocks = tuple(self.threads.peek(now_ns))
            annotations = self.annotations.peek()
            return self._capture(
                Frame(
                    self.frame_number, self._frame_start_ns, now_ns, 0, blocks, *annotations, 0, 0
                )
            )

    def _capture(self, unfinished: Frame | None) -> Capture:
        drops = Counter(dict(self.drops))
        drops["spans"] += sum(block.dropped for block in unfinished.blocks) if unfinished else 0
        frames = tuple(self.history.frames)
        states = self.tracer.states() if self.tracer else {}
        return Capture(
            frames,
            unfinished,
            bytes(self.history.summaries),
            self.sites,
            MappingProxyType(dict(+drops)),
            self.budget_ns,
            self.refresh_ns,
            tuple([each for each in self._keeper.kept if each.frames[0].number < frames[0].number]),
            frozenset([site for site, state in states.items() if state.is_muted]),
            machine=MappingProxyType(dict(self.machine)),
        )

    def _empty_capture(self) -> Capture:
        return Capture((), None, b"", self.sites, {}, self.budget_ns, self.refresh_ns)

    def after_fork_in_child(self) -> None:
        self.lock = threading.RLock()  # its holder may not exist here
        self.watchdog = None
        self.settling.listeners[1:] = self.frame_listeners[:] = []
        self.gpu.boundary.failed = bool(
            self.gpu.timers or self.gpu.devices
        )  # they are the parent's
        self.gpu.forget_all()


def _system() -> str:
    """Not from `platform`, which is slow to import and may start a process."""
    names = os.uname()[::2] if hasattr(os, "uname") else (sys.platform,)
    return " ".join([*names, f"({os.cpu_count()} CPUs)"])


def _warn_of_bad_end(wanted: str | None, closed: str | None, caller: FrameType | None) -> None:
    file, line = place(caller)
    call = "end()" if wanted is None else f"end({wanted!r})"
    if closed is None:
        problem = "has no open begin() on this thread, and is ignored"
    else:
        problem = f"matches no open begin(), so it closed the innermost, {closed!r}"
    warn_once(("end", file, line), f"{file}:{line}: {call} {problem}")
