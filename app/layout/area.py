"""A rectangle on the screen."""

from typing import NamedTuple


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def top_left(self) -> tuple[float, float]:
        return self.left, self.top

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def split_top(self, height: float, gap: float) -> tuple["Area", "Area"]:
        """Return the top `height` of the area, and what lies `gap` below that."""
        return self._replace(bottom=self.top + height), self._replace(top=self.top + height + gap)

    def split_left(self, width: float, gap: float) -> tuple["Area", "Area"]:
        """Return the left `width` of the area, and what lies `gap` to the right of that."""
        return self._replace(right=self.left + width), self._replace(left=self.left + width + gap)

    def widened(self, by: float) -> "Area":
        return Area(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def lowered(self, by: float) -> "Area":
        return self._replace(top=self.top + by, bottom=self.bottom + by)
