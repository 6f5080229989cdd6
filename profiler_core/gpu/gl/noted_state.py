"""State of the game's that the hosts note as it is set, since GL cannot safely be asked."""

from collections.abc import Callable
from ctypes import c_uint
from typing import NamedTuple

from framescope.core.gpu.gl import entry_points


class ConditionalRender(NamedTuple):
    """The calls that end it, and that begin it again as it was."""

    end: Callable[[], object]
    begin: Callable[[], object]


conditional_renders: dict[int, ConditionalRender] = {}  # by the handle of its context
# The shader stages for which the game chooses subroutines. Asking about others can be an error.
subroutine_stages: set[int] = set()
front_buffered: set[int] = set()  # contexts whose game never swaps, though it may have two buffers
# The framebuffer object that a toolkit shows in place of a context's window, by its handle.
window_framebuffers: dict[int, int] = {}


def begin_conditional_render(conditional: ConditionalRender) -> None:
    conditional_renders[entry_points.current_context()] = conditional


def end_conditional_render() -> None:
    conditional_renders.pop(entry_points.current_context(), None)


def conditional_on(query: int, mode: int, vendor: str) -> ConditionalRender:
    """Return the raw calls for what glBeginConditionalRender began, with a vendor's suffix."""

    def call(verb: str, *arguments: int) -> None:
        name, types = f"gl{verb}ConditionalRender{vendor}", [c_uint] * len(arguments)
        entry_points.Gl().function(name, None, *types)(*arguments)

    return ConditionalRender(lambda: call("End"), lambda: call("Begin", query, mode))
