"""What every part of a running profiler shares."""

import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable
from types import FrameType

from framescope.core import real_time
from framescope.core.game_code import GameCode
from framescope.core.model.sites import Kind, Sites, place
from framescope.core.model.tables import Tables
from framescope.core.notices import warn_once
from framescope.core.recorder.annotations import Annotations
from framescope.core.recorder.backend import Backend
from framescope.core.recorder.threads import Threads


class RecordingState:
    """The clock, the sites, the logs and the frame's number, for the layers below Profiler."""

    __slots__ = ("__dict__", "columns", "frame_number")  # which C shares

    def __init__(self, backend: Backend, clock: Callable[[], int] | None = None) -> None:
        self.backend = backend
        self.now_ns = clock or real_time.perf_counter_ns
        self.has_real_clock = clock is None
        self.frame_number = 0  # of the frame being recorded
        self.drops: Counter[str] = Counter()
        self.sites = Sites(self.drops)
        self.tables = Tables()
        self.attachments: dict[str, object] = {}  # the capture's. Replace a value, never change it
        self.columns: dict[str, int] = {}  # of every frame. Replace the dict, never change it
        self.track_numbers = itertools.count(1)
        self.threads = Threads(backend.Log, self.track_numbers, self.sites, self.drops)
        self.annotations = Annotations(self.sites, self.drops)
        self.game_code = GameCode()
        self.decorated: set[tuple[str, int]] = set()  # the files and lines of @profile's functions
        self.machine = {"python": f"Python {sys.version.split()[0]}", "system": _system()}
        self.recorder = backend.Recorder(
            self.sites.locate, self.threads.current_log, _warn_of_bad_end, clock
        )
        self.recorder.find_caller = self._find_caller

    def counter(self, name: str, value: float) -> None:
        """Plot a value over time. NaN and infinity leave a gap."""
        if self.recorder.enabled:
            self.annotations.sample(str(name), value, self.now_ns())

    def _find_caller(self, name: str, kind: int, frame: FrameType) -> tuple[int, FrameType | None]:
        """Return a site, and the outermost frame that it depends on.

        With no `name`, the site is named after the calling function.
        """
        games = self.game_code.find(frame)
        caller = games or self.game_code.first_foreign(frame)
        caller = self.game_code.drawer(frame) if kind == Kind.GPU else caller
        return self.sites.locate(name or caller.f_code.co_qualname, kind, caller), games


def _system() -> str:
    """Describe the system without `platform`, which is slow to import and may start a process."""
    name: str = sys.platform
    if sys.platform != "win32":
        system = os.uname()
        name = f"{system.sysname} {system.release} {system.machine}"
    return f"{name} ({os.cpu_count()} CPUs)"


def _warn_of_bad_end(wanted: str | None, closed: str | None, caller: FrameType | None) -> None:
    file, line = place(caller)
    call = "end()" if wanted is None else f"end({wanted!r})"
    if closed is None:
        problem = "has no open begin() on this thread, and is ignored"
    else:
        problem = f"matches no open begin(), so it closed the innermost, {closed!r}"
    warn_once(("end", file, line), f"{file}:{line}: {call} {problem}")
