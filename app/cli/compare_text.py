"""A comparison as lines for a terminal."""

from collections.abc import Iterator
from typing import Any

from framescope.cli.table_text import place, table
from framescope.core.analysis.compare.compare import FRAME_VERDICTS
from framescope.core.text import counted

MAX_NOISE = 8


def comparison(data: dict[str, Any]) -> Iterator[str]:
    before, after = data["before"], data["after"]
    has_frames = before["frames"] and after["frames"]
    if has_frames:
        names = ("p50", "p95", "p99", "max")
        rows = [
            [title, f"{side['frames']:,}", *(f"{side['frame_ms'][name]:.2f}" for name in names)]
            for title, side in (("before", before), ("after", after))
        ]
        yield from table(["ms", "frames", *names], rows, range(1, 6), indent="")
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
            f"{change['name']} (estimated)" if change["estimated"] else change["name"],
            *(f"{change[key]:,.3f}" for key in ("before_ms", "after_ms")),
            f"{change['ratio'] - 1:+.1%}" if change["ratio"] else "",
            change["verdict"],
            place(change),
        ]
        for change in data["changes"][: len(real) + MAX_NOISE]
    ]
    unit = "ms a frame" if has_frames else "ms"
    header = [unit, "before", "after", "change", "verdict", "source"]
    yield from table(header, rows, range(1, 4), indent="")
