"""Our place in sys.monitoring, on Python 3.12 and later."""

import sys
import weakref
from types import CodeType
from typing import Any

from framescope.core.notices import UnsupportedError

_FREE_TOOL_IDS = (3, 4)  # the others belong to debuggers, coverage, cProfile and optimisers
_CALLBACKS = {
    **dict.fromkeys(("PY_START", "PY_RESUME"), "on_start"),
    **dict.fromkeys(("PY_RETURN", "PY_YIELD"), "on_return"),
    **dict.fromkeys(("C_RETURN", "C_RAISE"), "on_c_return"),
    "PY_THROW": "on_throw",
    "PY_UNWIND": "on_unwind",
    "CALL": "on_call",
}

monitoring: Any = getattr(sys, "monitoring", None)


class Monitor:
    """Sends events to the C tracer. Raises UnsupportedError if there is no place for it."""

    def __init__(self, native: object) -> None:
        self._tool = next((n for n in _FREE_TOOL_IDS if not monitoring.get_tool(n)), None)
        if self._tool is None:
            owners = " and ".join(map(monitoring.get_tool, _FREE_TOOL_IDS))
            raise UnsupportedError(f"{owners} have taken the free places in sys.monitoring")
        self._instrumented: list[weakref.ref[CodeType]] = []
        monitoring.use_tool_id(self._tool, "framescope")
        for event, method in _CALLBACKS.items():
            callback = getattr(native, method)
            monitoring.register_callback(self._tool, getattr(monitoring.events, event), callback)

    def start(self) -> None:
        events = monitoring.events
        everywhere = events.PY_START | events.PY_RESUME | events.PY_THROW | events.PY_UNWIND
        monitoring.set_events(self._tool, everywhere)
        self.wake()

    def listen_to_calls(self, code: CodeType) -> None:
        self.listen(code, monitoring.events.CALL)

    def listen_to_returns(self, code: CodeType) -> None:
        self.listen(code, monitoring.events.PY_RETURN | monitoring.events.PY_YIELD)

    def listen(self, code: CodeType, more: int = 0) -> None:
        """Bring back the events that one function has given up, and add `more`."""
        if (tool := self._tool) is None:
            return
        events = monitoring.get_local_events(tool, code)
        if not events:
            self._instrumented.append(weakref.ref(code))
            if not len(self._instrumented) % 4096:  # a game may compile code without end
                self._instrumented = [each for each in self._instrumented if each()]
        # Off and on again in one step of C, so that no thread runs between and loses an event.
        list(map(monitoring.set_local_events, (tool, tool), (code, code), (0, events | more)))

    def wake(self) -> None:
        """Bring back all the events that were given up. Those still unwanted go again."""
        if self._tool is not None:
            monitoring.restart_events()

    def stop(self) -> None:
        tool, self._tool = self._tool, None
        if tool is None:
            return
        monitoring.set_events(tool, 0)
        for code in filter(None, (reference() for reference in self._instrumented)):
            monitoring.set_local_events(tool, code, 0)
        for event in _CALLBACKS:
            monitoring.register_callback(tool, getattr(monitoring.events, event), None)
        monitoring.free_tool_id(tool)
