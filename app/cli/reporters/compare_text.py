"""A comparison as lines for a terminal."""

from collections.abc import Iterator

from framescope.cli.reporters.table_text import place, table
from framescope.core.analysis.compare.compare import ASPECTS, FRAME_VERDICTS
from framescope.core.analysis.compare.significance import LEFT_OVER
from framescope.core.analysis.sections.subject import Report
from framescope.core.text import counted, printable

MAX_NOISE, MAX_LINES = 8, 12


def _frames(data: Report) -> Iterator[str]:
    names, rows = ("p50", "p95", "p99", "max"), []
    for title in ("before", "after"):
        side = data[title]
        low_fps, jitter_ms = side["low_1_percent_fps"], side["jitter_ms"]
        if side["on_demand_ms"]:  # those two are of its gaps
            low_fps = jitter_ms = None
        times_ms = side["on_demand_ms"] or side["frame_ms"]
        rows.append(
            [
                *(title, f"{side['frames']:,}"),
                *(f"{times_ms[name]:.2f}" for name in names),
                "" if jitter_ms is None else f"{jitter_ms:.2f}",
                "" if low_fps is None else f"{low_fps:,.1f} FPS",
            ]
        )
    yield from table(["ms", "frames", *names, "jitter", "1% low"], rows, range(1, 8), indent="")
    for title in ("before", "after"):
        if (presents := data[title]["presents_per_step"]) > 1:
            yield f"The run {title} presents {presents} times a step. Below, that is one frame."
    if data["before"]["on_demand_ms"] or data["after"]["on_demand_ms"]:
        yield "Frames that were drawn on demand count without the gaps before them."
    yield f"\nFrame time: {FRAME_VERDICTS[data['frame_verdict']]}"
    for name in ASPECTS:
        yield f"  {name.capitalize():<9}{data[name]['verdict']:<8}{data[name]['text']}"
    if data["before"]["memory"]["size_mb"] or data["after"]["memory"]["size_mb"]:
        yield printable(f"Memory: {data['memory']['text']}")


def _advice(data: Report) -> Iterator[str]:
    for state, title in (("gone", "Advice that is gone"), ("new", "New advice")):
        if pieces := data["advice"][state]:
            yield f"\n{title}"
            for piece in pieces:
                where = f", at {place(piece)}" if piece["file"] else ""
                cost = f" ({piece['ms']:.2f} ms a frame)" if piece["ms"] >= 0.005 else ""
                yield printable(f"  {piece['id']}{where}: {piece['title']}{cost}")


def _figures(change: Report) -> list[str]:
    """Return the two times, and the change between those very figures."""
    before_ms, after_ms = change["before_ms"], change["after_ms"]
    share = f"{after_ms / before_ms - 1:+.1%}" if before_ms and after_ms else ""
    return [f"{before_ms:,.3f}", f"{after_ms:,.3f}", share, change["verdict"]]


def _lines(data: Report) -> Iterator[str]:
    rows = [
        [place(line), *_figures(line), ", in ".join(filter(None, (line["call"], line["function"])))]
        for line in data["lines"][:MAX_LINES]
    ]
    if rows:
        yield f"\n{counted(len(data['lines']), 'line')} changed"
        yield from table(
            ["line", "before", "after", "change", "verdict", "what"], rows, range(1, 4)
        )


def _sites(changes: list[Report], title: str) -> Iterator[str]:
    shown = changes[: sum(change["significant"] for change in changes) + MAX_NOISE]
    rows = [
        [
            f"{change['name']} (estimated)" if change["estimated"] else change["name"],
            *_figures(change),
            place(change),
            change["why"],
        ]
        for change in shown
    ]
    if rows:
        yield ""
        header = [title, "before", "after", "change", "verdict", "source", "why"]
        yield from table(header, rows, range(1, 4), indent="")


def comparison(data: Report) -> Iterator[str]:
    has_frames = data["before"]["frames"] and data["after"]["frames"]
    if has_frames:
        yield from _frames(data)
    yield from _advice(data)
    yield from _lines(data)
    real = [change for change in data["changes"] if change["significant"]]
    yield f"\n{counted(len(real), 'site')} changed by more than noise"
    if abs(data["drift"] - 1) > 0.05 and data["drift_taken_out"]:
        yield (
            f"The large sites together changed by {data['drift'] - 1:+.0%}: the machine, or "
            "something that they all use. The verdicts allow for that."
        )
    if data["busy"]:
        yield "The game was often held up, as on a busy machine, so small changes may be missed."
    unit = "ms a frame" if has_frames else "ms"
    changes = [each for each in data["changes"] if each["why"] != LEFT_OVER]
    yield from _sites([each for each in changes if each["kind"] != "gpu"], unit)
    yield from _sites([each for each in changes if each["kind"] == "gpu"], f"GPU, {unit}")
