"""A report as lines for a terminal."""

from collections.abc import Iterator, Sequence
from typing import Any

from framescope.core.analysis.compare.compare import FRAME_VERDICTS
from framescope.core.analysis.report import Report
from framescope.core.text import counted, location, printable

MAX_SCOPES, MAX_HITCHES, MAX_CAUSES = 20, 10, 3
MAX_NAME, MAX_NOISE = 60, 8


def place(scope: dict[str, Any]) -> str:
    return location(scope["file"], scope["line"]) if scope["file"] else ""


def table(header: Sequence[str], rows: Sequence[Sequence[str]], numbers: range) -> Iterator[str]:
    """The columns in `numbers` are set to the right."""
    cells = [[printable(cell) for cell in row] for row in (header, *rows)]
    cells = [[c if len(c) <= MAX_NAME else c[: MAX_NAME - 3] + "..." for c in row] for row in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        sides = enumerate(zip(row, widths, strict=True))
        yield "  ".join(c.rjust(w) if n in numbers else c.ljust(w) for n, (c, w) in sides).rstrip()


def _spread(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {figures[name]:.1f}" for name in ("p50", "p95", "p99", "max"))


def _verdicts(report: Report) -> str:
    total = sum(report["verdicts"].values())
    shares = [(name, count / total) for name, count in report["verdicts"].items()]
    return ", ".join(f"{share:.0%} {name}" for name, share in shares if share >= 0.005)


def _worst(report: Report, count: int) -> list[dict[str, Any]]:
    return sorted(report["hitches"], key=lambda hitch: -hitch["ms"])[:count]


def brief(report: Report) -> Iterator[str]:
    """What `run` ends with."""
    hitches = counted(report["hitch_count"], "hitch", "es")
    frames = counted(report["frames"], "frame")
    yield f"{frames}: {_spread(report['frame_ms'])} ms; {_verdicts(report)}; {hitches}"
    for hitch in _worst(report, 3):
        why = "".join(f": {printable(cause['text'])}" for cause in hitch["causes"][:1])
        yield f"  frame {hitch['frame']} took {hitch['ms']:.0f} ms{why}"


def full(report: Report, steady_scopes: list[dict[str, Any]]) -> Iterator[str]:
    """`steady_scopes` leave out start-up, whose imports would crowd out the game's functions."""
    frames = counted(report["frames"], "frame") if report["frames"] else "No frames"
    yield f"{frames}, {counted(report['spans'], 'span')}"
    if not report["spans"]:
        yield "The file has no spans."
    if report["machine"]:
        yield printable(", ".join(report["machine"].values()))
    if report["frames"]:
        yield ""
        for key, title in (("frame", "Frame"), ("cpu", "CPU work"), ("gpu", "GPU")):
            if report[f"{key}_ms"]["max"] is not None:
                yield f"{title:<10}{_spread(report[f'{key}_ms'])} ms"
        yield f"{'Verdict':<10}{_verdicts(report)} (budget {report['budget_ms']:.1f} ms)"
        if report["start_up_ms"] is not None:
            yield f"{'Start-up':<10}{report['start_up_ms']:,.1f} ms (frame 0), left out of the rest"
        yield from _hitches(report)
    if steady_scopes:
        yield from _top_sites(steady_scopes)
    if dropped := report["dropped"]:
        yield "\nLeft out: " + printable(", ".join(f"{n:,} {what}" for what, n in dropped.items()))


def _top_sites(scopes: list[dict[str, Any]]) -> Iterator[str]:
    top = sorted(scopes, key=lambda scope: -scope["self_ms"])[:MAX_SCOPES]
    yield f"\nThe {len(top)} of {counted(len(scopes), 'site')} with most self time, in ms"
    times = ("self", "total", "mean", "p95", "max")
    rows = [
        [
            f"{scope['name']} (muted)" if scope["muted"] else scope["name"],
            scope["kind"],
            f"{scope['count']:,}",
            *(f"{scope[f'{name}_ms']:,.3f}" for name in times),
            place(scope),
        ]
        for scope in top
    ]
    yield from table(["name", "kind", "count", *times, "source"], rows, range(2, 8))


def _hitches(report: Report) -> Iterator[str]:
    count = report["hitch_count"]
    listed = f", the worst {MAX_HITCHES}" if count > MAX_HITCHES else ""
    yield f"\n{counted(count, 'hitch', 'es')}{listed}"
    for hitch in _worst(report, MAX_HITCHES):
        yield f"  frame {hitch['frame']}: {hitch['ms']:.1f} ms, {hitch['verdict']}"
        yield from (f"    {printable(cause['text'])}" for cause in hitch["causes"][:MAX_CAUSES])


def comparison(data: dict[str, Any]) -> Iterator[str]:
    before, after = data["before"], data["after"]
    has_frames = before["frames"] and after["frames"]
    if has_frames:
        names = ("p50", "p95", "p99", "max")
        rows = [
            [title, f"{side['frames']:,}", *(f"{side['frame_ms'][name]:.2f}" for name in names)]
            for title, side in (("before", before), ("after", after))
        ]
        yield from table(["ms", "frames", *names], rows, range(1, 6))
        yield f"\nFrame time: {FRAME_VERDICTS[data['frame_verdict']]}"
    if abs(data["drift"] - 1) > 0.05:
        yield (
            f"The large sites together changed by {data['drift'] - 1:+.0%}: the machine, or "
            "something that they all use. That is taken out of the changes below."
        )
    if data["busy"]:
        yield "The game was often held up, as on a busy machine, so small changes may be missed."
    real = [change for change in data["changes"] if change["significant"]]
    yield f"{counted(len(real), 'site')} changed by more than noise\n"
    rows = [
        [
            change["name"],
            *(f"{change[key]:,.3f}" for key in ("before_ms", "after_ms")),
            f"{change['ratio'] - 1:+.1%}" if change["ratio"] else "",
            change["verdict"],
            place(change),
        ]
        for change in data["changes"][: len(real) + MAX_NOISE]
    ]
    unit = "ms a frame" if has_frames else "ms"
    yield from table([unit, "before", "after", "change", "verdict", "source"], rows, range(1, 4))
