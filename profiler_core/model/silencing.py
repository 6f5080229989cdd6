"""The ids of advice, and the table in which a capture says which advice its user does not want."""

from collections.abc import Iterable
from typing import NamedTuple

from framescope.core.model.tables import Tables

ADVICE_IDS = (
    *("unconverted-surface", "opaque-alpha", "load-in-loop", "repeated-text"),
    *("repeated-transform", "made-each-frame", "off-screen", "many-presents"),
    *("all-pairs", "mask-rebuilt", "growing-work", "pixel-loop"),
    *("unbatched-draws", "gl-error-checks", "gpu-readback"),
    *("first-use", "garbage-collection", "busy-thread", "limiter", "printing", "leak"),
)
SILENCED = "silenced_advice"  # the table, whose rows are Silence


class Silence(NamedTuple):
    """A wish for no advice. An empty cell stands for any value."""

    id: str = ""
    file: str = ""
    line: int = 0


def check_advice_id(advice_id: str) -> None:
    if advice_id not in ADVICE_IDS:
        raise ValueError(f"unknown advice {advice_id!r}: use one of {', '.join(ADVICE_IDS)}")


def silence(tables: Tables, wants_advice: bool, ignored_ids: Iterable[str]) -> None:
    """Note the two options of advice in a capture's tables."""
    for advice_id in ignored_ids if wants_advice else [""]:
        tables[SILENCED].intern(tuple(Silence(advice_id)))
