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

    def lowered(self, by: float) -> "Area":
        return self._replace(top=self.top + by, bottom=self.bottom + by)
