"""Advice on how a game presents its frames and paces them."""

import re
from collections.abc import Iterator

import numpy as np

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.habits import calls_named
from framescope.core.analysis.advice.piece import MATERIAL_NS, Advice
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.steps import steps_of
from framescope.core.model.frames import BUDGET_COLUMN, EXTRA_PRESENTS_COLUMN
from framescope.core.text import duration, short_place

_PRESENT = re.compile("present")
_TICK = re.compile(r"Clock\.tick(_busy_loop)?")
_LIMITER = re.compile(r"Clock\.tick(_busy_loop)?|time\.(sleep|wait|delay)|SDL_Delay|WaitTime")

USUAL_SHARE = 0.8  # of the steps: a fade or a loading bar presents often too, but only for a time
LEAST_UNEVEN_SHARE = 0.15  # of the frames. tick(60) on a 60 Hz display spoils 4 in 100


def many_presents(case: Case) -> Iterator[Advice]:
    rows, frames = calls_named(case, _PRESENT), case.typical.frames
    if not rows:
        return
    # A step is one frame or several, and a frame may have presents that did not end it.
    steps = steps_of(case.capture, frames)
    counts = [
        sum(1 + frame.columns.get(EXTRA_PRESENTS_COLUMN, 0) for frame in step)
        for step in (steps.groups if steps else [[frame] for frame in frames])
    ]
    ticks = sum(row.calls for row in calls_named(case, _TICK))
    turns = len(counts) if steps else min(len(counts), ticks or len(counts))  # a long one is cut up
    if sum(count > 1 for count in counts) < USUAL_SHARE * turns:
        return
    each, top = round(float(np.median(counts))), max(rows, key=lambda row: row.calls)
    presents = sum(1 + frame.columns.get(EXTRA_PRESENTS_COLUMN, 0) for frame in frames)
    if sum(row.calls for row in rows) < 0.9 * presents:  # the game ends its frames by hand
        return
    step_ns = sum(row.total_ns for row in rows) / presents * each
    others = [short_place(row.site.file, row.site.line) for row in rows if row is not top]
    also = f" It is also presented at {' and '.join(others[:2])}." if others else ""
    yield Advice(
        "many-presents",
        "The display is updated several times a step",
        top.site.file,
        top.site.line,
        top.total_ns / len(frames),
        f"The window is presented {each:,} times in each turn of the loop, "
        f"which takes {duration(step_ns)}.{also}",
        "Draw everything first, and present once, at the end of the loop.",
        "pygame.display.flip()  # or display.update(all_dirty_rects)\nclock.tick(60)",
        harms_otherwise=step_ns * (1 - 1 / each) >= MATERIAL_NS,  # its frames may each be tiny
    )


def limiter(case: Case) -> Iterator[Advice]:
    typical, refresh_ns = case.typical, case.capture.refresh_ns
    rows = calls_named(case, _LIMITER) if refresh_ns else []
    if not rows or abs(rows[0].calls / len(typical.frames) - 1) > 0.1:
        return
    intervals_ns = typical.duration_ns
    frame_ns, limited_ns = float(intervals_ns.mean()), rows[0].total_ns / len(typical.frames)
    refreshes = frame_ns / refresh_ns
    uneven_share = abs(refreshes - round(refreshes))
    wanted_ns = typical.frames[-1].columns.get(BUDGET_COLUMN, refresh_ns)
    display = f"{1e9 / refresh_ns:.0f} Hz display"
    if typical.mean_ns(Part.WORK, Part.GC, Part.OVERLAY) > 0.7 * wanted_ns:
        return  # the game is too slow for any limiter
    if limited_ns < frame_ns / 5:
        return
    # On a fast display, one refresh more or less is too short to see.
    if 1 < refreshes < 2 and uneven_share >= LEAST_UNEVEN_SHARE:
        if float(np.median(abs(intervals_ns - frame_ns))) > 0.05 * frame_ns:
            return  # no steady pace, so the limiter does not set it
        title = "The frame limit does not fit the display"
        evidence = (
            f"{rows[0].site.name} holds the game to {1e9 / frame_ns:.0f} FPS on a {display}, so "
            f"{refreshes - 1:.0%} of frames stay on screen twice as long as the others."
        )
    elif frame_ns > 1.5 * wanted_ns and _waits_twice(case, uneven_share, limited_ns, wanted_ns):
        title = "Both a limiter and vsync wait"
        evidence = (
            f"A frame waits {duration(limited_ns)} in {rows[0].site.name}, misses a refresh and "
            f"waits for the next, so a {display} gets {1e9 / frame_ns:.0f} FPS."
        )
    else:
        return
    yield Advice(
        "limiter",
        title,
        rows[0].site.file,
        rows[0].site.line,
        0,
        evidence,
        "Let vsync alone set the pace, and scale movement by the time that each frame took.",
        "pygame.display.set_mode(size, pygame.SCALED, vsync=1)\ndt = clock.tick() / 1000",
        harms_otherwise=True,
    )


def _waits_twice(case: Case, uneven_share: float, limited_ns: float, wanted_ns: int) -> bool:
    """A limiter that sleeps for over a refresh and a half means to skip refreshes."""
    is_locked = uneven_share < 0.02 and case.typical.mean_ns(Part.PRESENT) > wanted_ns / 4
    return is_locked and limited_ns < 1.25 * wanted_ns
