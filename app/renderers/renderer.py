"""What the overlay needs from a renderer."""

from typing import Protocol

from framescope.imgui_library import imgui


class Renderer(Protocol):
    """Made, used and closed with our ImGui context current."""

    is_software: bool  # quick and exact only with upright rectangles

    def is_usable(self) -> bool:
        """False once what it draws on is gone, or out of reach."""

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        """Without `is_new`, `data` is as it was in the last call."""

    def repeat(self) -> bool:
        """A quicker way to the last picture, with no ImGui context. False if there is none."""

    def close(self) -> None: ...
