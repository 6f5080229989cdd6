"""One of the three things about frames that are judged apart: work, stutter and pacing."""

from collections.abc import Iterable
from typing import NamedTuple


class Aspect(NamedTuple):
    verdict: str  # slower, faster, noise or unknown
    figures: str  # what it was before and after, in words
    why: str = ""  # for noise and unknown

    def __str__(self) -> str:
        if self.why:
            return f"{self.figures}, but {self.why}" if self.figures else self.why
        return self.figures


def overall(verdicts: Iterable[str]) -> str:
    """Return slower if any is: a game that has become worse in one way has become worse."""
    found = set(verdicts)
    return next((each for each in ("slower", "faster", "noise") if each in found), "unknown")


def from_to(before_ns: float, after_ns: float) -> str:
    """Return two times, and the change between them."""
    change = f" ({after_ns / before_ns - 1:+.0%})" if before_ns > 0 else ""
    return f"{before_ns / 1e6:,.2f} to {after_ns / 1e6:,.2f} ms{change}"
