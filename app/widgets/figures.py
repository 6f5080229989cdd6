"""The figures of the header and the HUD, each as a function from a trail to its text and colour."""

from collections.abc import Callable
from typing import TypeAlias

from framescope.core import text
from framescope.core.analysis.answer.answer import Answer
from framescope.core.analysis.pace.parts import Part
from framescope.layout.trail import Trail
from framescope.widgets import theme
from framescope.widgets.moving import Reading

Time: TypeAlias = Callable[[Trail], float | None]  # in nanoseconds, or None if it is unknown

_WORK, _GC = int(Part.WORK), int(Part.GC)  # an enum's member is slow to look up


def frame_ns(trail: Trail) -> float:
    return trail.frame_ns


def running_ns(trail: Trail) -> float:
    return trail.parts_ns[_WORK] + trail.parts_ns[_GC]


def gpu_ns(trail: Trail) -> float | None:
    return trail.gpu_ns


def part_ns(part: Part) -> Time:
    return lambda trail: trail.parts_ns[part]


def frame_rate(budget_ns: int) -> Reading:
    def read(trail: Trail) -> tuple[str, int]:
        mean_ns = trail.frame_ns
        colour = theme.budget_colour(mean_ns, budget_ns, theme.TEXT)
        return f"{1e9 / mean_ns if mean_ns else 0:.0f} FPS", colour

    return read


def felt_pace(answer: Answer) -> tuple[str, int] | None:
    """Return words and a colour for the pace that the player feels, if that is no frame rate."""
    if answer.on_demand_ns is not None:
        return "On demand", theme.TEXT
    if answer.is_start_up:
        return "Start-up", theme.TEXT
    if not (steps := answer.steps):
        return None
    step_ns = steps.typical_ns
    colour = theme.budget_colour(step_ns, steps.budget_ns, theme.TEXT)
    return f"{1e9 / max(1, step_ns):.0f} steps/s", colour


def milliseconds(time: Time, colour: int, unit: str = "", budget_ns: int = 0) -> Reading:
    """With `budget_ns`, the figure has `colour` only while it is within that."""

    def read(trail: Trail) -> tuple[str, int]:
        if (time_ns := time(trail)) is None:
            return "?", colour
        shade = theme.budget_colour(time_ns, budget_ns, colour) if budget_ns else colour
        return text.milliseconds(time_ns) + unit, shade

    return read
