"""Aligns a GPU's clock with the CPU's, where no call reads both. Work starts after it was
submitted and ends before its result is seen, which bounds the offset from both sides."""

from typing import NamedTuple

DRIFT = 150e-6  # the most that the two clocks' rates differ by


class _Bounds(NamedTuple):
    least_ns: int
    most_ns: int


class Alignment:
    """What is known of the offset: CPU time less GPU time."""

    def __init__(self) -> None:
        self._bounds: _Bounds | None = None
        self._updated_ns = 0

    def observe(self, least_ns: int, most_ns: int, now_ns: int) -> None:
        """Note that the offset lies between `least_ns` and `most_ns`."""
        if self._bounds:
            slack_ns = round(DRIFT * (now_ns - self._updated_ns))
            low_ns = max(least_ns, self._bounds.least_ns - slack_ns)
            high_ns = min(most_ns, self._bounds.most_ns + slack_ns)
            if low_ns <= high_ns:  # else the GPU's clock has jumped
                least_ns, most_ns = low_ns, high_ns
        self._bounds, self._updated_ns = _Bounds(least_ns, max(least_ns, most_ns)), now_ns

    @property
    def offset_ns(self) -> int:
        """The lower bound: the least that keeps all work after its submission."""
        return self._bounds.least_ns if self._bounds else 0

    @property
    def error_ns(self) -> int:
        """How much later the work may really have run."""
        return self._bounds.most_ns - self._bounds.least_ns if self._bounds else 0
