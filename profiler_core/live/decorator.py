"""What @profile makes of functions, generators and coroutines."""

import functools
import inspect
import sys
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeAlias

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind

Function: TypeAlias = Callable[..., Any]
_Timer: TypeAlias = Callable[[Function], Function]


def decorate(function: Any, name: str | None, profiler: Profiler) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(decorate(function.__func__, name, profiler))
    if isinstance(function, property) and function.fget:
        return function.getter(decorate(function.fget, name, profiler))
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"profile() decorates functions and methods, and got {function!r}")

    code = getattr(inspect.unwrap(function), "__code__", None)
    if name is None:
        name = getattr(function, "__qualname__", type(function).__qualname__)
    where = (code.co_filename, code.co_firstlineno) if code else ("", 0)
    recorder, site = profiler.recorder, profiler.sites.intern(name, Kind.SCOPE, *where)
    profiler.state.decorated.add(where)

    def timer(step: Function) -> Function:
        return recorder.wrap(step, site, False)

    if inspect.iscoroutinefunction(function):
        wrapper = _timed_coroutine(function, timer)
    elif inspect.isgeneratorfunction(function):
        wrapper = _timed_generator(function, timer)
    elif inspect.isasyncgenfunction(function):
        wrapper = _timed_async_generator(function, timer)
    else:
        binds = hasattr(type(function), "__get__") and not inspect.ismethod(function)
        wrapper = recorder.wrap(function, site, binds)
    return functools.update_wrapper(wrapper, function)


class _Resumable:
    """Stands in for a generator or coroutine: a span for each stretch that it runs."""

    def __init__(self, inner: Any, timer: _Timer) -> None:
        self.send = timer(inner.send)
        self.throw = timer(inner.throw)
        self.close = timer(inner.close)

    def __iter__(self) -> Any:
        return self

    __await__ = __iter__

    def __next__(self) -> Any:
        return self.send(None)


# The wrappers are of the same sort as the function, because frameworks inspect that.


def _timed_generator(function: Function, timer: _Timer) -> Function:
    def generator(*args: Any, **keywords: Any) -> Generator[Any, Any, Any]:
        return (yield from _Resumable(function(*args, **keywords), timer))

    return generator


def _timed_coroutine(function: Function, timer: _Timer) -> Function:
    async def coroutine(*args: Any, **keywords: Any) -> Any:
        return await _Resumable(function(*args, **keywords), timer)

    return coroutine


def _timed_async_generator(function: Function, timer: _Timer) -> Function:
    async def generator(*args: Any, **keywords: Any) -> AsyncGenerator[Any, Any]:
        inner = function(*args, **keywords)
        # Hidden from the event loop, which at shutdown would close it and us at the same time.
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(None, None)
        try:
            step = inner.asend(None)
        finally:
            sys.set_asyncgen_hooks(*hooks)
        while True:
            try:
                value = await _Resumable(step, timer)
            except StopAsyncIteration:
                return
            try:
                step = inner.asend((yield value))
            except GeneratorExit:
                await _Resumable(inner.aclose(), timer)
                raise
            except BaseException as error:
                step = inner.athrow(error)

    return generator
