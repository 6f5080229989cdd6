"""What the overlay needs from a renderer."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Patch


class Renderer(ABC):
    """Made, used and closed with our ImGui context current."""

    is_software = False  # quick and exact only with upright rectangles
    take_off: Callable[[], bool] | None = None  # from C, what undoes paster() after a present

    @abstractmethod
    def is_usable(self) -> bool:
        """Return False once what it draws on is gone, or out of reach."""

    @abstractmethod
    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        """Draw `data`. Without `is_new`, it is as in the last call, of this or of prepare()."""

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Take a new picture ahead of time, just after a present. Returns whether it did."""
        return False

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        """Take the new vertices of `patch`, in the last picture. This has no ImGui context.

        The next render() shows them in any case. Returns False if prepare() would quicken that.
        """
        return True

    def paster(self) -> Callable[[], bool] | None:
        """Return a function, best of C, that does as repeat() until any method is called."""
        return None

    def repeat(self) -> bool:
        """Draw the last picture quickly, with no ImGui context. Returns whether it did."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Free all that it made."""
