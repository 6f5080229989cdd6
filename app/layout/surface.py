"""The size of what is drawn on, and the size of text that suits it."""

from typing import NamedTuple

FONT_PX = 13
SMALLEST_PX = 64


class Surface(NamedTuple):
    """A window's drawable area. The pointer's coordinates span `window_size`."""

    pixel_size: tuple[int, int]
    window_size: tuple[float, float]
    dpi_scale: float = 1.0

    @property
    def pointer_scales(self) -> tuple[float, float]:
        """The pixels to each unit of the pointer's coordinates."""
        (width_px, height_px), (width, height) = self.pixel_size, self.window_size
        return width_px / width, height_px / height

    @property
    def is_drawable(self) -> bool:
        return min(self.pixel_size) >= SMALLEST_PX and min(self.window_size) > 0

    @property
    def font_px(self) -> int:
        (width_px, height_px), (window_width, _) = self.pixel_size, self.window_size
        scale = max(self.dpi_scale, width_px / window_width, height_px / 940, 1.0)
        # Never so large that less fits than at 640×480.
        return round(FONT_PX * min(scale, max(1.0, min(width_px / 640, height_px / 480))))

    def scaled_font_px(self, percent: int) -> int:
        """Return the size of text that the user has scaled, but never too large to undo that."""
        width_px, height_px = self.pixel_size
        most_px = max(self.font_px, min(width_px // 24, height_px // 16))
        return min(round(self.font_px * percent / 100), most_px)
