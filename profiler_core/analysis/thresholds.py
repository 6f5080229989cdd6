"""The limits of `report`, which let a game's CI hold its frame budget."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from framescope.core.analysis.sections.subject import Report
from framescope.core.model.sites import names_for
from framescope.core.model.tables import Table

FRAME_FIGURES = ("p50", "p95", "p99", "max", "mean")
SCOPE_FIGURES = ("p95", "max", "mean", "total")


class Limit(NamedTuple):
    figure: str  # one of those above, or "hitches"
    most: float
    scope: str | None = None

    @classmethod
    def of_scope(cls, text: str) -> "Limit":
        """Parse NAME:MS, which limits the longest span of that name, or NAME:FIGURE:MS."""
        name, _, most = text.replace("=", ":").rpartition(":")
        name = text[: len(name)]
        shorter, _, figure = name.rpartition(":")
        if not name or not 0 <= float(most) < math.inf:
            raise ValueError(text)
        has_figure = bool(shorter) and figure in SCOPE_FIGURES
        return cls(figure, float(most), shorter) if has_figure else cls("max", float(most), name)


def breaches(report: Report, limits: list[Limit], names: Table | None = None) -> Iterator[str]:
    """Yield a sentence for each broken limit. `names` is the capture's FUNCTION_NAMES.

    Raises ValueError for a limit on what the capture lacks: passing would hide a mistake.
    """
    for figure, most, scope in limits:
        if scope is None and not report["frames"]:
            raise ValueError("the capture has no frames to hold a limit against")
        if figure == "hitches":
            if report["hitch_count"] > most:
                yield f"the count of hitches is {report['hitch_count']}, over the limit of {most:g}"
            continue
        wanted = names_for(scope or "", names or Table())
        named = [each for each in report["scopes"] if each["name"] in wanted]
        if named and all(each["warning"] for each in named):
            raise ValueError(f"{scope!r} has only GPU times, and {named[0]['warning']}")
        named = [each for each in named if not each["warning"]]
        found = [each[f"{figure}_ms"] for each in named]
        if scope is None:
            found = [report["frame_ms"][figure]]
        elif not found:
            hint = f" (FIGURE is one of {', '.join(SCOPE_FIGURES)})" if ":" in scope else ""
            raise ValueError(f"the capture has no scope or function named {scope!r}{hint}")
        elif figure != "total" and not all(each["counted"] for each in named):
            raise ValueError(f"the calls of {scope!r} were not counted, so only its total is known")
        elif figure == "total":  # a gpu_scope has a span on both sides, which must not be added
            on_gpu = sum(each["total_ms"] for each in named if each["kind"] == "gpu")
            found = [on_gpu, sum(found) - on_gpu]
        if (value := max(found)) > most:
            what = "frame time" if scope is None else repr(scope)
            yield f"the {figure} of {what} is {value:.3f} ms, over the limit of {most:g} ms"
