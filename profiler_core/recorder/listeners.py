"""Calls the game back as its scopes begin and end."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from framescope.core.model.sites import Kind, Sites
from framescope.core.notices import Boundary
from framescope.core.recorder.protocols import Recorder

Callback: TypeAlias = Callable[[str, str], object]


class _Listener(NamedTuple):
    on_begin: Callback | None
    on_end: Callback | None
    boundary: Boundary


class Listeners:
    """The recorder is told of us only while someone listens."""

    def __init__(self, recorder: Recorder, sites: Sites) -> None:
        self._recorder, self._sites = recorder, sites
        self._listeners: tuple[_Listener, ...] = ()

    def add(
        self, on_begin: Callback | None = None, on_end: Callback | None = None
    ) -> Callable[[], None]:
        """Call `on_begin(name, kind)` before each scope, and `on_end(name, kind)` after it.

        `kind` is "gpu" for a gpu_scope and "scope" for the rest. Returns a function that stops it.
        """
        if not all(each is None or callable(each) for each in (on_begin, on_end)):
            raise TypeError("listen() takes functions, each of a scope's name and kind")
        added = _Listener(on_begin, on_end, Boundary(f"the listener {on_begin or on_end!r}"))
        self._set((*self._listeners, added))
        return lambda: self._set(tuple([each for each in self._listeners if each is not added]))

    def _set(self, listeners: tuple[_Listener, ...]) -> None:
        self._listeners = listeners
        self._recorder.set_listener(self._call if listeners else None)

    def _call(self, site: int, is_begin: bool) -> None:
        name, kind, *_ = self._sites[site]
        if kind in (Kind.SCOPE, Kind.GPU):
            for on_begin, on_end, boundary in self._listeners[:: 1 if is_begin else -1]:
                if (callback := on_begin if is_begin else on_end) and not boundary.failed:
                    with boundary:
                        callback(name, kind.label)
