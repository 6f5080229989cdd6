"""The limits of `report`, which let a game's CI hold its frame budget."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from framescope.core.analysis.hitches.detect import MAX_KEPT
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.sections.scopes import scopes
from framescope.core.analysis.sections.subject import Report
from framescope.core.model.capture import Capture
from framescope.core.model.sites import names_for
from framescope.core.model.tables import Table
from framescope.core.text import counted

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
        rows = [*report["scopes"], *(report.get("older_scopes", ()) if figure == "max" else ())]
        named = [each for each in rows if each["name"] in wanted]
        if named and all(each["warning"] for each in named):
            raise ValueError(f"{scope!r} has only GPU times, and {named[0]['warning']}")
        named = [each for each in named if not each["warning"]]
        found = [each[f"{figure}_ms"] for each in named]
        if scope is None:
            found = [(report["on_demand_ms"] or report["frame_ms"])[figure]]
            if figure == "max":  # some may be older than the history
                found += [hitch["ms"] for hitch in report["hitches"]]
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


def with_kept_hitches(report: Report, capture: Capture) -> Report:
    """Return `report` with `older_scopes`, those of the hitches from before the history."""
    oldest = capture.frames[0].number if capture.frames else 0
    older = [
        scope
        for kept in capture.kept
        if kept.frames[-1].number < oldest
        for scope in scopes(kept, kept.frames[-1:])
        if scope["counted"]
    ]
    return report | {"older_scopes": older}


def what_is_missing(capture: Capture) -> str:
    """Return why the capture may lack its worst frames, or "" if it has them all."""
    if capture.lost_frames:
        return f"its stream lost {counted(capture.lost_frames, 'frame')}"
    return "it is cut short" if capture.is_cut_short else ""


def why_unproven(report: Report, capture: Capture, limits: list[Limit]) -> str:
    """Return why the capture cannot show that it keeps to `limits`, or "" if it can."""
    if limits and (missing := what_is_missing(capture)):
        return missing
    has_older = bool(capture.kept) and capture.frames[0].number > 0
    counts_hitches = any(limit.figure == "hitches" for limit in limits)
    if counts_hitches and has_older and report["hitch_count"] >= MAX_KEPT:
        return f"only the worst {MAX_KEPT} hitches are kept from before its history"
    blocks = (block for frame in steady_frames(capture) for block in frame.blocks)
    if any(limit.scope for limit in limits) and (dropped := sum(each.dropped for each in blocks)):
        return f"it dropped {counted(dropped, 'span')}"
    return ""
