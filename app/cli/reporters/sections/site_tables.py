"""The functions, calls and scopes with most self time: work and waits apart."""

from collections.abc import Iterator

from framescope.cli.reporters.table_text import milliseconds, place, share, table
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import counted

MAX_WORK, MAX_OTHERS = 15, 6
LEAST_SHARE = 0.0005  # of the frame, for a site to be listed
LEAST_WAIT_SHARE = 0.01  # of the frame, for a function to be listed for its waits
ESTIMATED = "~"


def _row(scope: Report, self_ms: float, frames: int, whole_ms: float) -> list[str]:
    mark, calls = ESTIMATED if scope["estimated"] else "", scope["count"] / frames
    count = f"{calls:,.0f}" if calls >= 99.5 else f"{calls:.2g}" if calls >= 0.01 else "<0.01"
    return [
        mark + milliseconds(self_ms / frames),
        share(self_ms, whole_ms),
        mark + milliseconds(scope["total_ms"] / frames),
        mark + count if scope["counted"] else "?",
        "?" if scope["estimated"] else milliseconds(scope["max_ms"]),
        scope["name"],
        place(scope),
    ]


def full(report: Report) -> Iterator[str]:
    """Reads "steady_scopes", which leave out start-up: its imports would crowd out the rest."""
    scopes = report["steady_scopes"]
    frames = max(1, sum(report["verdicts"].values()))
    whole_ms = sum(report["frame_split_ms"].values()) * frames
    on_cpu = [scope for scope in scopes if scope["kind"] not in ("wait", "gpu", "overlay")]
    work = [(scope["self_ms"] - scope["waited_ms"], scope) for scope in on_cpu]
    waits = [(scope["self_ms"], scope) for scope in scopes if scope["kind"] == "wait"]
    waits += [(s["waited_ms"], s) for s in on_cpu if s["waited_ms"] > LEAST_WAIT_SHARE * whole_ms]
    unit = "ms a frame, hitches included" if report["frames"] else "ms"
    has_estimates = False
    for title, found, most in (
        ("Work", work, MAX_WORK),
        ("Waits", waits, MAX_OTHERS),
    ):
        found.sort(key=lambda pair: -pair[0])
        large = [(ms, scope) for ms, scope in found if scope["total_ms"] >= LEAST_SHARE * whole_ms]
        if top := (large or found)[:most]:
            of = (
                f": the top {len(top)} of {counted(len(found), 'site')}"
                if len(found) > len(top)
                else ""
            )
            yield f"\n{title}, in {unit}{of}"
            rows = [_row(scope, self_ms, frames, whole_ms) for self_ms, scope in top]
            header = ["self", "share", "total", "calls", "longest", "name", "source"]
            yield from table(header, rows, range(5))
            has_estimates |= any(scope["estimated"] for _, scope in top)
    if has_estimates:
        yield f"\n{ESTIMATED} is an estimate from samples: those calls were not timed one by one."
