"""A frame in detail: the GPU time of each of its draws.

The column DRAWS_COLUMN marks such a frame as it is closed, and says how many draws it had. Their
times come with its other GPU results, as DRAW records in the attachment ATTACHMENT. The
latest few are also in the capture's KEPT_ATTACHMENT, where they outlive the history.
"""

import contextlib
import struct
from binascii import a2b_base64, b2a_base64
from enum import IntEnum
from typing import NamedTuple

from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Site, Sites

DRAWS_COLUMN, ATTACHMENT = "gpu_detail_draws", "gpu_detail"
KEPT_ATTACHMENT, MAX_KEPT_DETAILS = "gpu_details", 8
DRAW = struct.Struct("=qqqqqii")  # duration_ns, program, target, vertices, instances, site, kind
MAX_DETAILED_DRAWS = 16384  # a GL context and frame

OVERLAP_NOTE = (
    "Draws overlap on a GPU, and timing each one slows it. A draw's time varies with its "
    "neighbours, and means little on a tile-based GPU: trust the large ones, and the sums."
)


class DrawKind(IntEnum):
    """Saved files rely on these values."""

    DRAW = 0
    CLEAR = 1
    DISPATCH = 2
    OTHER = 3  # such as a blit or a display list


class Draw(NamedTuple):
    """One command that the GPU ran. None is for what is unknown, or does not apply."""

    site: Site  # the game's function, and its line that asked for the draw
    kind: DrawKind
    duration_ns: int
    program: int | None  # its GL name
    target: int | None  # the framebuffer's GL name; 0 is the window
    vertices: int | None  # of one instance
    instances: int | None


class GpuDetail(NamedTuple):
    """The draws of one frame, in the order in which they were issued."""

    frame: int
    draws: tuple[Draw, ...]
    untimed: int  # draws that are missing: past the limit, lost, or still to come
    is_pending: bool  # results are still to come
    warning: str  # why the times cannot be trusted, if so


def is_detailed(frame: Frame) -> bool:
    """Return whether each draw of `frame` was timed, which slowed it down."""
    return DRAWS_COLUMN in frame.columns


def detail_of(frame: Frame, sites: Sites) -> GpuDetail | None:
    """Return the detail of `frame`, or None for an ordinary frame."""
    if not is_detailed(frame):
        return None
    draws = _unpack(frame.attachments.get(ATTACHMENT, b""), sites)
    return GpuDetail(
        frame.number,
        draws,
        untimed=max(0, frame.columns[DRAWS_COLUMN] - len(draws)),
        is_pending=bool(frame.gpu_awaited),
        warning=max((block.track.warning for block in frame.blocks), default=""),
    )


def details_of(capture: Capture) -> list[GpuDetail]:
    """Return every detail that `capture` has, oldest first, also of frames that it has lost."""
    found: dict[int, GpuDetail] = {}
    entries = capture.attachments.get(KEPT_ATTACHMENT)
    for entry in entries if isinstance(entries, list) else ():
        with contextlib.suppress(KeyError, TypeError, ValueError):  # a damaged file
            number, draws = int(entry["frame"]), _unpack(a2b_base64(entry["draws"]), capture.sites)
            untimed = int(entry["untimed"])
            if other := found.get(number):  # of another GL context
                draws, untimed = other.draws + draws, other.untimed + untimed
            found[number] = GpuDetail(number, draws, untimed, False, str(entry["warning"]))
    for frame in capture.frames:
        if detail := detail_of(frame, capture.sites):
            found[frame.number] = detail
    return [found[number] for number in sorted(found)]


def kept_entry(frame: int, draws: bytes, untimed: int, warning: str) -> dict[str, object]:
    """Return an item for the capture's KEPT_ATTACHMENT."""
    text = b2a_base64(draws, newline=False).decode()
    return {"frame": frame, "draws": text, "untimed": untimed, "warning": warning}


def _unpack(packed: bytes, sites: Sites) -> tuple[Draw, ...]:
    known = dict(sites.items())
    records = DRAW.iter_unpack(packed[: len(packed) - len(packed) % DRAW.size])
    return tuple(
        [
            Draw(known[site], DrawKind(kind), duration_ns, *[n if n >= 0 else None for n in facts])
            for duration_ns, *facts, site, kind in records
            if site in known and 0 <= kind < len(DrawKind)  # a damaged file may say anything
        ]
    )
