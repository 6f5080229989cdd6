"""Finds the queue for a GPU span, and carries its results back to their frames.

While nothing is unusual, C does a frame's part alone, on a lease (native/gpu/collector.c).
Whatever comes to Python ends the lease, and the end of the frame grants another.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from framescope.core.gpu.contexts import Contexts
from framescope.core.gpu.detail_requests import DetailRequests
from framescope.core.gpu.source import GpuApi, QueryOptions
from framescope.core.gpu.timer import GpuTimer
from framescope.core.model.frames import GpuStatus, Track, TrackKind
from framescope.core.notices import Boundary, warn_once
from framescope.core.recorder.protocols import Queue, Stamps
from framescope.core.recorder.state import RecordingState

DEFAULT_LATENCY = 8  # frames in flight; drivers queue 1 to 3


class ClosedFrame(NamedTuple):
    """What is known of a frame's GPU work as it ends."""

    outcome: GpuStatus = GpuStatus.NONE
    awaited: tuple[int, ...] = ()  # the tracks whose results are to come
    detailed_draws: int = 0


class Devices(Protocol):
    """The queues of an API that records commands into encoders."""

    @property
    def tracks(self) -> list[Track]: ...

    def find_queue(self, encoder: object, /) -> Queue | None: ...

    def close_frame(self, frame: int, /) -> list[int]:
        """End `frame`. Returns the tracks whose results are to come."""

    def poll(self, wait: bool, /) -> None: ...


