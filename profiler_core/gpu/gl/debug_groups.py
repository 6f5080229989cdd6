"""KHR_debug groups around GPU scopes, which RenderDoc and Nsight show by name."""

from collections.abc import Callable
from ctypes import c_char_p, c_int, c_uint
from typing import NamedTuple

from framescope.core.gpu.gl import entry_points

_APPLICATION = 0x824A
_MAX_DEPTH, _DEPTH, _MAX_TEXT = 0x826C, 0x826D, 0x9143


class _Groups(NamedTuple):
    api: entry_points.Gl
    push: Callable[..., None]
    pop: Callable[[], None]
    pushed: list[bool]  # for each open scope


class DebugGroups:
    """begin() and end() are a pair of scope listeners."""

    def __init__(self) -> None:
        self._contexts: dict[int, _Groups | None] = {}

    def _current(self) -> _Groups | None:
        handle = entry_points.current_context()
        if handle and handle not in self._contexts:
            api, groups = entry_points.Gl(), None
            if api.has((4, 3), "GL_KHR_debug"):
                suffix = "KHR" if api.is_es else ""
                push = api.function(
                    f"glPushDebugGroup{suffix}", None, c_uint, c_uint, c_int, c_char_p
                )
                groups = _Groups(api, push, api.function(f"glPopDebugGroup{suffix}", None), [])
            self._contexts[handle] = groups
        return self._contexts.get(handle)

    def begin(self, name: str, kind: str) -> None:
        if kind == "gpu" and (groups := self._current()):
            api = groups.api
            groups.pushed.append(api.integer(_DEPTH) < api.integer(_MAX_DEPTH) - 1)
            if groups.pushed[-1]:
                label = name.encode(errors="replace")[: api.integer(_MAX_TEXT) - 1]
                groups.push(_APPLICATION, 0, len(label), label)

    def end(self, name: str, kind: str) -> None:
        groups = self._current() if kind == "gpu" else None
        if groups and groups.pushed and groups.pushed.pop() and groups.api.integer(_DEPTH) > 1:
            groups.pop()
