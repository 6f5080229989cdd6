"""The GL contexts that have been drawn in, each with its timer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from framescope.core.gpu.detail_requests import DetailRequests
from framescope.core.gpu.pending_frames import Delivery
from framescope.core.gpu.source import GpuApi, NoTimerError, QueryOptions
from framescope.core.gpu.timer import GpuTimer
from framescope.core.model.frames import Track
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.core.recorder.state import RecordingState

MAX_CONTEXTS = 32


@dataclass(slots=True, eq=False)
class Context:
    handle: int
    timer: GpuTimer | None = None
    polled_in: int = -1  # a frame number
    is_polling: bool = False


class ContextOwner(Protocol):
    """The part of GpuQueues that its contexts need."""

    query_options: QueryOptions
    boundary: Boundary
    detail: DetailRequests
    deliver: Callable[..., None]

    def new_track(self, warning: str = "", note: str = "") -> Track: ...

    def report_no_timer(self, why: str) -> None: ...

    def drop(self, count: int) -> None: ...


class Contexts:
    def __init__(self, state: RecordingState, api: GpuApi | None, owner: ContextOwner) -> None:
        self._state, self._api, self._owner = state, api, owner
        self._known: dict[int, Context] = {}

    @property
    def timers(self) -> list[GpuTimer]:
        return [context.timer for context in list(self._known.values()) if context.timer]

    def current_handle(self) -> int:
        """Return the handle of the calling thread's context, or 0."""
        if self._api is None:
            with own_imports:
                from framescope.core.gpu.gl.api import GlApi  # brings in ctypes

            self._api = GlApi(self._state.backend)
        return self._api.current_context()

    def current(self) -> Context | None:
        """Return the calling thread's context, if it has been drawn in."""
        if not self._known or self._owner.boundary.failed:
            return None
        return self._known.get(self.current_handle())

    def timer_for_frame(self, handle: int) -> GpuTimer | None:
        """Return the current context's timer, polled for the frame being recorded."""
        context, frame = self._known.get(handle), self._state.frame_number
        # Once a frame, so that a skipped frame is skipped whole.
        if context and context.polled_in != frame:
            context.polled_in = frame
            self.poll(context)
        return (self._known.get(handle) or self._add(handle)).timer

    def _add(self, handle: int) -> Context:
        if len(self._known) >= MAX_CONTEXTS:
            self.forget(min(list(self._known.values()), key=lambda old: old.polled_in))
        context = Context(handle, None, self._state.frame_number)
        self._open(context, self._owner.query_options)
        self._known[handle] = context
        return context

    def _open(self, context: Context, query_options: QueryOptions) -> None:
        assert self._api
        state, owner = self._state, self._owner
        try:
            source = self._api.open_source(query_options)
        except NoTimerError as error:
            owner.report_no_timer(str(error))
            return
        state.machine["gpu"] = source.device
        context.timer = GpuTimer(
            state.backend,
            source,
            self._api.open_meters(query_options),
            owner.new_track(source.warning, source.note),
            state.now_ns,
            lambda: self.current_handle() == context.handle,
            owner.boundary,
        )

    def poll(self, context: Context) -> bool:
        """Deliver what the current context has finished. Returns whether it could be asked."""
        timer, owner = context.timer, self._owner
        # A signal handler may ask for a snapshot at any moment, even inside glBegin().
        if not timer or context.is_polling or self._state.threads.current_log().suspended:
            return False
        if not timer.source.exists():
            self.forget(context)
            return False
        context.is_polling = True
        try:
            self._deliver_results(timer)
        except NoTimerError as error:
            timer.close()
            self._stop(context)
            if owner.query_options.timer == "auto" and timer.source.name == "GL_TIMESTAMP":
                self._open(context, owner.query_options._replace(timer="elapsed"))
            else:
                owner.report_no_timer(str(error))
        finally:
            context.is_polling = False
        return True

    def _deliver_results(self, timer: GpuTimer) -> None:
        owner = self._owner
        while result := timer.poll():
            batch, block, draws = result
            if lost := block.dropped if block else batch.span_count:
                self._state.drops["GPU spans"] += lost
            if draws:
                owner.detail.keep(batch.frame, draws, batch.untimed_draws, timer.track.warning)
            owner.deliver(Delivery(batch.frame, timer.track.number, block, draws))

    def forget_all(self) -> None:
        for context in list(self._known.values()):
            self.forget(context)

    def forget(self, context: Context) -> None:
        """Drop a context, and the results that it owes. Calls no API."""
        self._known.pop(context.handle, None)
        self._stop(context)

    def _stop(self, context: Context) -> None:
        timer, context.timer = context.timer, None
        if not timer:
            return
        timer.stamps.retire()
        for batch in timer.in_flight:
            self._state.drops["GPU spans"] += batch.span_count
            self._owner.deliver(Delivery(batch.frame, timer.track.number, None))
        if timer.close_frame(self._state.frame_number):
            self._owner.drop(timer.in_flight[-1].span_count)
