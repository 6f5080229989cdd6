"""The buttons of a drag on the overlay during which the window lost the focus.

SDL misses a release that happens elsewhere. It takes the button to be held still, and drops the
press of the next click.
"""

from collections.abc import Callable, Iterable

from framescope.renderers.sdl.library import Sdl


class StrandedButtons:
    def __init__(self, sdl: Sdl) -> None:
        self._sdl = sdl
        self.buttons: dict[int, bool] = {}  # whether each has since been let go

    def strand(self, held: Iterable[int]) -> None:
        self.buttons = dict.fromkeys(held, False)

    def regain_focus(self) -> None:
        if self.buttons and not self._sdl.GetGlobalMouseState(None, None):
            self.buttons = dict.fromkeys(self.buttons, True)

    def swallows(self, button: int, down: bool, post_click: Callable[[], object]) -> bool:
        """Return whether an event is the release that our drag missed, which nobody must see.

        If it ends a click whose press was dropped, `post_click` posts that click again, whole.
        """
        was_let_go = self.buttons.pop(button, None)
        if down or was_let_go is None:
            return False
        if was_let_go:
            post_click()
        return True
