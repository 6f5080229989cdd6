"""One piece of advice, and the bar that it must clear."""

from typing import NamedTuple

MATERIAL_NS = 200_000  # a frame


class Advice(NamedTuple):
    id: str  # one of model.silencing.ADVICE_IDS
    title: str
    file: str  # with the line, the place in the game's code that pays the cost
    line: int
    cost_ns: float  # in a mean frame of this run
    evidence: str  # what was seen, as a sentence. It names any other lines
    remedy: str  # a sentence
    code: str = ""  # a line or two that show the remedy
    gain_ns: float | None = None  # a frame, where the remedy was timed on copies
    hitch_ns: float = 0  # what it added to the worst hitch that it is part of
    harms_otherwise: bool = False  # its rule has found it material for more than its time: a leak

    @property
    def is_material(self) -> bool:
        return self.cost_ns >= MATERIAL_NS or self.hitch_ns > 0 or self.harms_otherwise
