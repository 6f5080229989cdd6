"""The recording API, on one object: the package has one, and each test makes its own."""

import itertools
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from types import FrameType, MappingProxyType

from framescope.core import backend as backends
from framescope.core.annotations import Annotations, add_tags
from framescope.core.capture import Capture
from framescope.core.frames import Block, Frame, GpuStatus
from framescope.core.gpu import GpuQueues, OpenGpuScope
from framescope.core.history import History
from framescope.core.notices import Boundary, warn_once
from framescope.core.own_imports import own_imports
from framescope.core.records import SPAN
from framescope.core.sites import Kind, Sites, place
from framescope.core.threads import Threads
from framescope.core.timestamps import GpuApi

_OVERLAY = 1 << Kind.OVERLAY
_NOT_WORK = 1 << Kind.WAIT | _OVERLAY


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
        self.gpu = GpuQueues(
            lambda: gpu_api or self._gl_api(), track_numbers, self.now_ns, self._deliver, self.drops
        )
        self.frame_number = 0  # of the frame being recorded
        self.paused: Capture | None = None
        self._annotations = Annotations(self.sites, self.drops)
        self._lock = threading.RLock()
        self._boundary = Boundary("closing frames")
        self._frame_start_ns = self.now_ns()
        self._frame_is_wanted = True

    def _gl_api(self) -> GpuApi:
        with own_imports:
            from framescope.core.gl_timestamps import GlApi  # brings in ctypes

        return GlApi(self.backend)

    def gpu_scope(self, name: str) -> "GpuScope":
        """Time the GL commands of a `with` block on the GPU, and the block itself on the CPU."""
        where = place(sys._getframe(1))
        cpu_site = self.sites.intern(name, Kind.SCOPE, *where)
        return GpuScope(self, cpu_site, self.sites.intern(name, Kind.GPU, *where))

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
            self._annotations.sample(str(name), value, self.now_ns())

    def mark(self, name: str) -> None:
        """Flag this moment on the timeline."""
        if self.recorder.enabled:
            site = self.sites.locate(name, Kind.MARK, sys._getframe(1))
            self._annotations.mark(site, self.threads.current().track.number, self.now_ns())

    def name_thread(self, name: str) -> None:
        """Name the calling thread's track. Without this it has the Thread's name."""
        self.threads.current().rename(str(name))

    def set_enabled(self, enabled: bool) -> None:
        """Turn recording on or off. A scope that is already open does as it began."""
        self.recorder.enabled = bool(enabled)
        self._frame_is_wanted |= bool(enabled)

    def pause(self) -> None:
        """Hold the overlay's view still. The game and the recording go on."""
        if self.paused is None:
            self.paused = self.finished_frames()

    def hold(self, capture: Capture) -> None:
        """Pause on an earlier capture, with the GPU results that have come since."""
        with self._lock:
            for position, frame in enumerate(capture.frames):
                if frame.gpu_awaited and (kept := self.history.position(frame.number)) is not None:
                    capture = capture._replacing(position, self.history.frames[kept])
            self.paused = capture

    def resume(self) -> None:
        """Let the overlay follow the game again."""
        self.paused = None

    def restart_frame(self) -> None:
        """Leave our own start-up out of the frame being recorded."""
        self._frame_start_ns = self.now_ns()

    def end_frame(self) -> int:
        """Returns the time at which the next frame starts."""
        with self._lock, self._boundary:
            now_ns = self.now_ns()
            if not self._boundary.failed:
                self._close(now_ns)
        self.gpu.poll(self.frame_number)
        return self._frame_start_ns

    def _close(self, now_ns: int) -> None:
        number, start_ns = self.frame_number, self._frame_start_ns
        self.frame_number += 1
        self._frame_start_ns = now_ns
        blocks = self.threads.take(number, now_ns)
        gpu_outcome, gpu_awaited = self.gpu.close_frame(number)
        wanted, self._frame_is_wanted = self._frame_is_wanted, self.recorder.enabled
        if not (wanted or gpu_awaited or any(block.records for block in blocks)):
            return

        track = self.threads.current().track.number
        not_work_ns = overlay_ns = 0
        for block in blocks:
            if block.track.number == track:
                not_work_ns = self._covered_ns(block.records, _NOT_WORK, start_ns)
                overlay_ns = self._covered_ns(block.records, _OVERLAY, start_ns)
        self.history.append(
            Frame(
                number,
                start_ns,
                now_ns,
                track,
                tuple(blocks),
                *self._annotations.take(),
                not_work_ns - overlay_ns,
                overlay_ns,
                gpu_outcome,
                gpu_awaited,
            )
        )

    def _covered_ns(self, records: bytes, mask: int, since_ns: int) -> int:
        return self.backend.covered_ns(records, self.sites.kinds, mask, since_ns)

    def _deliver(self, number: int, track: int, block: Block | None) -> None:
        """Replace a frame by a copy that has one more queue's results."""
        with self._lock:
            if number == self.frame_number:
                self.gpu.note_loss()
            position = self.history.position(number)
            if position is not None:
                frame = self._with_gpu(self.history.frames[position], track, block)
                self.history.replace(position, frame)
            if paused := self.paused:
                for position in range(len(paused.frames) - 1, -1, -1):
                    frame = paused.frames[position]
                    if frame.number == number and paused is self.paused:
                        self.paused = paused._replacing(
                            position, self._with_gpu(frame, track, block)
                        )
                    if frame.number <= number:
                        break

    def _with_gpu(self, frame: Frame, track: int, block: Block | None) -> Frame:
        blocks = (*frame.blocks, block) if block else frame.blocks
        queues = [each for each in blocks if each.track.is_gpu]
        records = b"".join([each.records for each in queues])
        # Of a scope that began frames ago, only the last stretch is this frame's.
        since_ns = min([each.follows_ns for each in queues], default=0)
        if len(queues) > 1:
            by_end = sorted(SPAN.iter_unpack(records), key=lambda span: span[1])
            records = b"".join([SPAN.pack(*span) for span in by_end])
        whole = block and not block.dropped
        return frame._replace(
            blocks=blocks,
            gpu_outcome=max(frame.gpu_outcome, GpuStatus.READY if whole else GpuStatus.DROPPED),
            gpu_awaited=tuple([other for other in frame.gpu_awaited if other != track]),
            gpu_busy_ns=self._covered_ns(records, 1 << Kind.GPU, since_ns),
        )

    def finished_frames(self) -> Capture:
        with self._lock:
            return self._capture(None)

    def snapshot(self) -> Capture:
        """An immutable Capture of the history, and of what was recorded since the last frame."""
        with self._lock:
            now_ns = self.now_ns()
            blocks = tuple(self.threads.peek(now_ns))
            annotations = self._annotations.peek()
            return self._capture(
                Frame(
                    self.frame_number, self._frame_start_ns, now_ns, 0, blocks, *annotations, 0, 0
                )
            )

    def _capture(self, unfinished: Frame | None) -> Capture:
        drops = Counter(dict(self.drops))
        drops["spans"] += sum(block.dropped for block in unfinished.blocks) if unfinished else 0
        return Capture(
            tuple(self.history.frames),
            unfinished,
            bytes(self.history.summaries),
            self.sites,
            MappingProxyType(dict(+drops)),
        )

    def after_fork_in_child(self) -> None:
        self._lock = threading.RLock()  # its holder may not exist here
        self.gpu.boundary.failed = bool(self.gpu.timers)  # the contexts are the parent's


