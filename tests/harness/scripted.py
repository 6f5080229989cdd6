"""A game that is acted out on a clock that stands still, with both spans and samples."""

import contextlib
import math
from dataclasses import replace

from framescope.core.live.profiler import Profiler
from framescope.core.model import muted_calls
from framescope.core.model.samples import Activity, Owner
from framescope.core.model.sites import Kind
from harness.clock import Clock
from harness.samples import SampleBuilder, at

FILE = "game.py"
OTHER_TRACK = 99


class ScriptedGame:
    """The frames' thread is sampled each millisecond. Its frame 0 is empty."""

    def __init__(self, has_cpu_time=True):
        self.clock = Clock()
        self.profiler = Profiler(clock=self.clock)
        self.samples = SampleBuilder()
        self.samples.name_thread(OTHER_TRACK, "hog")
        self._track = self.profiler.threads.current().track.number
        self._has_cpu_time, self._cpu_ms = has_cpu_time, 0
        self._stack = [("<module>", FILE, Owner.GAME, 1)]
        self._lines = [99]
        self._frames, self._muted, self._counts = [], set(), []
        self.end_frame()

    @contextlib.contextmanager
    def span(self, name, kind, line=0, file=FILE):
        with self.profiler.recorder.scope_at(self.profiler.sites.intern(name, kind, file, line)):
            yield

    @contextlib.contextmanager
    def call(self, name, first_line, traced="span", file=FILE):
        """Call a function, of a library if it has another file. `traced` may be "muted" or None."""
        owner, kind = (Owner.GAME, Kind.CALL) if file == FILE else (Owner.LIBRARY, Kind.LIBRARY)
        owner = Owner.FRAMESCOPE if file.startswith("framescope") else owner
        if traced == "muted":
            self._muted.add(self.profiler.sites.intern(name, kind, file, first_line))
        self._stack.append((name, file, owner, first_line))
        self._lines.append(first_line + 1)
        is_timed = traced == "span"
        with self.span(name, kind, first_line, file) if is_timed else contextlib.nullcontext():
            yield
        del self._stack[-1], self._lines[-1]

    def run(self, ms, line=None, activity=Activity.RUNNING, is_calling=False, on_cpu=None):
        self._lines[-1] = line or self._lines[-1]
        calls = [
            at(name, now, file, owner, first)
            for (name, file, owner, first), now in zip(self._stack, self._lines, strict=True)
        ]
        calls[-1] = (*calls[-1][:2], (4, 20) if is_calling else (-1, -1))
        holder = OTHER_TRACK if activity == Activity.GIL_WAIT else 0
        count = math.ceil(ms)
        period_us = round(1000 * ms / max(1, count))
        self.samples.add(self.clock(), count, calls, self._track, activity, holder, period_us)
        if holder:
            self.samples.add(self.clock(), count, [at("crunch", 71, first_line=70)], holder)
        is_running = activity in (Activity.RUNNING, Activity.NATIVE)
        self._cpu_ms += ms if (is_running if on_cpu is None else on_cpu) else 0
        self.clock.advance(ms)

    def muted_native(self, name, line, ms, calls=muted_calls.UNCOUNTED, mean_ns=0):
        site = self.profiler.sites.intern(name, Kind.LIBRARY, FILE, line)
        self._counts.append(muted_calls.MutedCall(site, calls, mean_ns))
        self.run(ms, line, is_calling=True)

    def wait(self, name, ms, line=98, activity=Activity.BLOCKED):
        with self.span(name, Kind.WAIT, line):
            self.run(ms, line, activity, is_calling=True)

    def end_frame(self):
        self.profiler.end_frame()
        frame = self.samples.attach(self.profiler.history.frames[-1])
        if self._counts:
            frame = frame.with_attachments(muted_calls=muted_calls.pack(self._counts))
        cpu_ns = round(self._cpu_ms * 1_000_000) if self._has_cpu_time else -1
        self._frames.append(frame._replace(cpu_ns=cpu_ns))
        self._cpu_ms, self._counts = 0, []

    def frames(self, count):
        """Yield each frame's number, and end the frame after the loop's body."""
        for _ in range(count):
            yield len(self._frames)
            self.end_frame()

    def capture(self, with_samples=True):
        frames = (
            self._frames if with_samples else [f._replace(attachments={}) for f in self._frames]
        )
        whole = self.profiler.finished_frames().of_frames(frames)
        return replace(whole, tables=self.samples.tables, muted=frozenset(self._muted))
