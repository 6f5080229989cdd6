"""Runs the native sampler, and puts its samples into frames and its stacks into the tables."""

import dis
import os
import sys
from functools import partial
from typing import Any

from framescope.core import extension
from framescope.core.model import samples
from framescope.core.model.frames import Track
from framescope.core.model.samples import Function, ThreadName
from framescope.core.notices import warn_once
from framescope.core.recorder.measurement import Due, FrameDraft, Tap
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.owners import Owners

SLOWEST_PERIOD_NS = 20_000_000  # to which it slows down, to spare a busy machine
MAX_SAMPLES = 65536  # a frame, of all threads. Beyond it they are thinned
MAX_REMEMBERED = 4096  # threads
# Ours, and never calling the game. A sampled stack ends where it enters one.
_OWN_PACKAGES = ("ui", "renderers", "dear_imgui", "link", "core.analysis", "core.formats")


class _TrackNumbers(dict[int, int]):
    """Each sampled thread's track, by native id. A new one is named in the table of threads."""

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._latest: dict[int, Track] = {}  # a thread may be gone by the end of its frame
        state.threads.on_register = self._note

    def _note(self, native_id: int, track: Track) -> None:
        self.pop(native_id, None)  # Windows soon gives an id to another thread
        if len(self._latest) >= MAX_REMEMBERED:
            self._latest.clear()
        self._latest[native_id] = track

    def __missing__(self, native_id: int) -> int:
        state = self._state
        track = state.threads.running_track(native_id) or self._latest.get(native_id)
        track = track or Track(next(state.track_numbers), f"Thread {native_id}")
        state.tables[samples.THREADS].intern(tuple(ThreadName(track.number, track.name)))
        if len(self) >= MAX_REMEMBERED:
            self.clear()
        self[native_id] = track.number
        return track.number


class Sampler:
    """A profiler's one sampler, which may be stopped and started again. It needs the C recorder.

    Where this process cannot be sampled, it says why, and adds nothing to frames.
    """

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._tracks = _TrackNumbers(state)
        self._owners = Owners(state.game_code)
        self._functions, self._stacks = (
            state.tables[samples.FUNCTIONS],
            state.tables[samples.STACKS],
        )
        self._functions.extend([tuple(samples.UNKNOWN_FUNCTION)])
        self._stacks.extend([tuple(samples.UNKNOWN_STACK)])
        self._row_counts = len(self._functions), len(self._stacks)
        self._is_fetching = False
        self._native = None
        self.tap: Tap | None = None
        self._report("")
        launcher = sys.modules.get(state.game_code.launcher_module)
        try:
            self._native = extension.native.Sampler(
                state.recorder,
                _call_opcodes(),
                getattr(launcher, "__file__", ""),
                _own_folders(),
                round(sys.getswitchinterval() * 1e6),
                SLOWEST_PERIOD_NS,
                MAX_SAMPLES,
            )
        except (OSError, RuntimeError) as error:
            self._give_up(error)
            return
        tap = extension.native.sampler_tap
        self.tap = partial(tap, self._native, self._tracks, samples.SAMPLES)
        if hasattr(os, "register_at_fork"):  # Python warns of a fork beside another thread
            os.register_at_fork(
                before=self._native.stop_before_fork, after_in_parent=self._native.start_after_fork
            )

    def start(self) -> None:
        if self._native:
            self._native.start()

    def stop(self) -> None:
        """Take no more samples. Those taken so far still go to their frame."""
        if self._native:
            self._native.stop()

    def add_to(self, draft: FrameDraft) -> Due:
        """Name the stacks that are new. The tap has added the samples."""
        self._fetch_rows()
        return Due()

    def peek(self, start_ns: int, now_ns: int) -> dict[str, bytes]:
        """Return the attachments of the frame that is being recorded."""
        if not self._native or self._is_fetching:
            return {}
        packed = self._native.peek(start_ns, now_ns, self._tracks)
        self._fetch_rows()
        return {samples.SAMPLES: packed} if packed else {}

    def _fetch_rows(self) -> None:
        # A finaliser or a signal handler may take a snapshot while rows are being added.
        if not (native := self._native) or self._is_fetching:
            return
        self._is_fetching = True
        try:
            if news := native.news(*self._row_counts):
                self._add_rows(*news)
        except OSError as error:
            self._give_up(error)
        finally:
            self._is_fetching = False

    def _add_rows(self, functions: list[Any], nodes: list[Any], lost: int) -> None:
        try:
            if functions:
                self._functions.extend([tuple(self._describe(*each)) for each in functions])
            self._stacks.extend(nodes)
        finally:
            self._row_counts = len(self._functions), len(self._stacks)
        if lost:
            self._state.drops["sampled stacks"] += lost

    def _describe(self, name: str, file: str, first_line: int, globals_at: int) -> Function:
        module, owner = self._owners.of(name, file, globals_at)
        return Function(name, file, first_line, module, int(owner))

    def _give_up(self, error: Exception) -> None:
        self.stop()
        self._native = None
        problem = str(error)
        if isinstance(error, OSError):
            problem = f"the system, perhaps a sandbox, refused it ({error.strerror})"
        self._report(problem)
        warn_once("sampling", f"line sampling is off: {problem}")

    def _report(self, problem: str) -> None:
        self.problem = problem  # why it is off, or ""
        facts = {"period_ns": samples.PERIOD_NS, "problem": problem}
        self._state.attachments[samples.SAMPLING] = facts


def _own_folders() -> tuple[str, ...]:
    top = sys.modules["framescope"].__path__[0]
    return tuple(os.path.join(top, *package.split("."), "") for package in _OWN_PACKAGES)


def _call_opcodes() -> bytes:
    """Return the opcodes of calls, in all the forms that Python rewrites them to."""
    private: Any = dis
    return bytes(
        number
        for name, number in private._all_opmap.items()
        if "CALL" in name and "INTRINSIC" not in name and number < 256
    )
