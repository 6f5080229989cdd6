"""An answer in the few words that the header and the HUD have room for."""

from typing import NamedTuple

from framescope.core import text
from framescope.core.analysis.answer.answer import Answer
from framescope.core.analysis.answer.answer_text import LEAST_BLOCKED_SHARE
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import Verdict
from framescope.layout import wording

_WHOLE_PARTS: dict[Part | None, str] = {
    None: "GPU work",
    **dict(wording.PARTS.items()),
    Part.BLOCKED: "Off the CPU",
    Part.OVERLAY: "This overlay",
}


class Conclusion(NamedTuple):
    verdict: str  # "CPU-bound"
    is_on_time: bool
    cost: str  # "Surface.blit", or "" if nothing stands out
    took: str  # "19 ms"
    place: str  # "level.py:88"


def _took(answer: Answer, time_ns: float) -> str:
    return wording.brief(time_ns * answer.frames_per_step) + (" a step" if answer.steps else "")


def conclude(answer: Answer) -> Conclusion:
    verdict, cost = wording.VERDICTS[answer.verdict], answer.cost
    head = verdict[0].upper() + verdict[1:], answer.verdict == Verdict.WAITING
    if answer.part == Part.BLOCKED and cost and cost.time_ns < LEAST_BLOCKED_SHARE * answer.part_ns:
        cost = None
    if not cost or not (cost.name or cost.thread):
        name = _WHOLE_PARTS[answer.part]
        return Conclusion(*head, name, _took(answer, answer.part_ns), "")
    name = text.printable(f"thread {cost.thread}" if cost.thread else cost.name)
    place = wording.place(cost.file, cost.line)
    if name == "<module>":
        name, place = place, ""
    return Conclusion(*head, name, _took(answer, cost.time_ns), place)
