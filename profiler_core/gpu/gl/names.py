"""Names for our GL objects, clear of those that a game picks for itself.

Outside core profiles, a game may use any number as a texture, buffer, framebuffer or query without
asking GL for it. Old-style games count up from 1, which is also where GL starts.
"""

from collections.abc import Callable
from ctypes import c_uint

LEFT_TO_THE_GAME = 4096


def generate(gen: Callable[..., None], delete: Callable[..., None], count: int) -> list[int]:
    """Return `count` new names above LEFT_TO_THE_GAME, given a glGen* and its glDelete*."""
    gen(count, names := (c_uint * count)())
    if min(names) > LEFT_TO_THE_GAME:
        return names[:]
    gen(LEFT_TO_THE_GAME, more := (c_uint * LEFT_TO_THE_GAME)())
    in_order = sorted(names[:] + more[:])
    delete(LEFT_TO_THE_GAME, (c_uint * LEFT_TO_THE_GAME)(*in_order[:LEFT_TO_THE_GAME]))
    return in_order[LEFT_TO_THE_GAME:]