class GpuScope:
    """What gpu_scope() returns. Like a scope, it may be kept and re-entered."""

    __slots__ = ("_cpu", "_opened", "_profiler", "_site")

    def __init__(self, profiler: Profiler, cpu_site: int, gpu_site: int) -> None:
        self._profiler = profiler
        self._cpu = profiler.recorder.scope_at(cpu_site)
        self._site = gpu_site
        self._opened: list[OpenGpuScope | None] = []

    def __enter__(self) -> None:
        profiler = self._profiler
        self._cpu.__enter__()
        opened = None
        if profiler.recorder.enabled:
            thread = profiler.threads.current().track.number
            where = profiler.sites[self._site]
            opened = profiler.gpu.begin(self._site, where, thread, profiler.frame_number)
        self._opened.append(opened)

    def __exit__(self, *exception: object) -> None:
        if opened := self._opened.pop():
            self._profiler.gpu.end(opened, self._profiler.frame_number)
        self._cpu.__exit__(None, None, None)


def _warn_of_bad_end(wanted: str | None, closed: str | None, caller: FrameType | None) -> None:
    file, line = place(caller)
    call = "end()" if wanted is None else f"end({wanted!r})"
    if closed is None:
        problem = "has no open begin() on this thread, and is ignored"
    else:
        problem = f"matches no open begin(), so it closed the innermost, {closed!r}"
    warn_once(("end", file, line), f"{file}:{line}: {call} {problem}")
