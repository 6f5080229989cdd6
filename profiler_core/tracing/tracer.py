"""Automatic spans: which functions get them, and how the interpreter is asked for its calls."""

import sys
import weakref
from collections.abc import Callable, Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from types import CodeType, FrameType, ModuleType
from typing import Any

from framescope.core.game_code import is_within
from framescope.core.model.conditions import TraceState
from framescope.core.model.records import AUTOMATIC
from framescope.core.model.sites import TOO_MANY_NAMES, Kind
from framescope.core.notices import Boundary, UnsupportedError, warn_once
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState

_INLINE = {"<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>"}
_CO_OPTIMIZED = 1  # only the bodies of modules and classes lack it
_FREE_TOOL_IDS = (3, 4)  # the others belong to debuggers, coverage, cProfile and optimisers

# Cheap built-ins, such as len() and math.sin(), get no span: they would bury everything else.
_PLAIN_MODULES = {"builtins", "math", "_operator", "time", "sys", "_random", "_collections", "gc"}
_COSTLY_BUILTINS = {"sorted", "list.sort", "print", "input", "exec", "eval", "compile"}
_PLUMBING = ("importlib", "_frozen_importlib", "_frozen_importlib_external", "typing", "contextlib")


class Role(IntEnum):
    """What a function is to the tracer."""

    IGNORED = 0
    GAME = 1
    PART_OF_GAME = 2  # no span of its own, but its calls are the game's
    LIBRARY = 3  # a span where the game calls it


