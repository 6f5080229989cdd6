"""Aligns a GPU's clock with the CPU's, where no call reads both. Work starts after it was
submitted and ends before its result is seen, which bounds the offset from both sides."""

DRIFT = 150e-6  # the most that the two clocks' rates differ by


class Alignment:
    def __init__(self) -> None:
        self._bounds_ns: tuple[int, int] | None = None
        self._updated_ns = 0

    def observe(self, least_ns: int, most_ns: int, now_ns: int) -> None:
        """CPU time less GPU time is between the two."""
        if self._bounds_ns:
            slack_ns = round(DRIFT * (now_ns - self._updated_ns))
            low_ns = max(least_ns, self._bounds_ns[0] - slack_ns)
            high_ns = min(most_ns, self._bounds_ns[1] + slack_ns)
            if low_ns <= high_ns:  # else the GPU's clock has jumped
                least_ns, most_ns = low_ns, high_ns
        self._bounds_ns, self._updated_ns = (least_ns, max(least_ns, most_ns)), now_ns

    @property
    def offset_ns(self) -> int:
        """The lower bound: the least that keeps all work after its submission."""
        return self._bounds_ns[0] if self._bounds_ns else 0

    @property
    def error_ns(self) -> int:
        """How much later the work may really have run."""
        return self._bounds_ns[1] - self._bounds_ns[0] if self._bounds_ns else 0
