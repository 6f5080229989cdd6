"""The table of rules, and the advice that a capture gets from them."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from framescope.core.analysis.advice import (
    accumulation,
    blits,
    many_calls,
    opengl,
    pacing,
    printing,
    repeated_gl_work,
    repeated_work,
    stalls,
)
from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.model.capture import Capture
from framescope.core.model.silencing import SILENCED, Silence

Rule: TypeAlias = Callable[[Case], Iterable[Advice]]

LEAST_FRAMES = 10  # fewer do not show a habit

# Each with its id. Where costs are equal, an earlier rule's advice comes first.
RULES: tuple[tuple[str, Rule], ...] = (
    ("unconverted-surface", blits.unconverted_surface),
    ("opaque-alpha", blits.opaque_alpha),
    ("load-in-loop", repeated_work.load_in_loop),
    ("repeated-text", repeated_work.repeated_text),
    ("repeated-text", repeated_gl_work.text_laid_out_again),
    ("repeated-transform", repeated_work.repeated_transform),
    ("made-each-frame", repeated_work.surface_made_each_frame),
    ("made-each-frame", repeated_gl_work.gl_object_made_each_frame),
    ("off-screen", blits.off_screen),
    ("all-pairs", many_calls.all_pairs),
    ("mask-rebuilt", repeated_work.mask_rebuilt),
    ("pixel-loop", many_calls.pixel_loop),
    ("many-presents", pacing.many_presents),
    ("growing-work", accumulation.growing_work),
    ("unbatched-draws", opengl.unbatched_draws),
    ("gl-error-checks", opengl.gl_error_checks),
    ("gpu-readback", opengl.gpu_readback),
    ("first-use", stalls.first_use),
    ("garbage-collection", stalls.garbage_collection),
    ("busy-thread", stalls.busy_thread),
    ("limiter", pacing.limiter),
    ("printing", printing.printing),
    ("leak", accumulation.leak),
)


def advise(capture: Capture, typical: Breakdown | None = None) -> list[Advice]:
    """Return the advice that is material and not silenced, the costliest first.

    `typical` is the breakdown of the typical frames, if the caller has it.
    """
    if not can_advise(capture):
        return []
    return ranked(piece for pieces in by_rule(Case(capture, typical)) for piece in pieces)


def can_advise(capture: Capture) -> bool:
    """Return whether advice is wanted, and there are enough frames for it."""
    is_wanted = Silence() not in capture.tables[SILENCED].rows()
    return is_wanted and len(steady_frames(capture)) >= LEAST_FRAMES


def by_rule(case: Case) -> Iterator[list[Advice]]:
    """Yield each rule's advice that is material and not silenced, running one rule at a time."""
    silences = set(case.capture.tables[SILENCED].rows())
    for advice_id, rule in RULES:
        pieces = () if Silence(advice_id) in silences else rule(case)
        yield [
            piece
            for piece in pieces
            if piece.is_material and Silence("", piece.file, piece.line) not in silences
        ]


def ranked(pieces: Iterable[Advice]) -> list[Advice]:
    return sorted(pieces, key=lambda piece: -piece.cost_ns)
