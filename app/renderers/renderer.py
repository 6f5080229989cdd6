"""What the overlay needs from a renderer."""

from abc import ABC, abstractmethod

from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Box


class Renderer(ABC):
    """Made, used and closed with our ImGui context current."""

    is_software = False  # quick and exact only with upright rectangles

    @abstractmethod
    def is_usable(self) -> bool:
        """Return False once what it draws on is gone, or out of reach."""

    @abstractmethod
    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        """Draw `data`. Without `is_new`, it is as in the last call, of this or of prepare()."""

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Take a new picture ahead of time, just after a present. Returns whether it did."""
        return False

    def prepare_part(self, data: imgui.ImDrawData, changed: Box, /) -> bool:
        """Like prepare(), for a picture that differs from the last one only inside `changed`."""
        return self.prepare(data)

    def repeat(self) -> bool:
        """Draw the last picture quickly, with no ImGui context. Returns whether it did."""
        return False

    @abstractmethod
    def close(self) -> None:
        """Free all that it made."""
