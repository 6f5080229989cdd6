"""Finds the timer for the current GPU context, and carries its results back to their frames."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from framescope.core.frames import Block, GpuStatus, Track
from framescope.core.gpu_timer import GpuScope, GpuTimer
from framescope.core.notices import Boundary, warn_once
from framescope.core.sites import Site
from framescope.core.timestamps import GpuApi, NoTimerError

DEFAULT_LATENCY = 8  # frames in flight; drivers queue 1 to 3
MAX_CONTEXTS = 32


@dataclass(slots=True, eq=False)
class _Context:
    handle: int
    timer: GpuTimer | None
    polled_in: int = -1  # a frame number


class OpenGpuScope(NamedTuple):
    context: _Context
    scope: GpuScope


class GpuQueues:
    """`deliver(frame, track, block)` gets each result, with None for one that will never come."""

    def __init__(
        self,
        make_api: Callable[[], GpuApi],
        track_numbers: Iterator[int],
        clock: Callable[[], int],
        deliver: Callable[[int, int, Block | None], None],
        drops: Counter[str],
    ) -> None:
        self.latency = DEFAULT_LATENCY
        self.problem = ""  # why the latest GPU scope was not timed
        self.boundary = Boundary("GPU timing")
        self._make_api = make_api
        self._api: GpuApi | None = None
        self._track_numbers = track_numbers
        self._clock = clock
        self._deliver = deliver
        self._drops = drops
        self._contexts: dict[int, _Context] = {}
        self._outcome = GpuStatus.NONE  # of the frame being recorded

    @property
    def timers(self) -> list[GpuTimer]:
        return [context.timer for context in list(self._contexts.values()) if context.timer]

    def _handle(self) -> int:
        if self._api is None:
            self._api = self._make_api()
        return self._api.current_context()

    def _current(self) -> _Context | None:
        if not self._contexts or self.boundary.failed:
            return None
        return self._contexts.get(self._handle())

    def is_timing(self, frame: int) -> bool:
        """Whether the game has had a GPU scope timed in this frame and context."""
        context = self._current()
        return bool(context and context.timer and context.timer.has_stamps_in(frame))

    def begin(self, site: int, where: Site, thread: int, frame: int) -> OpenGpuScope | None:
        if not self.boundary.failed:
            with self.boundary:
                return self._begin(site, where, thread, frame)
        self._outcome = max(self._outcome, GpuStatus.UNSUPPORTED)
        return None

    def _begin(self, site: int, where: Site, thread: int, frame: int) -> OpenGpuScope | None:
        context = self._prepare(where, frame)
        if not context or not context.timer:
            self._outcome = max(self._outcome, GpuStatus.UNSUPPORTED)
            return None
        timer = context.timer
        if not timer.has_stamps_in(frame) and len(timer.in_flight) >= self.latency:
            self._drop(1)
            return None
        scope = timer.begin(site, thread, frame)
        return OpenGpuScope(context, scope) if scope else None

    def _prepare(self, where: Site, frame: int) -> _Context | None:
        handle = self._handle()
        if not handle:
            self.problem = "no OpenGL context was current on the thread of a GPU scope"
            warn_once(
                "no context",
                f"{where.file}:{where.line}: gpu_scope({where.name!r}) has no current OpenGL "
                "context on this thread, so only its CPU time is recorded",
            )
            return None
        context = self._contexts.get(handle)
        # Once a frame, so that a skipped frame is skipped whole.
        if context and context.polled_in != frame:
            context.polled_in = frame
            self._poll(context, frame)
        return self._contexts.get(handle) or self._add(handle, frame)

    def _add(self, handle: int, frame: int) -> _Context:
        assert self._api
        if len(self._contexts) >= MAX_CONTEXTS:
            self._forget(min(list(self._contexts.values()), key=lambda old: old.polled_in))
        context = _Context(handle, None, frame)
        try:
            source = self._api.open_source()
        except NoTimerError as error:
            self._report_no_timer(error)
        else:
            taken = {timer.track.name for timer in self.timers}
            names = ("GPU" if n == 1 else f"GPU {n}" for n in range(1, len(taken) + 2))
            name = next(name for name in names if name not in taken)
            track = Track(next(self._track_numbers), name, True, source.warning)
            context.timer = GpuTimer(source, track, self._clock)
            if source.warning:
                warn_once(source.warning, source.warning)
        self._contexts[handle] = context
        return context

    def _report_no_timer(self, error: NoTimerError) -> None:
        self.problem = str(error)
        warn_once(self.problem, f"GPU scopes record only CPU time: {error}")

    def end(self, opened: OpenGpuScope, frame: int) -> None:
        context, scope = opened
        if self.boundary.failed:
            return
        with self.boundary:
            if not context.timer:
                self._drop(1)
            elif self._handle() == context.handle:
                context.timer.end(scope, frame)
            else:
                self._drop(context.timer.abandon(scope))

    def _drop(self, count: int) -> None:
        self._drops["GPU spans"] += count
        self._outcome = GpuStatus.DROPPED

    def close_frame(self, frame: int) -> tuple[GpuStatus, tuple[int, ...]]:
        """What is known of `frame` already, and the tracks whose results are still to come."""
        outcome, self._outcome = self._outcome, GpuStatus.NONE
        if not self._contexts or self.boundary.failed:
            return outcome, ()
        return outcome, tuple([t.track.number for t in self.timers if t.has_stamps_in(frame)])

    def poll(self, frame: int, wait: bool = False) -> None:
        """Collect what the calling thread's context has finished. Others poll as they are used."""
        with self.boundary:
            context = self._current()
            if context and context.timer and context.timer.in_flight:
                if wait:
                    context.timer.source.finish()
                self._poll(context, frame)

    def _poll(self, context: _Context, frame: int) -> None:
        timer = context.timer
        if not timer:
            return
        if not timer.source.exists():
            self._forget(context)
            return
        try:
            results = timer.poll(frame)
        except NoTimerError as error:
            self._report_no_timer(error)
            self._stop(context)
            return
        for number, block in results:
            self._drops["GPU spans"] += block.dropped
            self._deliver(number, timer.track.number, block)

    def release_current(self, frame: int) -> None:
        """Call before the current context is destroyed, or may be."""
        self.poll(frame)
        with self.boundary:
            if context := self._current():
                if context.timer:
                    context.timer.source.delete(context.timer.created)
                self._forget(context)

    def forget_all(self) -> None:
        """For contexts that are gone, or were another process's. Calls no API."""
        for context in list(self._contexts.values()):
            self._forget(context)

    def _forget(self, context: _Context) -> None:
        self._contexts.pop(context.handle, None)
        self._stop(context)

    def _stop(self, context: _Context) -> None:
        timer, context.timer = context.timer, None
        if not timer:
            return
        for batch in timer.in_flight:
            self._drops["GPU spans"] += len(batch.queries) // 2 + batch.dropped
            self._deliver(batch.frame, timer.track.number, None)

    def note_loss(self) -> None:
        """Part of the frame being recorded will never be timed."""
        self._outcome = GpuStatus.DROPPED
