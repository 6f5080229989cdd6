"""Verdicts, parts of a frame and estimates, in the words that the panes use."""

from framescope.core import text
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import Verdict
from framescope.core.model.sites import Kind, Site

VERDICTS = {
    Verdict.WAITING: "on time",
    Verdict.CPU: "CPU-bound",
    Verdict.GPU: "GPU-bound",
    Verdict.PRESENT: "held up by the display",
    Verdict.GIL: "held up by a thread",
    Verdict.BLOCKED: "blocked",
    Verdict.SLEEP: "overslept",
    Verdict.UNKNOWN: "cause unknown",
}
PARTS = {
    Part.WORK: "Work",
    Part.GC: "Garbage collection",
    Part.GIL: "Waiting for the GIL",
    Part.BLOCKED: "Blocked",
    Part.PRESENT: "Showing the frame",
    Part.IDLE: "Idle",
    Part.OVERLAY: "framescope",
}
ESTIMATE_NOTE = "~ marks an estimate from samples: such calls are too many and too short to time."


def place(file: str, line: int) -> str:
    """Return a line with only its file's name, fit to draw, or "" without a file."""
    return text.printable(text.short_place(file, line)) if file else ""


def brief(time_ns: float) -> str:
    """Return a time to two significant digits, which is all that samples can give."""
    if time_ns >= 1e9:
        return text.duration(time_ns)
    value = time_ns / 1e6
    return f"{value:.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f} ms"


def estimate(time_ns: float, calls: int | None) -> str:
    """Return what follows the name of calls that have no spans: "×1,500, about 3.9 ms"."""
    return (f"×{calls:,}, " if calls else "") + f"about {brief(time_ns)}"


def frames(first: int, last: int) -> str:
    """Return the name of the frames with these numbers."""
    return f"Frame {first}" if first == last else f"Frames {first}–{last}"


def short_name(site: Site) -> str:
    """Return a function's name without its class and module. A scope's name is the user's own."""
    name = text.printable(site.name)
    if site.kind in (Kind.SCOPE, Kind.IMPORT, Kind.GC):
        return name
    *owners, own = name.split(".")
    return owners[-1] if owners and own in ("__init__", "__call__") else own or name
