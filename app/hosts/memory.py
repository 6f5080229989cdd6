"""Readings of the process's size and, if asked, samples of what Python, numpy and SDL allocate."""

import atexit
import ctypes
import sys
from functools import partial
from typing import Any

from framescope.core import extension
from framescope.core.live.memory_log import MemoryLog
from framescope.core.notices import Boundary, warn_once
from framescope.core.tracing.allocations import AllocationSampler
from framescope.options import Options
from framescope.patching.patches import Patches
from framescope.stage.owner import StageOwner
from framescope.stage.stage import Stage


def install(stage: Stage, patches: Patches, owner: StageOwner, options: Options) -> None:
    profiler = owner.profiler
    if not (native := profiler.backend.native):
        if options.memory:
            lack = "without the C recorder, allocations are not sampled"
            warn_once("no allocations", f"{lack}. To get it, {extension.remedy}.")
        return
    allocations = None
    if options.memory:
        with Boundary("sampling allocations"):
            allocations = _sample_allocations(stage, patches)
            stage.routine.stays_on_stack = True
    log = MemoryLog(
        profiler.state, profiler.history, lambda: owner.source.held, native, allocations
    )
    log.has_overlay = options.draws_overlay
    profiler.closer.add(log, "following memory", is_occasional=not allocations)
    patches.cleanups.append(partial(profiler.closer.remove, log))


def _sample_allocations(stage: Stage, patches: Patches) -> AllocationSampler:
    sampler = AllocationSampler(stage.profiler.state)
    atexit.register(sampler.stop)  # before Python takes its threads apart
    patches.cleanups += [sampler.stop, partial(atexit.unregister, sampler.stop)]
    for name in ("numpy._core._multiarray_umath", "numpy.core._multiarray_umath"):
        stage.when_imported(name, _hook_numpy)
    stage.when_imported("pygame.base", _hook_pygame)
    stage.when_imported("sdl2.dll", lambda module: _hook_sdl(module.dll._dll))
    return sampler


def _hook_numpy(module: Any) -> None:
    if table := vars(module).get("_ARRAY_API"):
        extension.native.hook_numpy_allocator(table)


def _hook_pygame(base: Any) -> None:
    # Elsewhere, a symbol is also looked for in the libraries that this one uses.
    _hook_sdl(ctypes.CDLL("SDL2" if sys.platform == "win32" else base.__file__))


def _hook_sdl(library: ctypes.CDLL) -> None:
    functions = library.SDL_GetMemoryFunctions, library.SDL_SetMemoryFunctions
    get_at, set_at = (ctypes.cast(each, ctypes.c_void_p).value or 0 for each in functions)
    extension.native.hook_sdl_allocator(get_at, set_at)
