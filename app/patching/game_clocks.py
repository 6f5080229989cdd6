"""Stops the game's clocks for the length of a freeze. From then on they leave that time out.

This is never undone, not even by detach(): the clocks would jump.
"""

import contextlib
import functools
import os
import sys
import time
from collections.abc import Iterable, Iterator
from types import FrameType, ModuleType
from typing import Any

from framescope.core import real_threads, real_time
from framescope.core.extension import native
from framescope.core.notices import Boundary, warn_once
from framescope.patching.import_watch import ImportWatch

_CLOCKS = ("perf_counter", "monotonic", "time")
# These read a clock only for their own timeouts, or to date a record. They keep the real one.
_REAL_TIME_MODULES = (
    *("threading", "queue", "subprocess", "socketserver", "logging", "concurrent.futures._base"),
    *(f"multiprocessing.{part}" for part in ("connection", "queues", "synchronize")),
)


@contextlib.contextmanager
def stopped(sdl_functions: Iterable[int]) -> Iterator[None]:
    """Make the clocks of `time` stand still, and that of each SDL with a function among these."""
    for index, name in enumerate(_CLOCKS):
        in_ns = f"{name}_ns"
        real = getattr(real_time.module, in_ns)
        native.redirect_python_clock(index, getattr(time, name), getattr(time, in_ns), real)
    for address in sdl_functions:
        if not native.redirect_library_clock(address):
            warn_once(
                "SDL's clock", "a freeze cannot be hidden from the clock of this build of SDL"
            )
    try:
        native.set_clocks_running(False)
        with Boundary("keeping timeouts on the real clock"):
            _spare_timeouts()
            for loop in _event_loops_of_other_threads():
                _keep_running(loop)
        yield
    finally:
        native.set_clocks_running(True)


@functools.cache  # once is enough
def _spare_timeouts() -> None:
    imports = ImportWatch()
    for name in _REAL_TIME_MODULES:
        imports.add(name, _give_real_time)
    if hasattr(os, "register_at_fork"):  # another thread may fork during a freeze
        os.register_at_fork(after_in_child=lambda: native.set_clocks_running(True))


def _give_real_time(module: ModuleType) -> None:
    """Give `module` the real clocks, under the names that it has for the game's."""
    if not str(getattr(module, "__file__", "")).startswith(os.path.dirname(os.__file__)):
        return  # the game's own queue.py
    real = ModuleType("time")
    vars(real)["__getattr__"] = functools.partial(getattr, time)
    for name in (*_CLOCKS, *(f"{name}_ns" for name in _CLOCKS)):
        setattr(real, name, getattr(real_time.module, name))
    for name, value in list(vars(module).items()):
        if value is time:
            setattr(module, name, real)
        elif value is time.monotonic:  # noqa: TID251
            setattr(module, name, real_time.monotonic)


def _event_loops_of_other_threads() -> list[Any]:
    kind = getattr(sys.modules.get("asyncio"), "BaseEventLoop", None)
    loops = []
    for thread, innermost in sys._current_frames().items() if kind else ():
        frame: FrameType | None = innermost if thread != real_threads.get_ident() else None
        while frame and kind:
            if frame.f_code is kind.run_forever.__code__:
                loops.append(frame.f_locals["self"])
            frame = frame.f_back
    return loops


def _keep_running(loop: Any) -> None:
    """Give an asyncio loop a clock that no freeze stops. It may be what answers a network peer."""
    if "time" not in vars(loop):
        behind_s = real_time.monotonic() - loop.time()
        loop.time = lambda: real_time.monotonic() - behind_s
