"""Finds the timer for the current GPU context, and carries its results back to their frames."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from framescope.core.gpu.detail_requests import DetailRequests
from framescope.core.gpu.pending_frames import Delivery
from framescope.core.gpu.source import GpuApi, NoTimerError, QueryOptions
from framescope.core.gpu.timer import GpuTimer
from framescope.core.model.frames import GpuStatus, Track, TrackKind
from framescope.core.notices import Boundary, warn_once
from framescope.core.own_imports import own_imports
from framescope.core.recorder.protocols import Queue, Stamps
from framescope.core.recorder.state import RecordingState

DEFAULT_LATENCY = 8  # frames in flight; drivers queue 1 to 3
MAX_CONTEXTS = 32
# With cold caches, a poll costs ten times what each frame in it does. So frames are gathered.
POLL_PERIOD_NS = 125_000_000

_NONE = GpuStatus.NONE  # an enum's member is slow to look up


@dataclass(slots=True, eq=False)
class _Context:
    handle: int
    timer: GpuTimer | None = None
    polled_in: int = -1  # a frame number
    is_polling: bool = False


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

    `deliver` gets each result.
    """

    def __init__(
        self,
        state: RecordingState,
        api: GpuApi | None,
        deliver: Callable[[Delivery], None],
    ) -> None:
        self.latency = DEFAULT_LATENCY
        self.query_options = QueryOptions()
        self.problem = ""  # why the latest GPU scope was not timed
        self.boundary = Boundary("GPU timing")
        self.devices: Devices | None = None
        self.deliver = deliver
        self.detail = DetailRequests(state)
        self.detailed_draws = 0  # of the frame that was closed last
        self.rest_until_ns = self.rest_until_frame = 0  # whichever comes first
        self.gathered_in = -1  # the frame that began by reading the results of several
        self.is_used = False  # a queue has been asked for
        self._state = state
        self._api = api
        self._contexts: dict[int, _Context] = {}
        self._track_numbers: dict[str, int] = {}
        self._outcome = GpuStatus.NONE  # of the frame being recorded

    @property
    def timers(self) -> list[GpuTimer]:
        return [context.timer for context in list(self._contexts.values()) if context.timer]

    def _handle(self) -> int:
        if self._api is None:
            with own_imports:
                from framescope.core.gpu.gl.api import GlApi  # brings in ctypes

            self._api = GlApi(self._state.backend)
        return self._api.current_context()

    def _current(self) -> _Context | None:
        if not self._contexts or self.boundary.failed:
            return None
        return self._contexts.get(self._handle())

    def find_queue(self, site: int, encoder: object) -> Queue | Stamps | None:
        """Return what times a GPU scope. C asks unless it has this frame's stamps already."""
        self.is_used = True
        if not self.boundary.failed:
            with self.boundary:
                if encoder is None and (handle := self._handle()):
                    return self._stamps(handle)
                if self.devices and (queue := self.devices.find_queue(encoder)):
                    return queue
                self._warn_of_no_queue(site, encoder)
        self._outcome = max(self._outcome, GpuStatus.UNSUPPORTED)
        return None

    def find_stamps(self) -> Stamps | None:
        """Return the stamps for an automatic span. Where there are none, it says nothing."""
        self.is_used = True
        if not self.boundary.failed:
            with self.boundary:
                return self._stamps(handle) if (handle := self._handle()) else None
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
        context, frame = self._contexts.get(handle), self._state.frame_number
        # Once a frame, so that a skipped frame is skipped whole.
        if context and context.polled_in != frame:
            context.polled_in = frame
            self._poll(context)
        timer = (self._contexts.get(handle) or self._add(handle)).timer
        if not timer:
            self._outcome = max(self._outcome, GpuStatus.UNSUPPORTED)
            return None
        if not timer.stamps.is_armed:
            if len(timer.in_flight) >= self.latency:
                self.drop(1)
                return None
            self._resync_if_due(timer)
            timer.stamps.is_armed, timer.stamps.is_detailed = True, self.detail.is_on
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
            *(self.devices.tracks if self.devices else ()),
        ]
        names = ("GPU" if n == 1 else f"GPU {n}" for n in range(1, len(tracks) + 2))
        name = next(name for name in names if all(name != track.name for track in tracks))
        if warning:
            warn_once(warning, warning)
        if name not in self._track_numbers:
            self._track_numbers[name] = next(self._state.track_numbers)
        return Track(self._track_numbers[name], name, TrackKind.GPU, warning, note)

    def _add(self, handle: int) -> _Context:
        if len(self._contexts) >= MAX_CONTEXTS:
            self._forget(min(list(self._contexts.values()), key=lambda old: old.polled_in))
        context = _Context(handle, None, self._state.frame_number)
        self._open(context, self.query_options)
        self._contexts[handle], self.rest_until_frame = context, 0
        return context

    def _open(self, context: _Context, query_options: QueryOptions) -> None:
        assert self._api
        state = self._state
        try:
            source = self._api.open_source(query_options)
        except NoTimerError as error:
            self.report_no_timer(str(error))
            return
        state.machine["gpu"] = source.device
        context.timer = GpuTimer(
            state.backend,
            source,
            self._api.open_meters(query_options),
            self.new_track(source.warning, source.note),
            state.now_ns,
            lambda: self._handle() == context.handle,
            self.boundary,
        )

    def report_no_timer(self, why: str) -> None:
        self.problem = why
        warn_once(why, f"there are no GPU times: {why}")

    def drop(self, count: int) -> None:
        """Count spans of the frame being recorded that will never be timed."""
        self._state.drops["GPU spans"] += count
        self._outcome = GpuStatus.DROPPED

    def close_frame(self, frame: int) -> tuple[GpuStatus, tuple[int, ...]]:
        """Return what is known of `frame` already, and the tracks whose results are to come."""
        awaited = []
        if self.boundary.failed:
            self.forget_all()
        elif self._contexts or self.devices:
            with self.boundary:
                for context in self._contexts.copy().values():
                    if context.timer and context.timer.close_frame(frame):
                        awaited.append(context.timer.track.number)
                awaited += self.devices.close_frame(frame) if self.devices else ()
        if self.detailed_draws or self.detail.is_active:
            self._close_detail(frame)
        outcome, self._outcome = self._outcome, _NONE
        return outcome, tuple(awaited)

    def _close_detail(self, frame: int) -> None:
        newest = [timer.in_flight[-1] for timer in self.timers if timer.in_flight]
        self.detailed_draws = sum(batch.draw_count for batch in newest if batch.frame == frame)
        self.detail.close_frame(frame, self.detailed_draws)
        for timer in self.timers:
            timer.stamps.is_detailed = self.detail.is_on

    def poll(self, wait: bool = False) -> None:
        """Collect what the calling thread's context has finished. Others poll as they are used."""
        with self.boundary:
            context = self._current()
            if context and context.timer and context.timer.in_flight:
                if wait:
                    context.timer.source.finish()
                self._poll(context)
            if self.devices and not self.boundary.failed:
                self.devices.poll(wait)

    def poll_and_rest(self, now_ns: int) -> None:
        """Poll after a frame, and set `rest_until_*`: it need not be called again before then."""
        self.rest_until_frame = 0
        if not (self._contexts or self.devices):
            return
        with self.boundary:
            context = self._current()
            if not (context and context.timer and context.timer.in_flight) or self.devices:
                self.poll()
                return
            awaited = len(context.timer.in_flight)
            self._poll(context)
            if timer := context.timer:
                if awaited - len(timer.in_flight) > 2:
                    self.gathered_in = self._state.frame_number
                frames = self.latency - len(timer.in_flight)
                if timer.lease(frames, now_ns, 2 * POLL_PERIOD_NS):
                    self._resync_if_due(timer)
                    self.rest_until_ns = now_ns + POLL_PERIOD_NS
                    self.rest_until_frame = self._state.frame_number + frames

    def _poll(self, context: _Context) -> None:
        timer = context.timer
        # A signal handler may ask for a snapshot at any moment, even inside glBegin().
        if not timer or context.is_polling or self._state.threads.current_log().suspended:
            return
        if not timer.source.exists():
            self._forget(context)
            return
        context.is_polling = True
        try:
            while result := timer.poll():
                batch, block, draws = result
                if lost := block.dropped if block else batch.span_count:
                    self._state.drops["GPU spans"] += lost
                if draws:
                    self.detail.keep(batch.frame, draws, batch.untimed_draws, timer.track.warning)
                self.deliver(Delivery(batch.frame, timer.track.number, block, draws))
        except NoTimerError as error:
            timer.close()
            self._stop(context)
            if self.query_options.timer == "auto" and timer.source.name == "GL_TIMESTAMP":
                self._open(context, self.query_options._replace(timer="elapsed"))
            else:
                self.report_no_timer(str(error))
        finally:
            context.is_polling = False

    def yield_to_game(self, target: int) -> None:
        """Give way to a query that the game is about to begin, which ours would make fail."""
        with self.boundary:
            if (context := self._current()) and context.timer:
                context.timer.yield_to_game(target)

    def release_current(self) -> None:
        """Free our queries in the current context, which is about to be destroyed, or may be."""
        self.poll()
        with self.boundary:
            if context := self._current():
                if context.timer:
                    context.timer.close()
                self._forget(context)

    def forget_all(self) -> None:
        """Drop contexts that are gone, or were another process's. Calls no API."""
        for context in list(self._contexts.values()):
            self._forget(context)

    def _forget(self, context: _Context) -> None:
        self._contexts.pop(context.handle, None)
        self._stop(context)

    def _stop(self, context: _Context) -> None:
        timer, context.timer = context.timer, None
        if not timer:
            return
        timer.stamps.retire()
        for batch in timer.in_flight:
            self._state.drops["GPU spans"] += batch.span_count
            self.deliver(Delivery(batch.frame, timer.track.number, None))
        if timer.close_frame(self._state.frame_number):
            self.drop(timer.in_flight[-1].span_count)
