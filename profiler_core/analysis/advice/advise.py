"""The table of rules, and the advice that a capture gets from them."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from framescope.core.analysis.advice import blits, many_calls, repeated_work
from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.breakdown import Breakdown
from framescope.core.analysis.steady import steady_frames
from framescope.core.model.capture import Capture
from framescope.core.model.silencing import SILENCED, Silence

Rule: TypeAlias = Callable[[Case], Iterable[Advice]]

LEAST_FRAMES = 10  # fewer do not show a habit

# By id. Where costs are equal, an earlier rule's advice comes first.
RULES: dict[str, Rule] = {
    "unconverted-surface": blits.unconverted_surface,
    "opaque-alpha": blits.opaque_alpha,
    "load-in-loop": repeated_work.load_in_loop,
    "repeated-text": repeated_work.repeated_text,
    "repeated-transform": repeated_work.repeated_transform,
    "made-each-frame": repeated_work.surface_made_each_frame,
    "off-screen": blits.off_screen,
    "all-pairs": many_calls.all_pairs,
    "mask-rebuilt": repeated_work.mask_rebuilt,
    "pixel-loop": many_calls.pixel_loop,
}


def advise(capture: Capture, typical: Breakdown | None = None) -> list[Advice]:
    """Return the advice that is material and not silenced, the costliest first.

    `typical` is the breakdown of the typical frames, if the caller has it.
    """
    silences = set(capture.tables[SILENCED].rows())
    if Silence() in silences or len(steady_frames(capture)) < LEAST_FRAMES:
        return []
    case = Case(capture, typical)
    found = [
        piece
        for advice_id, rule in RULES.items()
        if Silence(advice_id) not in silences
        for piece in rule(case)
        if piece.is_material and Silence("", piece.file, piece.line) not in silences
    ]
    return sorted(found, key=lambda piece: -piece.cost_ns)
