"""A GL state that C imposes and takes back, for what happens too often for Python to do that."""

from collections.abc import Callable, Iterable, Sized
from typing import Protocol

from framescope.core.extension import native
from framescope.renderers.gl.settings import Setting, Switch
from framescope.renderers.gl.state import FEEDBACK_ACTIVE, GlState

_CALLS = (  # in the order of gl_paste.c
    *("GetIntegerv", "GetFloatv", "IsEnabled", "Enable", "Disable", "Enablei", "Disablei"),
    *("GetProgramiv", "DrawArrays"),
)


class PreparedState(Protocol):
    """Each method returns False, and does nothing, if it finds state that C cannot set aside."""

    def draw(self) -> bool: ...

    def call(self, function: Callable[[], object], /) -> bool: ...


def prepare(
    state: GlState,
    wanted: Iterable[Setting | Switch],
    corners: int = 0,
    vetoes: tuple[Sized, ...] = (),
) -> PreparedState:
    """Return what draws `corners` vertices, or calls a function, with `wanted` imposed.

    The scissor test is off meanwhile, as is all else that would hinder a draw or a blit. It refuses
    while any of `vetoes` is not empty.
    """
    gl, wanted = state.gl, [*state.settings.switches(scissors=False), *wanted]
    required = [(name, value) for name, value, _otherwise in state.requirements]
    if state.can_pause_feedback:
        required.append((FEEDBACK_ACTIVE, 0))
    settings = [each for each in wanted if isinstance(each, Setting)]
    switches = tuple([each for each in wanted if isinstance(each, Switch)])
    unused = () if any(each.is_indexed for each in switches) else ("Enablei", "Disablei")

    def address(call: str) -> int:
        return 0 if call in unused else gl.address(state.calls.full_name(call))

    paste: PreparedState = native.GlPaste(
        (gl.current_address, gl.context, *map(address, _CALLS)),
        tuple(required),
        switches,
        tuple([(address(call), *rest) for call, *rest in settings]),
        corners,
        vetoes,
    )
    return paste
