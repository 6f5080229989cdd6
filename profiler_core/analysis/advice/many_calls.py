"""Rules for lines that make thousands of tiny calls a frame."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.advice.probed import suspects
from framescope.core.analysis.calls.lines import LineTime
from framescope.core.model.findings import Trait
from framescope.core.model.sites import Kind, Site

LEAST_TESTS, MOST_HIT_SHARE = 2000, 0.01
LEAST_TESTERS, LEAST_PARTNERS = 10, 40  # a grid leaves each far fewer partners
MAIN_CALLER_SHARE = 0.8
LEAST_PIXELS = 5000
_RECTANGLE_TESTS = ("Rect.colliderect", "FRect.colliderect")
_TEST = re.compile("collid|collision|overlap|intersect", re.IGNORECASE)
_UPDATE = re.compile(r"\.(update|move|step)$")


def _pairs_advice(file: str, line: int, cost_ns: float, evidence: str, remedy: str) -> Advice:
    code = "grid[x // CELL, y // CELL].append(thing)  # then look in the nine cells around each"
    title = "Every pair is tested for collision"
    return Advice("all-pairs", title, file, line, cost_ns, evidence, remedy, code)


def _rectangle_pairs(case: Case) -> Iterator[Advice]:
    for finding, _, cost_ns in suspects(case, (Trait.ANY,), _RECTANGLE_TESTS):
        tests, testers = finding.calls, finding.runs
        hits = finding.true_results - testers  # each may have met itself
        is_nested = testers >= LEAST_TESTERS and tests >= LEAST_PARTNERS * testers
        if tests >= LEAST_TESTS and is_nested and hits < MOST_HIT_SHARE * tests:
            yield _pairs_advice(
                finding.file,
                finding.line,
                cost_ns,
                f"{tests:,} collision tests a frame, of which {finding.true_results:,} hit: "
                f"{testers:,} things, each against about {round(tests / testers):,} others.",
                "Sort things into a grid and test only neighbours, or let collidelistall() loop.",
            )


def _main_caller(case: Case, function: Site) -> LineTime | None:
    """Return the game's line from which most of a function's samples were called."""
    typical, callers = case.typical, Counter[tuple[str, int]]()
    for stack, count in Counter(typical.samples.stack[typical.is_frames_thread].tolist()).items():
        for caller, callee in itertools.pairwise(typical.stacks.game_lines(stack)):
            if (callee.file, callee.function) == (function.file, function.name):
                callers[caller.file, caller.line] += count
    for place, count in callers.most_common(1):
        return case.lines.get(place) if count >= MAIN_CALLER_SHARE * callers.total() else None
    return None


def all_pairs(case: Case) -> Iterator[Advice]:
    """The results of the game's own test are not seen, so its calls are set against updates."""
    frames = len(case.typical.frames)
    own = [row for row in case.sites if row.site.kind == Kind.CALL and row.is_counted]
    things = max((row.calls for row in own if _UPDATE.search(row.site.name)), default=0) / frames
    covered = set()
    for row in own:
        tests, site = row.calls / frames, row.site
        is_nested = things >= LEAST_TESTERS and tests >= max(LEAST_TESTS, things * things / 4)
        is_test = _TEST.search(site.name.rpartition(".")[-1]) and tests >= LEAST_PARTNERS * things
        if is_nested and is_test and (caller := _main_caller(case, site)):
            covered.add((site.file, site.name))
            yield _pairs_advice(
                caller.file,
                caller.line,
                caller.total_ns,
                f"{tests:,.0f} calls of {site.name} a frame, for {things:,.0f} things that update.",
                "Sort things into a grid, and test only neighbours.",
            )
    for piece in _rectangle_pairs(case):
        line = case.lines.get((piece.file, piece.line))
        if not line or (line.file, line.function) not in covered:
            yield piece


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
