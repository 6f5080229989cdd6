"""Rules for lines that make thousands of tiny calls a frame."""

from collections.abc import Iterator

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.advice.probed import suspects
from framescope.core.model.findings import Trait

LEAST_TESTS, MOST_HIT_SHARE = 2000, 0.01
LEAST_TESTERS, LEAST_PARTNERS = 10, 40  # a grid leaves each far fewer partners
LEAST_PIXELS = 5000


def all_pairs(case: Case) -> Iterator[Advice]:
    for finding, _, cost_ns in suspects(
        case, (Trait.ANY,), ("Rect.colliderect", "FRect.colliderect")
    ):
        tests, testers = finding.calls, finding.runs
        hits = finding.true_results - testers  # each may have met itself
        is_nested = testers >= LEAST_TESTERS and tests >= LEAST_PARTNERS * testers
        if tests >= LEAST_TESTS and is_nested and hits < MOST_HIT_SHARE * tests:
            yield Advice(
                "all-pairs",
                "Every pair is tested for collision",
                finding.file,
                finding.line,
                cost_ns,
                f"{tests:,} collision tests a frame, of which {finding.true_results:,} hit: "
                f"{testers:,} things, each against about {round(tests / testers):,} others.",
                "Sort things into a grid and test only neighbours, or let collidelistall() loop.",
                "grid[rect.x // CELL, rect.y // CELL].append(thing)\n"
                "hits = rect.collidelistall(nearby_rects)",
            )


def pixel_loop(case: Case) -> Iterator[Advice]:
    for finding, _, cost_ns in suspects(case, (Trait.ANY,), ("Surface.set_at", "Surface.get_at")):
        if finding.calls > LEAST_PIXELS:
            yield Advice(
                "pixel-loop",
                "Python loops over pixels",
                finding.file,
                finding.line,
                cost_ns,
                f"{finding.calls:,} calls of {finding.call} a frame.",
                "Work on all the pixels at once, with numpy and pygame.surfarray.",
                "pixels = pygame.surfarray.array3d(surface)\n"
                "pygame.surfarray.blit_array(surface, pixels // 2)",
            )