class Tracer:
    """Gives calls their spans. Raises UnsupportedError if another tool has what it needs."""

    def __init__(
        self, recording: RecordingState, include: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> None:
        if not recording.backend.native:
            raise UnsupportedError("it needs the C recorder. See `framescope doctor`")
        self.is_running = True
        self._recording = recording
        self._include, self._exclude = include, exclude
        self._boundary = Boundary("automatic tracing")
        self._monitoring: Any = getattr(sys, "monitoring", None)
        self._tool: int | None = None
        self._instrumented: list[weakref.ref[CodeType]] = []
        disable = self._monitoring and self._monitoring.DISABLE
        self._native = recording.backend.native.Tracer(
            recording.recorder, self._role, self._site, self._builtin_name, disable
        )
        self._native.frame_number = recording.frame_number
        if self._monitoring:
            self._monitor()
        elif not self._native.hook():
            raise UnsupportedError("another tool, such as a debugger, has Python 3.11's frame hook")

    def _callbacks(self) -> dict[str, Callable[..., object]]:
        native = self._native
        return {
            **dict.fromkeys(("PY_START", "PY_RESUME"), native.on_start),
            **dict.fromkeys(("PY_RETURN", "PY_YIELD"), native.on_return),
            **dict.fromkeys(("C_RETURN", "C_RAISE"), native.on_c_return),
            "PY_THROW": native.on_throw,
            "PY_UNWIND": native.on_unwind,
            "CALL": native.on_call,
        }

    def _monitor(self) -> None:
        monitoring, events = self._monitoring, self._monitoring.events
        self._tool = next((n for n in _FREE_TOOL_IDS if not monitoring.get_tool(n)), None)
        if self._tool is None:
            owners = " and ".join(map(monitoring.get_tool, _FREE_TOOL_IDS))
            raise UnsupportedError(f"{owners} have taken the free places in sys.monitoring")
        monitoring.use_tool_id(self._tool, "framescope")
        for name, callback in self._callbacks().items():
            monitoring.register_callback(self._tool, getattr(events, name), callback)
        frame: FrameType | None = sys._getframe()
        while frame:  # the game's loop may be running already
            self._role(frame.f_code, frame.f_globals)
            frame = frame.f_back
        everywhere = events.PY_START | events.PY_RESUME | events.PY_THROW | events.PY_UNWIND
        monitoring.set_events(self._tool, everywhere)
        self.wake()

    def _listen(self, code: CodeType, *names: str) -> None:
        if self._tool is not None:
            events = self._monitoring.get_local_events(self._tool, code)
            if not events:
                self._instrumented.append(weakref.ref(code))
                if not len(self._instrumented) % 4096:  # a game may compile code without end
                    self._instrumented = [each for each in self._instrumented if each()]
            for name in names:
                events |= getattr(self._monitoring.events, name)
            self._monitoring.set_local_events(self._tool, code, events)

    def _role(self, code: CodeType, names: dict[str, Any] | None) -> int:
        with self._boundary:
            role = self._choose_role(code, str((names or {}).get("__name__")))
            if role in (Role.GAME, Role.PART_OF_GAME):
                self._listen(code, "CALL")
            return role
        return Role.IGNORED

    def _choose_role(self, code: CodeType, module: str) -> int:
        game_code, name, file = self._recording.game_code, code.co_qualname, code.co_filename
        if game_code.is_ours(module) or _matches(self._exclude, module, name, file):
            return Role.IGNORED
        is_inline = code.co_name in _INLINE or not code.co_flags & _CO_OPTIMIZED
        if game_code.is_game(code, module) or _matches(self._include, module, name, file):
            has_own_span = (file, code.co_firstlineno) in self._recording.decorated
            return (
                Role.PART_OF_GAME
                if has_own_span or (is_inline and name != "<module>")
                else Role.GAME
            )
        is_plumbing = any(is_within(module, package) for package in _PLUMBING)
        return Role.IGNORED if is_inline or is_plumbing or file == "<string>" else Role.LIBRARY

    def _site(self, code: CodeType, is_game: bool) -> int:
        with self._boundary:
            self._listen(code, "PY_RETURN", "PY_YIELD")
            kind, where = Kind.CALL if is_game else Kind.LIBRARY, code.co_filename
            return self._recording.sites.intern(code.co_qualname, kind, where, code.co_firstlineno)
        return TOO_MANY_NAMES

    def _builtin_name(self, function: Any) -> str | None:
        with self._boundary:
            owner = getattr(function, "__objclass__", None) or function.__self__
            name = function.__qualname__
            if owner is None or isinstance(owner, ModuleType):
                module = getattr(function, "__module__", None)
            else:
                # The class that defines it: the instance may be of the game's subclass of list.
                classes = (owner if isinstance(owner, type) else type(owner)).__mro__
                owner = next((c for c in classes if function.__name__ in vars(c)), None)
                module = owner.__module__ if owner else getattr(function, "__module__", None)
                name = f"{owner.__qualname__}.{function.__name__}" if owner else function.__name__
            module = str(module)
            is_plain = module in _PLAIN_MODULES and name not in _COSTLY_BUILTINS
            is_unwanted = is_within(module, "framescope") or _matches(self._exclude, module, name)
            return None if is_plain or is_unwanted else str(name)
        return None

    def add_to(self, draft: FrameDraft) -> None:
        """Count the calls that were too deep, and check that the hook is still ours."""
        if not self.is_running:
            return
        native = self._native
        native.frame_number = self._recording.frame_number
        if native.too_deep:
            self._recording.drops["deeply nested calls"] += native.too_deep
            native.too_deep = 0
        if self._boundary.failed:
            self.stop()
        elif not self._monitoring and not native.is_hooked():
            message = "automatic tracing is off: another tool took Python 3.11's frame hook"
            warn_once("frame hook", message)
            self.stop()

    def state(self, site: int) -> TraceState:
        return TraceState(self._native.states[site])

    def set_state(self, site: int, state: TraceState) -> None:
        was_muted = self.state(site).is_muted
        self._native.states[site] = state
        if was_muted and not state.is_muted:
            self.wake()

    def states(self) -> dict[int, TraceState]:
        """Return the state of each site that is muted or pinned."""
        found, states = {}, self._native.states
        for state in list(TraceState)[1:]:
            site = -1
            while (site := states.find(state, site + 1)) >= 0:
                found[site] = state
        return found

    def wake(self) -> None:
        """Bring back the events that were given up. Those still unwanted go again."""
        if self._tool is not None:
            self._monitoring.restart_events()

    def stop(self) -> None:
        monitoring, tool, self._tool = self._monitoring, self._tool, None
        if tool is not None:
            monitoring.set_events(tool, 0)
            for code in filter(None, (reference() for reference in self._instrumented)):
                monitoring.set_local_events(tool, code, 0)
            for name in self._callbacks():
                monitoring.register_callback(tool, getattr(monitoring.events, name), None)
            monitoring.free_tool_id(tool)
        elif not monitoring:
            self._native.unhook()
        self._recording.threads.discard_open(lambda span: bool(span.token & AUTOMATIC))
        self.is_running = False


def _matches(patterns: Sequence[str], module: str, name: str, file: str = "") -> bool:
    if not patterns:
        return False
    texts = (name, module, f"{module}.{name}", file.replace("\\", "/"))
    return any(
        fnmatchcase(text, form)
        for pattern in patterns
        for form in (pattern, f"{pattern}.*", f"*/{pattern}")
        for text in texts
    )
