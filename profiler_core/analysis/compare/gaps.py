"""Cuts the gaps out of frames that were drawn on demand.

A gap says how long the user took, and so does all that the program's loop did meanwhile.
"""

from collections.abc import Sequence

import numpy as np

from framescope.core.analysis.pace.parts import Part, Stretches, pauses_in
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.stepwise import finish


def without_gaps(capture: Capture, frames: Sequence[Frame]) -> list[Frame]:
    """Return `frames`, with each that was drawn on demand cut down to one or two pieces."""
    return [
        piece
        for frame in frames
        for piece in (_pieces(capture, frame) if frame.is_on_demand else [frame])
    ]


def _pieces(capture: Capture, frame: Frame) -> list[Frame]:
    """Return its longest run between two sleeps, and the last one, which has all its spans."""
    if any(block.dropped for block in frame.blocks):  # its sleeps may be among them
        return [_piece(frame, frame.end_ns - frame.needed_ns, frame.end_ns, 0, 0)]
    stretches = Stretches([frame], finish(pauses_in([frame], [frame.track], capture.sites)))
    part, length_ns = stretches.part, stretches.length_ns
    is_awake = part != Part.IDLE
    run = (~is_awake).cumsum()
    is_work = is_awake & (part != Part.PRESENT) & (part != Part.OVERLAY)
    longest = run[is_work][np.bincount(run, length_ns * is_work)[run[is_work]].argmax()]
    pieces = []
    for number in sorted({longest, run[-1]}):
        own = is_awake & (run == number)
        start_ns = int(stretches.edges_ns[own][0])
        totals_ns = np.bincount(part[own], length_ns[own], len(Part)).astype(int).tolist()
        paused_ns = totals_ns[Part.PRESENT], totals_ns[Part.OVERLAY]
        pieces.append(_piece(frame, start_ns, start_ns + sum(totals_ns), *paused_ns))
    return [*(piece._replace(blocks=()) for piece in pieces[:-1]), pieces[-1]]


def _piece(frame: Frame, start_ns: int, end_ns: int, wait_ns: int, overlay_ns: int) -> Frame:
    """Return a part of `frame`, of whose work the same share was off the CPU."""
    piece = frame._replace(start_ns=start_ns, end_ns=end_ns, wait_ns=wait_ns, overlay_ns=overlay_ns)
    blocked_ns = piece.work_ns * frame.blocked_ns // max(1, frame.work_ns)
    return piece._replace(cpu_ns=piece.duration_ns - wait_ns - blocked_ns)
