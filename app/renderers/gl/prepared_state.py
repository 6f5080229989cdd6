"""A GL state that C imposes and takes back, for what happens too often for Python to do that."""

from collections.abc import Callable, Iterable, Sized
from typing import Protocol

from framescope.core.extension import native
from framescope.renderers.gl.settings import Setting, Switch
from framescope.renderers.gl.state import FEEDBACK_ACTIVE, GlState

_CALLS = (  # in the order of gl_paste.c
    *("GetIntegerv", "GetFloatv", "IsEnabled", "Enable", "Disable", "Enablei", "Disablei"),
    "GetProgramiv",
)


class PreparedState(Protocol):
    """Its draw() and call() only return False if they find state that C cannot set aside."""

    def draw(self) -> bool: ...

    def set_calls(
        self, calls: tuple[tuple[int, tuple[int, ...]], ...], first_usual: int, memory: object, /
    ) -> None:
        """Give draw() its calls, by address. All but the next one begin at `first_usual`."""

    def rewind(self, first: int, /) -> None:
        """Have the next draw() begin no later than at the call `first`."""

    def call(self, function: Callable[[], object], /) -> bool: ...


def prepare(
    state: GlState,
    wanted: Iterable[Setting | Switch],
    vetoes: tuple[Sized, ...] = (),
) -> PreparedState:
    """Return what draws, or calls a function, with `wanted` imposed.

    Unless it is wanted, the scissor test is off meanwhile, as is all else that would hinder a draw
    or a blit. It refuses while any of `vetoes` is not empty.
    """
    gl, wanted = state.gl, [*state.settings.switches(scissors=False), *wanted]
    required = [(name, value) for name, value, _otherwise in state.requirements]
    if state.can_pause_feedback:
        required.append((FEEDBACK_ACTIVE, 0))
    settings = [each for each in wanted if isinstance(each, Setting)]
    switches = tuple({each.name: each for each in wanted if isinstance(each, Switch)}.values())
    unused = () if any(each.is_indexed for each in switches) else ("Enablei", "Disablei")

    def address(call: str) -> int:
        return 0 if call in unused else gl.address(state.calls.full_name(call))

    paste: PreparedState = native.GlPaste(
        (gl.current_address, gl.context, *map(address, _CALLS)),
        tuple(required),
        switches,
        tuple([(address(call), *rest) for call, *rest in settings]),
        vetoes,
    )
    return paste
