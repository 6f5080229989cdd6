"""What the overlay needs from a renderer."""

from abc import ABC, abstractmethod

from framescope.dear_imgui.library import imgui


class Renderer(ABC):
    """Made, used and closed with our ImGui context current."""

    is_software = False  # quick and exact only with upright rectangles

    @abstractmethod
    def is_usable(self) -> bool:
        """False once what it draws on is gone, or out of reach."""

    @abstractmethod
    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        """Without `is_new`, `data` is as it was in the last call, of this or of prepare()."""

    def prepare(self, data: imgui.ImDrawData, /) -> bool:
        """Take a new picture ahead of time, just after a present. False if it does not."""
        return False

    def repeat(self) -> bool:
        """A quicker way to the last picture, with no ImGui context. False if there is none."""
        return False

    @abstractmethod
    def close(self) -> None: ...
