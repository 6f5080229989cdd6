"""The lines of the game whose time changed, followed through an edit that moved them.

Line numbers of two versions match only by inference. So a line counts as changed only if its
function has changed in the same direction.
"""

import math
from collections import defaultdict
from operator import attrgetter
from typing import NamedTuple, TypeAlias

from framescope.core.analysis.calls.lines import LineTime, game_lines
from framescope.core.analysis.compare.series import LEAST_CHANGE
from framescope.core.analysis.compare.significance import Judge
from framescope.core.analysis.compare.site_keys import Key, KeyOf, game_functions
from framescope.core.analysis.hitches.steady import steady_frames, typical_of
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.steps import steps_of
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Kind, Site

LEAST_SHARE = 0.01  # of all lines' time
MARGINS, MARGINS_WHEN_BUSY = 1.5, 3  # each of two standard errors. Held up, samples come in clumps
LEAST_UNTRACED_FACTOR = 1.25  # for a function that has no spans to judge it by


class LineChange(NamedTuple):
    before: LineTime | None
    after: LineTime | None
    verdict: str  # slower, faster, new or gone

    @property
    def line(self) -> LineTime:
        """The line as it is now, or as it was if it is gone."""
        found = self.after or self.before
        assert found
        return found

    @property
    def times_ns(self) -> tuple[float, float]:
        return self.before.own_ns if self.before else 0, self.after.own_ns if self.after else 0


class _Line(NamedTuple):
    time: LineTime
    offset: int  # from the first line of its function
    text: str  # its source, if the capture has that


_Pair: TypeAlias = tuple[_Line | None, _Line | None]


def _lines_of(capture: Capture, key: KeyOf) -> dict[Key, list[_Line]]:
    """Return each function's lines in order, with their time in a turn of the loop."""
    frames = steady_frames(capture)
    presents = steps.presents if (steps := steps_of(capture, frames)) else 1
    first_lines = {(site.name, site.file): site.line for site in game_functions(capture)}
    sources = {file: text.split("\n") for file, text in capture.sources.items()}
    places: dict[tuple[str, int, str], LineTime] = {}
    for line in game_lines(Breakdown(capture, typical_of(capture, frames))):
        own_ns, margin_ns = line.own_ns * presents, line.margin_ns * presents
        if other := places.get(place := (line.file, line.line, line.function)):  # another thread's
            own_ns, margin_ns = own_ns + other.own_ns, math.hypot(margin_ns, other.margin_ns)
        places[place] = (other or line)._replace(own_ns=own_ns, margin_ns=margin_ns)
    found = defaultdict(list)
    for (file, number, function), line in sorted(places.items()):
        text = "".join(sources.get(file, [])[number - 1 : number]).strip()
        offset = number - first_lines.get((function, file), 0)
        found[key(Site(function, Kind.CALL, file))].append(_Line(line, offset, text))
    return found


def _paired(old: list[_Line], new: list[_Line], least_ns: float) -> list[_Pair]:
    """Match one function's lines: by what they say, then the large ones, then by place."""
    old, new, pairs = list(old), list(new), list[tuple[_Line, _Line]]()

    def match(one: _Line, other: _Line) -> None:
        pairs.append((one, other))
        old.remove(one)
        new.remove(other)

    def match_by_place(least_ns: float) -> None:
        for one in [line for line in old if line.time.own_ns >= least_ns]:
            # A line moves as far as the nearest matched line above it did.
            above = [(a.offset, b.offset - a.offset) for a, b in pairs if a.offset < one.offset]
            _, shift = max(above, default=(0, 0))
            for other in [line for line in new if line.offset == one.offset + shift][:1]:
                if other.time.own_ns >= least_ns:
                    match(one, other)

    for mark in (attrgetter("text"), attrgetter("time.call")):
        for value in sorted(set(map(mark, old)) - {""}):
            ones, others = ([line for line in side if mark(line) == value] for side in (old, new))
            if len(ones) == len(others):
                for one, other in zip(ones, others, strict=True):
                    match(one, other)
    ones, others = ([line for line in side if line.time.own_ns >= least_ns] for side in (old, new))
    if len(ones) == len(others):
        for one, other in zip(ones, others, strict=True):
            # Two calls of different things are not one line, unless they stand in one place.
            if not (one.time.call and other.time.call) or one.offset == other.offset:
                match(one, other)
    match_by_place(least_ns)
    match_by_place(0)
    return [*pairs, *((line, None) for line in old), *((None, line) for line in new)]


def _verdict(pair: _Pair, drift: float, least_ns: float, margins: float) -> str:
    """Return what happened to a line, or "" if that is within the error of sampling."""
    old_ns, new_ns = (line.time.own_ns if line else 0 for line in pair)
    margin_ns = math.hypot(*(line.time.margin_ns for line in pair if line))
    change_ns = new_ns - old_ns * drift
    if abs(change_ns) < max(least_ns, margins * margin_ns, LEAST_CHANGE * old_ns):
        return ""
    if change_ns * (new_ns - old_ns) <= 0:
        return ""
    return (
        "new" if not old_ns else "gone" if not new_ns else "slower" if change_ns > 0 else "faster"
    )


def line_changes(
    before: Capture, after: Capture, key: KeyOf, verdicts: dict[Key, str], judge: Judge
) -> list[LineChange]:
    """Return the lines that changed, largest first. `verdicts` are those on the sites."""
    old, new = _lines_of(before, key), _lines_of(after, key)
    if not (old and new):  # without samples on one side, every line would be new or gone
        return []
    least_ns = LEAST_SHARE * max(
        sum(line.time.own_ns for lines in side.values() for line in lines) for side in (old, new)
    )
    drift = 1 if judge.is_beyond_drift else judge.drift
    margins = MARGINS_WHEN_BUSY if judge.disturbance else MARGINS
    found = []
    for function in old.keys() | new.keys():
        ones, others = old.get(function, []), new.get(function, [])
        old_ns, new_ns = (sum(line.time.own_ns for line in side) for side in (ones, others))
        ratio = (new_ns + 1) / (old_ns * drift + 1)
        is_far = max(ratio, 1 / ratio) > LEAST_UNTRACED_FACTOR
        whole = verdicts.get(function, ("slower" if ratio > 1 else "faster") if is_far else "noise")
        for one, other in _paired(ones, others, least_ns) if whole != "noise" else ():
            if verdict := _verdict((one, other), drift, least_ns, margins):
                times = (line.time if line else None for line in (one, other))
                found.append(
                    (whole in ("slower", "new"), LineChange(next(times), next(times), verdict))
                )
    agreeing = [each for is_up, each in found if is_up == (each.verdict in ("slower", "new"))]
    return sorted(agreeing, key=lambda each: (min(each.times_ns) - max(each.times_ns), each.line))
