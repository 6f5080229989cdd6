"""The hitches, by their common causes, and the stalls just after start-up."""

from collections.abc import Iterator

from framescope.core.analysis.sections.subject import Report
from framescope.core.text import counted, printable

MAX_GROUPS, MAX_BRIEF_GROUPS, MAX_CAUSES = 10, 3, 3


def _worst_of_each(report: Report) -> Iterator[tuple[Report, Report]]:
    """Yield each group, the costliest first, with its longest hitch."""
    hitches = {hitch["frame"]: hitch for hitch in report["hitches"]}
    for group in report["hitch_groups"]:
        yield group, max((hitches[frame] for frame in group["frames"]), key=lambda h: h["ms"])


def _causes(hitch: Report) -> Iterator[str]:
    for cause in hitch["causes"][:MAX_CAUSES]:
        yield f"    {printable(cause['text'])}"
        calls = [step["function"] for step in cause["path"] if step["function"] != "<module>"]
        if cause is hitch["causes"][0] and len(calls) > 1:
            yield f"      through {printable(' > '.join(calls))}"


def full(report: Report) -> Iterator[str]:
    if not report["frames"]:
        return
    groups = list(_worst_of_each(report))
    listed = f", of which the {MAX_GROUPS} costliest causes" if len(groups) > MAX_GROUPS else ""
    yield f"\n{counted(report['hitch_count'], 'hitch', 'es')}{listed}"
    for group, worst in groups[:MAX_GROUPS]:
        head = (
            f"{printable(group['name'])} x{group['count']}, at worst " if group["count"] > 1 else ""
        )
        yield f"  {head}frame {worst['frame']}: {worst['ms']:.1f} ms, {worst['verdict']}"
        yield from _causes(worst)
    if unexplained := [hitch for hitch in report["hitches"] if not hitch["causes"]]:
        yield f"  {len(unexplained)} with no one cause, such as frame {unexplained[0]['frame']}"
    for stall in report["start_up_stalls"]:
        yield f"  frame {stall['frame']}, a stall just after start-up: {stall['ms']:.1f} ms"
        yield from _causes(stall)


def _took(hitch: Report) -> str:
    why = "".join(f": {printable(cause['text'])}" for cause in hitch["causes"][:1])
    return f"frame {hitch['frame']} took {hitch['ms']:.0f} ms{why}"


def brief(report: Report) -> Iterator[str]:
    for group, worst in list(_worst_of_each(report))[:MAX_BRIEF_GROUPS]:
        alike = f"; {group['count'] - 1} more like it" if group["count"] > 1 else ""
        yield f"  {_took(worst)}{alike}"
    if stalls := report["start_up_stalls"]:
        yield f"  just after start-up, {_took(max(stalls, key=lambda stall: stall['ms']))}"
