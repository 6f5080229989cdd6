"""Spans for the functions that a library's compiled loop calls, named as the tracer names them."""

from functools import partial
from typing import Any

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind


def is_tracing(profiler: Profiler) -> bool:
    return bool(profiler.tracer and profiler.tracer.is_running)


def is_traced(profiler: Profiler, function: Any) -> bool:
    """Return whether the tracer gives `function` a span, whoever calls it."""
    return is_tracing(profiler) and _is_games(profiler, _unwrapped(function))


def site_of(profiler: Profiler, function: Any) -> int:
    """Return the site for the calls of `function`, which may be any callable."""
    function = _unwrapped(function)
    if not (code := getattr(function, "__code__", None)):
        name = getattr(function, "__qualname__", type(function).__qualname__)
        return profiler.sites.intern(name, Kind.LIBRARY)
    kind = Kind.CALL if _is_games(profiler, function) else Kind.LIBRARY
    return profiler.sites.intern(code.co_qualname, kind, code.co_filename, code.co_firstlineno)


def _unwrapped(function: Any) -> Any:
    while isinstance(function, partial):
        function = function.func
    return function


def _is_games(profiler: Profiler, function: Any) -> bool:
    code = getattr(function, "__code__", None)
    return bool(code and profiler.game_code.is_game(code, getattr(function, "__module__", "")))
