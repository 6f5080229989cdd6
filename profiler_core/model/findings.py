"""Findings: what probes saw of the calls that costly lines make, and of their arguments.

A probe watches a line for three frames. It adds one row for each function that the line called,
and one more for each trait that some of those calls had. All its rows have one frame number.
"""

from enum import StrEnum
from typing import NamedTuple

FINDINGS = "findings"  # the table, whose rows are Finding
NOT_TRIED = -1


class Trait(StrEnum):
    """What some calls had in common. Saved files rely on these values."""

    ANY = ""
    UNCONVERTED = "unconverted"  # a lasting picture was drawn on one of another pixel format
    UNCONVERTED_ALPHA = "unconverted alpha"  # the same, and it needs its alpha
    OPAQUE = "opaque"  # a large picture was blended, though all its pixels are opaque
    OFF_SCREEN = "off screen"
    REPEATED = "repeated"  # the same arguments came again, and no picture among them had changed
    SHORT_LIVED = "short-lived"  # the surface that it made or filled, or its font, is not kept


class Finding(NamedTuple):
    frame: int
    file: str
    line: int
    call: str  # such as Surface.blit
    trait: str
    calls: int  # a frame. Exact for ANY, and otherwise scaled up from those that were looked at
    calls_ns: int  # their time together, scaled up likewise
    subject: str = ""  # the costliest of them: a picture's size, a file's name or a text
    origin_file: str = ""  # with the next, where that picture was loaded, or for a fill made
    origin_line: int = 0
    size_bytes: int = 0  # that the calls made
    remedied_permille: int = NOT_TRIED  # the time that was left with the remedy, on copies
    is_trial_whole: int = 0  # 1 if those copies were whole, and stand for all the calls
    true_results: int = 0  # for ANY, like the next
    runs: int = 0  # how often the steadier of `self` and the first argument changed
