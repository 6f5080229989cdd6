"""True times for greenlets: a greenlet's spans end when it switches away, and begin again after.

The main greenlet's stay open. To it a switch is a call, with the others' spans inside.
"""

from collections.abc import Callable
from typing import Any

from framescope.core import interrupts
from framescope.core.notices import Boundary
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.tracer import Tracer


class GreenletSwitches:
    """Follows the greenlets of the calling thread. It needs the C recorder."""

    def __init__(
        self, recording: RecordingState, greenlet: Any, tracer: Callable[[], Tracer | None]
    ) -> None:
        assert recording.backend.native
        self._native, self._recorder = recording.backend.native, recording.recorder
        self._greenlet, self._tracer = greenlet, tracer
        self._boundary = Boundary("following greenlets")
        self._suspended: dict[int, list[object]] = {}  # by id: a reference would keep one alive
        self._kept: int | None = None  # how many open spans are not the running greenlet's
        self._is_stopped = False
        self._previous = greenlet.settrace(self)

    @interrupts.cannot_raise
    def __call__(self, event: str, greenlets: tuple[Any, Any]) -> None:
        if not (self._is_stopped or self._boundary.failed):
            with self._boundary:
                self._switch(*greenlets)
        if self._previous:
            self._previous(event, greenlets)

    def _switch(self, origin: Any, target: Any) -> None:
        native, recorder, tracer = self._native, self._recorder, self._tracer()
        # The class's own attributes: a subclass may be the game's.
        base = self._greenlet.greenlet
        if self._kept is not None:
            spans = native.suspend_spans(recorder, self._kept)
            if spans and not base.dead.__get__(origin):
                self._suspended[id(origin)] = spans
            self._kept = None
        if base.parent.__get__(target) is not None:
            spans = self._suspended.pop(id(target), [])
            self._kept = native.resume_spans(recorder, spans, tracer is not None)
        if tracer:
            tracer.follow_switch()

    def stop(self) -> None:
        self._is_stopped = True
        self._suspended.clear()
        if self._greenlet.gettrace() is self:
            self._greenlet.settrace(self._previous)