class GpuQueues:
    """All the GPU queues of the process.

    Call close_frame(number) under the profiler's lock as each frame is closed, and then, without
    the lock, after_frame(now_ns).
    """

    def __init__(
        self,
        state: RecordingState,
        api: GpuApi | None,
        deliver: Callable[..., None],
        settle: Callable[..., None],
    ) -> None:
        """`deliver` gets Deliveries. So does `settle`, from a caller that holds the lock."""
        self.latency = DEFAULT_LATENCY
        self.query_options = QueryOptions()
        self.problem = ""  # why the latest GPU scope was not timed
        self.boundary = Boundary("GPU timing")
        self.deliver = deliver
        self.detail = DetailRequests(state, self._end_lease)
        self._state = state
        self._contexts = Contexts(state, api, self)
        self._devices: Devices | None = None
        self._track_numbers: dict[str, int] = {}
        self._outcome = GpuStatus.NONE  # of the frame being recorded
        self.close_frame: Callable[[int], ClosedFrame] = self._close_frame
        self.after_frame: Callable[[int], None] = self._after_frame
        self._collector = None
        if native := state.backend.native:
            self._collector = collector = native.Collector(
                state.recorder, self._close_frame, self._after_frame, settle
            )
            self.close_frame, self.after_frame = collector.close_frame, collector.after_frame

    @property
    def timers(self) -> list[GpuTimer]:
        return self._contexts.timers

    @property
    def devices(self) -> Devices | None:
        return self._devices

    @devices.setter
    def devices(self, devices: Devices | None) -> None:
        self._devices = devices
        self._end_lease()

    def find_queue(self, site: int, encoder: object) -> Queue | Stamps | None:
        """Return what times a GPU scope. C asks unless it has this frame's stamps already."""
        self._end_lease()
        if not self.boundary.failed:
            with self.boundary:
                if encoder is None and (handle := self._contexts.current_handle()):
                    return self._stamps(handle)
                if self._devices and (queue := self._devices.find_queue(encoder)):
                    return queue
                self._warn_of_no_queue(site, encoder)
        self._note(GpuStatus.UNSUPPORTED)
        return None

    def find_stamps(self) -> Stamps | None:
        """Return the stamps for an automatic span. Where there are none, it says nothing."""
        self._end_lease()
        if not self.boundary.failed:
            with self.boundary:
                handle = self._contexts.current_handle()
                return self._stamps(handle) if handle else None
        return None

    def _warn_of_no_queue(self, site: int, encoder: object) -> None:
        name, _, file, line = self._state.sites[site]
        lack = "has no current OpenGL context on this thread"
        self.problem = "no OpenGL context was current on the thread of a GPU scope"
        if encoder is not None:
            lack = "needs a wgpu command encoder of a device that was made after fs.attach()"
            self.problem = f"a GPU scope {lack}"
        message = f"{file}:{line}: gpu_scope({name!r}) {lack}, so only its CPU time is recorded"
        warn_once(("no queue", encoder is None), message)

    def _stamps(self, handle: int) -> Stamps | None:
        if not (timer := self._contexts.timer_for_frame(handle)):
            self._note(GpuStatus.UNSUPPORTED)
            return None
        if not timer.stamps.is_armed:
            if len(timer.in_flight) >= self.latency:
                self.drop(1)
                return None
            self._resync_if_due(timer)
            timer.stamps.is_armed, timer.stamps.is_detailed = True, self.detail.is_on
            self._end_lease()  # one that another thread has granted meanwhile
        return timer.stamps

    def _resync_if_due(self, timer: GpuTimer) -> None:
        if timer.resync_if_due() and (memory := timer.source.video_memory()):
            self._state.counter(*memory)

    def new_track(self, warning: str = "", note: str = "") -> Track:
        """Return the first track that no queue is using.

        A context that replaces another, as after pygame's set_mode(), so goes on in its row.
        """
        tracks = [
            *(timer.track for timer in self.timers),
            *(self._devices.tracks if self._devices else ()),
        ]
        names = ("GPU" if n == 1 else f"GPU {n}" for n in range(1, len(tracks) + 2))
        name = next(name for name in names if all(name != track.name for track in tracks))
        if warning:
            warn_once(warning, warning)
        if name not in self._track_numbers:
            self._track_numbers[name] = next(self._state.track_numbers)
        return Track(self._track_numbers[name], name, TrackKind.GPU, warning, note)

    def report_no_timer(self, why: str) -> None:
        self.problem = why
        warn_once(why, f"there are no GPU times: {why}")

    def drop(self, count: int) -> None:
        """Count spans of the frame being recorded that will never be timed."""
        self._state.drops["GPU spans"] += count
        self._note(GpuStatus.DROPPED)

    def _note(self, outcome: GpuStatus) -> None:
        self._outcome = max(self._outcome, outcome)
        self._end_lease()

    def _close_frame(self, frame: int) -> ClosedFrame:
        awaited = []
        if self.boundary.failed:
            self.forget_all()
        else:
            with self.boundary:
                awaited += [timer.track.number for timer in self.timers if timer.close_frame(frame)]
                awaited += self._devices.close_frame(frame) if self._devices else ()
        draws = self._close_detail(frame) if self.detail.is_active else 0
        outcome, self._outcome = self._outcome, GpuStatus.NONE
        return ClosedFrame(outcome, tuple(awaited), draws)

    def _close_detail(self, frame: int) -> int:
        """Return how many draws of `frame` were seen in detail."""
        newest = [timer.in_flight[-1] for timer in self.timers if timer.in_flight]
        draws = sum(batch.draw_count for batch in newest if batch.frame == frame)
        self.detail.close_frame(frame, draws)
        for timer in self.timers:
            timer.stamps.is_detailed = self.detail.is_on
        return draws

    def _after_frame(self, now_ns: int) -> None:
        self._end_lease()
        with self.boundary:
            context = self._contexts.current()
            timer = context.timer if context and self._contexts.poll(context) else None
            if self._devices:
                if not self.boundary.failed:
                    self._devices.poll(False)
            elif self._collector:
                self._grant_lease(timer, now_ns)

    def _renew_lease(self, timer: GpuTimer, now_ns: int) -> None:
        self._end_lease()
        with self.boundary:
            if not self.boundary.failed:
                self._grant_lease(timer, now_ns)

    def _grant_lease(self, timer: GpuTimer | None, now_ns: int) -> None:
        """Leave the coming frames to C, if it can do them. `timer` has just been polled."""
        assert self._collector
        if timer and timer.can_be_leased:
            self._resync_if_due(timer)
            with_work = ClosedFrame(awaited=(timer.track.number,))
            lease = timer.lease(self.latency, with_work, partial(self._renew_lease, timer))
            self._collector.lease(ClosedFrame(), now_ns, lease)
        elif not self.timers:
            self._collector.lease(ClosedFrame(), now_ns, None)
        # Last, since another thread may have brought any of these about just now.
        others = [each.stamps for each in self.timers if each is not timer]
        are_others_busy = any(each.is_armed or each.depth for each in others)
        if are_others_busy or self._outcome or self.detail.is_active or self._devices:
            self._end_lease()

    def _end_lease(self) -> None:
        if self._collector:
            self._collector.end_lease()

    def poll(self, wait: bool = False) -> None:
        """Collect what the calling thread's context has finished. Others poll as they are used."""
        with self.boundary:
            context = self._contexts.current()
            if context and context.timer and context.timer.in_flight:
                self._end_lease()
                if wait:
                    context.timer.source.finish()
                self._contexts.poll(context)
            if self._devices and not self.boundary.failed:
                self._devices.poll(wait)

    def yield_to_game(self, target: int) -> None:
        """Give way to a query that the game is about to begin, which ours would make fail."""
        with self.boundary:
            if (context := self._contexts.current()) and context.timer:
                context.timer.yield_to_game(target)

    def release_current(self) -> None:
        """Free our queries in the current context, which is about to be destroyed, or may be."""
        self.poll()
        self._end_lease()
        with self.boundary:
            if context := self._contexts.current():
                if context.timer:
                    context.timer.close()
                self._contexts.forget(context)

    def forget_all(self) -> None:
        """Drop contexts that are gone, or were another process's. Calls no API."""
        self._end_lease()
        self._contexts.forget_all()
