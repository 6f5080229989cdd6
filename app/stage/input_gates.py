"""Lets a game poll its keys and its pointer past our hooks, while the overlay has neither."""

from types import SimpleNamespace
from typing import TYPE_CHECKING

from framescope.core import extension
from framescope.patching.patches import Gate

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter


def new_gate() -> Gate:
    return extension.native.Gate() if extension.native else SimpleNamespace(is_open=False)


class InputGates:
    """Whatever may change the router closes them, and the next hook that runs opens them again."""

    def __init__(self) -> None:
        self.keys, self.pointer = new_gate(), new_gate()

    def close(self) -> None:
        self.keys.is_open = self.pointer.is_open = False

    def open_for(self, router: "InputRouter | None") -> None:
        """Open each gate behind which `router` hides nothing."""
        self.keys.is_open = not (router and router.hidden_keys())
        self.pointer.is_open = not (router and (router.hides_pointer or router.is_dragging))
