"""The probe of pygame's calls: one frame to count them, and two to look at some."""

import os
import sys
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from framescope.core import extension
from framescope.core.model.findings import Finding, Trait
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.probing.costly_lines import Place
from framescope.core.tracing.probing.schedule import Schedule
from framescope.hosts.sdl.probes.call_judge import CallJudge, Watched
from framescope.hosts.sdl.probes.origins import Origin, Origins, path_of
from framescope.hosts.sdl.probes.pictures import Pictures
from framescope.hosts.sdl.probes.sightings import Observer, Sighting
from framescope.hosts.sdl.probes.targets import Job, Target, present_targets
from framescope.stage.stage import Stage

PICKS = 64  # calls that are looked at in a frame, over all lines
PASSING_NS = 15  # about what a spy adds to a call that it only counts
MAX_ORIGINS = 8192  # noted in a row. Each probe grants a few more
ORIGINS_A_PROBE = 256
HABIT_PRICE = 512  # are used up by each frame in a row that loads a file yet again

Cell: TypeAlias = tuple[int, int]  # the numbers of a line and of a spy


class _Count(NamedTuple):
    line: int
    spy: int
    calls: int
    true_results: int
    runs: int
    stride: int


class PygameProbe:
    def __init__(self, state: RecordingState, pygame: Any) -> None:
        self.spent_ns = 0
        self._state, self._surface_type = state, pygame.Surface
        self._site = state.sites.intern("probing for advice", Kind.OVERLAY)
        self._boundary = Boundary("probing for advice")
        folder = os.path.join(os.path.dirname(pygame.__file__), "")
        self._spies = spies = extension.native.Spies(self._observe, self._note_origin, folder)
        spies.origins_left = MAX_ORIGINS
        self._origins, self._pictures = Origins(), Pictures(pygame)
        self._observer = Observer(pygame, self._pictures, self._origins, spies.was_written)
        self._judge = CallJudge(self._pictures, self._origins, spies.was_written)
        self._sightings: defaultdict[Cell, list[Sighting]] = defaultdict(list)
        self._habit_frame = 0
        self._targets: dict[int, Target] = {}
        for target, function in present_targets():
            number = spies.add(
                function,
                writes=target.writes,
                loads=target.job == Job.LOAD_IMAGE,
                derives=target.keeps_origin or target.job == Job.MAKE_SURFACE,
                is_batch=target.job == Job.BLIT_MANY,
            )
            if number is not None:
                self._targets[number] = target

    def stop(self) -> None:
        self._spies.close()

    def _book(self, start_ns: int) -> None:
        self._state.recorder.record(self._site, start_ns)
        self.spent_ns += self._state.now_ns() - start_ns
        if self._boundary.failed:
            self.stop()

    def _calling_line(self) -> Origin | None:
        caller = self._state.game_code.find(sys._getframe())
        return Origin(caller.f_code.co_filename, caller.f_lineno) if caller else None

    def _count_load(self, path: str) -> None:
        self._origins.count_load(path)
        if self._origins.is_habit(path):
            last, self._habit_frame = self._habit_frame, self._state.frame_number
            self._spies.origins_left -= HABIT_PRICE if self._habit_frame == last + 1 else 0

    def _note_origin(self, spy: int, source: Any, picture: Any) -> None:
        start_ns = self._state.now_ns()
        with self._boundary:
            job, origins = self._targets[spy].job, self._origins
            if job == Job.LOAD_IMAGE and (path := path_of(source)):
                self._count_load(path)
            is_new = job in (Job.LOAD_IMAGE, Job.MAKE_SURFACE)
            origin = self._calling_line() if is_new else origins.loaded.of(source)
            if origin and type(picture) is self._surface_type:
                (origins.made if job == Job.MAKE_SURFACE else origins.loaded).note(picture, origin)
        self._book(start_ns)

    def _observe(self, line: int, spy: int, duration_ns: int, *call: Any) -> None:
        start_ns = self._state.now_ns()
        with self._boundary:
            sighting = Sighting(duration_ns)
            if fill_in := self._observer.by_job.get(self._targets[spy].job):
                fill_in(sighting, *call)
            self._sightings[line, spy].append(sighting)
        self._book(start_ns)

    def _end_frame(self) -> tuple[list[_Count], dict[Cell, list[Sighting]]]:
        counts = list(map(_Count._make, self._spies.take(PICKS)))
        self.spent_ns += PASSING_NS * sum(count.calls for count in counts)
        sightings, self._sightings = self._sightings, defaultdict(list)
        self._pictures.next_frame()
        return counts, sightings

    def watch(self, places: Sequence[Place]) -> Iterator[list[Finding]]:
        spies = self._spies
        spies.origins_left = min(max(spies.origins_left, 0) + ORIGINS_A_PROBE, MAX_ORIGINS)
        by_place: defaultdict[Place, list[Watched]] = defaultdict(list)
        for watched in (yield from self._look(places)):
            self._judge.sort(watched)
            by_place[watched.total.file, watched.total.line].append(watched)
        for of_line in by_place.values():
            found: list[Finding] = []
            for watched in of_line:
                for _ in self._judge.add_findings(watched, found):
                    yield []
            yield found

    def _look(self, places: Sequence[Place]) -> Generator[list[Finding], None, list[Watched]]:
        number = self._state.frame_number
        self._spies.watch({place: line for line, place in enumerate(places)})
        try:
            yield []
            counts, _ = self._end_frame()
            if not counts:
                return []
            yield []
            counts, first = self._end_frame()
            yield []
            _, second = self._end_frame()
        finally:
            self._spies.watch(None)
            self.spent_ns += PASSING_NS * self._spies.passed
        found = []
        for count in counts:
            cell, target = (count.line, count.spy), self._targets[count.spy]
            # Where the calls grew a lot, only the first were looked at.
            if first[cell] and (len(first[cell]) + 1) * count.stride > count.calls:
                total = Finding(number, *places[count.line], target.name, Trait.ANY, count.calls, 0)
                total = total._replace(true_results=count.true_results, runs=count.runs)
                found.append(Watched(total, target.job, first[cell], second[cell]))
        return found


def install(stage: Stage, pygame: Any) -> None:
    """Probe the game's costly lines from now on. Sampling may begin later."""
    profiler = stage.profiler
    probe = PygameProbe(profiler.state, pygame)
    schedule = Schedule(profiler.state, probe, "pygame", profiler.history.newest)
    profiler.closer.add(schedule, "probing for advice")
    stage.patches.cleanups += [probe.stop, partial(profiler.closer.remove, schedule)]
