"""The recording API, and the wiring behind it. The package has one, and each test makes its own."""

import sys
from collections import Counter
from collections.abc import Callable
from types import MappingProxyType
from typing import TYPE_CHECKING

from framescope.core import real_threads
from framescope.core.gpu.live_resources import LiveResources
from framescope.core.gpu.pending_frames import Delivery, PendingFrames
from framescope.core.gpu.queues import GpuQueues
from framescope.core.gpu.report_queue import Reports
from framescope.core.gpu.source import GpuApi
from framescope.core.live.frame_closer import FrameCloser
from framescope.core.live.game_files import GameFiles
from framescope.core.live.history import History
from framescope.core.live.triggers import Triggers
from framescope.core.model.capture import Capture
from framescope.core.model.frames import NOTHING, Block, Frame
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.recorder.annotations import add_tags
from framescope.core.recorder.backend import Backend, best
from framescope.core.recorder.cpu_time import CpuClock
from framescope.core.recorder.listeners import Listeners
from framescope.core.recorder.state import RecordingState
from framescope.core.recorder.threads import ThreadState
from framescope.core.tracing.sampler import Sampler

if TYPE_CHECKING:
    from framescope.core.tracing.tracer import Tracer


class Profiler:
    __slots__ = ("__dict__", "__weakref__", "lock")  # C shares the last

    def __init__(
        self,
        backend: Backend | None = None,
        clock: Callable[[], int] | None = None,
        gpu_api: GpuApi | None = None,
    ) -> None:
        self.state = state = RecordingState(backend or best(), clock)
        # The parts of the state that hosts use all the time.
        self.backend, self.recorder, self.threads = state.backend, state.recorder, state.threads
        self.now_ns, self.sites, self.drops = state.now_ns, state.sites, state.drops
        self.annotations, self.game_code = state.annotations, state.game_code
        self.gpu_scope, self.counter = state.recorder.gpu_scope, state.counter

        self.lock = real_threads.RLock()
        self.history = History(self._capture_of, self.backend)
        self.triggers = Triggers(self.sites, state.tables, self.backend.longest_ns)
        self.listeners = Listeners(self.recorder, self.sites)
        self.hitch_listeners: list[Callable[[Frame], None]] = []
        self.pending_frames = PendingFrames(state, self.history.replace)
        self.gpu = GpuQueues(state, gpu_api, self._deliver, self.pending_frames.deliver)
        self.recorder.find_queue = self.gpu.find_queue
        self.gpu_reports = Reports(self.sites, self.gpu.poll, self.pending_frames.reported)
        self.closer = FrameCloser(state, self.gpu, self.history, self.triggers)
        self.closer.on_kept = self._announce
        self._game_files = GameFiles(state)
        self.closer.add(self._game_files, "reading source files", is_occasional=True)
        self.gpu_resources = LiveResources(state)
        self.sampler: Sampler | None = None
        self._tracer: Tracer | None = None
        self._boundary = Boundary("closing frames")
        types, native = (Frame, Block, ThreadState, CpuClock, NOTHING), self.backend.native
        self.native_closer = native and native.Closer(self, types)
        self.end_frame: Callable[..., int] = (
            self.native_closer.end_frame if self.native_closer else self._end_frame
        )

    @property
    def frame_number(self) -> int:
        """The number of the frame being recorded."""
        return self.state.frame_number

    @property
    def budget_ns(self) -> int:
        return self.closer.budget_ns

    @property
    def typical_frame_ns(self) -> int:
        return self.closer.typical_frame_ns

    @property
    def tracer(self) -> "Tracer | None":
        """The automatic tracer, while it runs."""
        return self._tracer if self._tracer and self._tracer.is_running else None

    @tracer.setter
    def tracer(self, tracer: "Tracer") -> None:
        if self._tracer:
            self.closer.remove(self._tracer)
        self._tracer = tracer
        self.closer.add(tracer, "automatic tracing", tap=tracer.tap)

    def start_sampling(self) -> None:
        """Sample every thread's lines from now on. It needs the C recorder and the real clock."""
        if not self.sampler and self.state.has_real_clock:
            self.sampler = Sampler(self.state)
            self.closer.add(self.sampler, "line sampling", tap=self.sampler.tap)
        if self.sampler:
            self.sampler.start()

    def tag(self, /, **tags: object) -> None:
        """Set attributes on this thread's innermost open scope."""
        if not self.recorder.enabled:
            return
        target = self.threads.current_log().innermost_tags()
        if target is None:
            self.drops["tags"] += len(tags)
        else:
            add_tags(target, tags, self.drops)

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
        if enabled:
            self.closer.was_enabled = True
            if self.tracer and not was_enabled:
                self.tracer.wake()

    def discard_frame(self) -> None:
        """Leave the current frame out of the history, the hitches and the reports."""
        self.closer.is_discarded = True

    def restart_frame(self) -> None:
        """Leave our own start-up out of the frame being recorded."""
        self.closer.start_ns = self.now_ns()

    def discard_interval(self) -> None:
        """Leave all since the last frame's end out of every frame. The next one begins now."""
        with self._boundary, self.lock:
            if not self._boundary.failed:
                self.closer.discard_until(self.now_ns())

    def _end_frame(self, ended_ns: int = 0) -> int:
        """End the frame being recorded, now or as of `ended_ns`. Return when the next starts."""
        self.recorder.end_run()
        with self._boundary, self.lock:
            now_ns = ended_ns if ended_ns > self.closer.start_ns else self.now_ns()
            if not self._boundary.failed:
                self.closer.close(now_ns)
        self.gpu.after_frame(now_ns)
        return self.closer.start_ns

    def _announce(self, frame: Frame, has_fired: bool) -> None:
        if has_fired and (on_fire := self.triggers.on_fire):
            on_fire(self._capture(None))
        self.pending_frames.add(frame)
        for listener in self.hitch_listeners[:] if frame.is_hitch else ():
            listener(frame)

    def _deliver(self, *deliveries: Delivery) -> None:
        with self.lock:
            self.pending_frames.deliver(*deliveries)

    def finished_frames(self) -> Capture:
        """Return a Capture of the history."""
        with self.lock:
            return self._capture(None)

    def snapshot(self) -> Capture:
        """Return a Capture of the history, and of what was recorded since the last frame."""
        self.gpu.poll()
        with self.lock:
            now_ns = self.now_ns()
            blocks = tuple(self.threads.peek(now_ns))
            annotations = self.annotations.peek()
            start_ns = self.closer.start_ns
            frame = Frame(self.frame_number, start_ns, now_ns, 0, blocks, *annotations, 0, 0)
            if self.sampler:
                frame = frame.with_attachments(**self.sampler.peek(start_ns, now_ns))
            self._game_files.catch_up()
            return self._capture(frame)

    def _capture(self, unfinished: Frame | None) -> Capture:
        drops = Counter(dict(self.drops))
        drops["spans"] += sum(block.dropped for block in unfinished.blocks) if unfinished else 0
        states = self.tracer.states() if self.tracer else {}
        return Capture(
            tuple(self.history.frames),
            unfinished,
            bytes(self.history.summaries),
            self.sites,
            MappingProxyType(dict(+drops)),
            self.budget_ns,
            self.closer.budget.refresh_ns,
            self.history.older_hitches(),
            frozenset([site for site, state in states.items() if state.is_muted]),
            machine=MappingProxyType(dict(self.state.machine)),
            tables=self.state.tables,
            attachments=self.state.attachments | self.gpu_resources.attachments(),
            thumbnails=self.history.thumbnails(),
        )

    def _capture_of(self, frames: tuple[Frame, ...]) -> Capture:
        empty = Capture(
            (),
            None,
            b"",
            self.sites,
            drops={},
            budget_ns=self.budget_ns,
            refresh_ns=self.closer.budget.refresh_ns,
            machine=self.state.machine,
            tables=self.state.tables,
        )
        return empty.of_frames(frames)

    def start_afresh(self) -> None:
        """Make the next frame the first, in a forked child that turns out to be a game."""
        self.threads.renew_after_fork()
        self.discard_interval()
        self.history.clear()
        self.closer.forget_pace()
        self.state.frame_number = 0

    def after_fork_in_child(self, may_be_a_game: bool = False) -> None:
        """Let go of what is the parent's: the lock's holder, saves, measurements and the GPU."""
        self.lock = real_threads.RLock()
        if not may_be_a_game:
            for measurement in self.closer.measurements:
                if measurement is not self._tracer:
                    self.closer.remove(measurement)
            self.hitch_listeners.clear()
        self.pending_frames.listeners.clear()
        self.gpu.boundary.failed = bool(self.gpu.timers or self.gpu.devices)
        self.gpu.forget_all()
