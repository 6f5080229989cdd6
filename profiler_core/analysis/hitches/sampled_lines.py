"""Where in the game's code one frame's samples were."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from framescope.core.analysis.samples.stacks import GameLine, Level, stacks_of
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.samples import samples_of
from framescope.core.model.sites import Kind, Site

MAJORITY = 0.7  # of the samples' weight, for a function to be named
FIRST_STACK_NS = 6_000_000  # what a frame's first Stack stands for: it waited 5 ms for the GIL

GamePath: TypeAlias = tuple[GameLine, ...]  # outermost first


class GameSample(NamedTuple):
    time_ns: int
    weight_ns: int
    path: GamePath


def game_samples(capture: Capture, frame: Frame, track: int) -> list[GameSample]:
    """Return one thread's samples in `frame`."""
    stacks = stacks_of(capture)
    found = [
        GameSample(sample.time_ns, sample.weight_us * 1000, stacks.game_lines(sample.stack))
        for sample in samples_of(frame)
        if sample.track == track
    ]
    return found if found or track != frame.track else _from_stacks(capture, frame)


def _from_stacks(capture: Capture, frame: Frame) -> list[GameSample]:
    """Return the samples of a file from release 0.1, which has them only for late frames."""
    found: list[GameSample] = []
    for time_ns, numbers in frame.stacks:
        sites = (capture.sites[number] for number in reversed(numbers))
        levels = (Level(s.name, s.file, 0, s.line, True) for s in sites if s.kind == Kind.CALL)
        path = tuple(GameLine(*level.place, level.function) for level in levels)
        weight_ns = time_ns - found[-1].time_ns if found else FIRST_STACK_NS
        found.append(GameSample(time_ns, weight_ns, path))
    return found


def shared_path(weights_ns: Mapping[GamePath, float], inside: Site | None) -> GamePath:
    """Return the calls down to the innermost function that most weight shares, each at its
    heaviest line.

    A negative weight stands for what is usual. Stacks that lack the function `inside` are left
    out: they were read just outside its span.
    """
    if inside:
        weights_ns = {
            path: weight_ns
            for path, weight_ns in weights_ns.items()
            if any((step.file, step.function) == (inside.file, inside.name) for step in path)
        }
    enough_ns = MAJORITY * sum(weights_ns.values())
    if enough_ns <= 0:
        return ()
    by_line: defaultdict[tuple[str, str], defaultdict[int, float]]
    by_line = defaultdict(lambda: defaultdict(float))
    for path, weight_ns in weights_ns.items():
        for (file, function), line in _innermost_lines(path).items():
            by_line[file, function][line] += weight_ns
    shared = {key for key, lines in by_line.items() if sum(lines.values()) >= enough_ns}
    heaviest = max(
        weights_ns,
        key=lambda path: (len(shared.intersection(_innermost_lines(path))), weights_ns[path]),
    )
    return tuple(
        GameLine(file, _heaviest(by_line[file, function]), function)
        for file, function in _innermost_lines(heaviest)
        if (file, function) in shared
    )


def _innermost_lines(path: GamePath) -> dict[tuple[str, str], int]:
    """Return each function's line. One that recurses is at the line of its innermost call."""
    return {(step.file, step.function): step.line for step in path}


def _heaviest(lines: Mapping[int, float]) -> int:
    return max(lines, key=lines.__getitem__)
