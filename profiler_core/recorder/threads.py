"""Gives each thread a log and a track, and gathers the logs at the end of a frame."""

import weakref
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from framescope.core import real_threads
from framescope.core.model import render_counts
from framescope.core.model.frames import Block, Track
from framescope.core.model.records import LATEST_NS, MAX_SPANS, SILENT, SPAN, LogContents, OpenSpan
from framescope.core.model.sites import Sites, shorten
from framescope.core.real_threads import AnyThread
from framescope.core.recorder.cpu_time import UNKNOWN, CpuClock
from framescope.core.recorder.leaks import LeakFinder
from framescope.core.recorder.protocols import Log

MAX_THREADS = 256
NOTABLE_CPU_NS = 500_000  # in a frame, for a thread with no spans

_NOTHING = LogContents(b"", LATEST_NS, 0, None, (), 0, True)


class ThreadState:
    """One thread's log, track and CPU clock."""

    # native/frame/gather.c shares these.
    __slots__ = ("__dict__", "cpu", "log", "name_field", "seen_name", "thread", "track")

    def __init__(
        self, thread: AnyThread, number: int, log: Log, leaks: LeakFinder, cpu: CpuClock
    ) -> None:
        self.cpu = cpu
        self.log = log
        log.track = number
        self.leaks = leaks
        self.thread = weakref.ref(thread)  # a Thread may hold much of the game's memory
        self.track = Track(number, shorten(thread.name))
        self.named_by_game = False
        self.name_field = "_name" if hasattr(thread, "_name") else "name"  # which is no property
        self.seen_name = getattr(thread, self.name_field)

    def rename(self, name: str) -> None:
        self.track = self.track._replace(name=shorten(name))
        self.named_by_game = True

    def follow_name(self) -> None:
        if thread := self.thread():
            self.seen_name = getattr(thread, self.name_field)
            if not self.named_by_game and (name := thread.name) != self.track.name:
                self.track = self.track._replace(name=shorten(name))

    def block(self, contents: LogContents, now_ns: int, cpu_ns: int) -> Block:
        records, earliest_ns, latest_ns, tags, spans, dropped, is_plain = contents
        self.follow_name()
        if not is_plain:
            spans = tuple([span for span in spans if span.depth != SILENT])
        if not records and latest_ns < now_ns:  # other threads run on while a frame is closed
            latest_ns = now_ns
        return Block(
            self.track, records, earliest_ns, latest_ns, tags, spans, dropped=dropped, cpu_ns=cpu_ns
        )

    def has_ended(self) -> bool:
        thread = self.thread()
        try:
            return thread is None or not thread.is_alive()
        except RuntimeError:  # from 3.13, a foreign thread that has ended
            return True


class Threads:
    __slots__ = ("__dict__", "_running", "_settled", "reads_cpu_time")  # which C shares

    def __init__(
        self,
        make_log: Callable[[int, type[OpenSpan], type[LogContents]], Log],
        track_numbers: Iterator[int],
        sites: Sites,
        drops: Counter[str],
    ) -> None:
        self._make_log = make_log
        self._track_numbers = track_numbers
        self._sites = sites
        self._drops = drops
        self._local = real_threads.Local()
        self._alive: list[AnyThread] = []
        self._running: tuple[object, object] | None = None  # a copy of the next, as last seen
        self._running_now = real_threads.games, real_threads.ours
        # The states, if none can end without `_running_now` changing. C may then take their logs.
        self._settled: tuple[ThreadState, ...] | None = None
        self.states: list[ThreadState] = []
        self.reads_cpu_time = False
        self.on_register: Callable[[int, Track], None] = lambda native_id, track: None

    def current(self) -> ThreadState:
        try:
            state: ThreadState = self._local.state
        except AttributeError:
            state = self._local.state = self._register(real_threads.current())
        return state

    def current_log(self) -> Log:
        return self.current().log

    def running_track(self, native_id: int) -> Track | None:
        """Return the track of a running thread, unless Python has no object for that thread."""
        threads = [thread for thread in real_threads.running() if thread.native_id == native_id]
        return self._register(threads[0]).track if threads else None

    def _state_of(self, thread: AnyThread) -> ThreadState | None:
        return next((state for state in self.states[:] if state.thread() is thread), None)

    def _register(self, thread: AnyThread) -> ThreadState:
        # A C library's thread, such as an audio callback's, loses its locals after each call.
        if known := self._state_of(thread):
            return known

        self._settled = None
        has_room = len(self.states) < MAX_THREADS or self._evict_an_ended_thread()
        log = self._make_log(MAX_SPANS if has_room else 0, OpenSpan, LogContents)
        cpu = CpuClock(thread, is_new=bool(self._alive) and thread not in self._alive)
        state = ThreadState(thread, next(self._track_numbers), log, LeakFinder(self._sites), cpu)
        if has_room:
            self.states.append(state)
            self._settled = None
            # Meanwhile a garbage collection, or another thread, may have registered it too.
            if (first := self._state_of(thread)) and first is not state:
                self._forget(state)
                return first
        else:
            self._drops["threads"] += 1
        self.on_register(thread.native_id or 0, state.track)
        return state

    def _evict_an_ended_thread(self) -> bool:
        for state in self.states[:]:
            if state.has_ended() and self._forget(state):
                if contents := state.log.take():
                    self._drops["spans"] += len(contents.records) // SPAN.size + contents.dropped
                return True
        return False

    def _forget(self, state: ThreadState) -> bool:
        try:
            self.states.remove(state)
        except ValueError:  # another thread was quicker
            return False
        self._settled = None
        return True

    def take(self, frame: int, now_ns: int) -> tuple[list[Block], Block | None, bytes]:
        """Empty every log into the frame that the calling thread is ending.

        Returns the blocks, that thread's among them, and the render statistics of all.
        """
        caller = self.current()
        if self._running != self._running_now or not frame:
            self._running = real_threads.games.copy(), real_threads.ours.copy()
            self._settled = None
            if self.reads_cpu_time:
                self._adopt_new_threads()
        blocks, own, counts = [], None, b""
        for state in self.states[:]:
            ended = state is not caller and state.has_ended()  # asked first, to miss no span
            if more := state.log.take_counts():
                counts = render_counts.added(counts, more) if counts else more
            contents = state.log.take() or _NOTHING
            cpu_ns = state.cpu.since_last_ns() if self.reads_cpu_time and not ended else UNKNOWN
            if ended:
                self._forget(state)
            if ended or not contents.is_plain:
                spans = self._drop_unclosed(state, contents.open, frame, ended, state is caller)
                contents = contents._replace(open=spans, is_plain=True)
            if contents.dropped:
                self._drops["spans"] += contents.dropped
            has_run = cpu_ns >= (0 if state is caller else NOTABLE_CPU_NS)
            if contents.records or contents.open or contents.dropped or has_run:
                blocks.append(block := state.block(contents, now_ns, cpu_ns))
                own = block if state is caller else own
            else:
                state.follow_name()
        if not self._settled:
            self._settle()
        return blocks, own, counts

    def _settle(self) -> None:
        states, running = tuple(self.states), real_threads.running()
        if all(state.thread() in running for state in states):
            self._settled = states
        if states != tuple(self.states):  # another thread has just registered
            self._settled = None

    def _adopt_new_threads(self) -> None:
        """Register every running thread: one that records nothing may still hold the GIL."""
        alive = real_threads.running()
        for thread in set(alive).difference(self._alive):
            if len(self.states) < MAX_THREADS // 2:
                self._register(thread)
        self._alive = alive

    def renew_after_fork(self) -> None:
        """Follow the one thread of a forked child, which has a new id and a new CPU clock."""
        state = self.current()
        if thread := state.thread():
            vars(thread)["_native_id"] = real_threads.get_native_id()  # as newer Pythons do
            state.cpu = CpuClock(thread, is_new=False)

    def discard_open(self, is_unwanted: Callable[[OpenSpan], bool]) -> None:
        for state in self.states[:]:
            for span in (state.log.peek() or _NOTHING).open:
                if is_unwanted(span):
                    state.log.discard(span.token)

    def peek(self, now_ns: int) -> list[Block]:
        return [
            state.block(contents, now_ns, UNKNOWN)
            for state in self.states[:]
            if (contents := state.log.peek())
        ]

    def _drop_unclosed(
        self,
        state: ThreadState,
        spans: Sequence[OpenSpan],
        frame: int,
        ended: bool,
        is_caller: bool,
    ) -> tuple[OpenSpan, ...]:
        begun = [span for span in spans if span.from_begin]
        lost = spans if ended else begun and state.leaks.leaked(begun, frame, is_caller)
        for span in lost:
            state.log.discard(span.token)
            if span.depth != SILENT:
                self._drops["unclosed scopes"] += 1
        tokens = {span.token for span in lost}
        return tuple([span for span in spans if span.token not in tokens and span.depth != SILENT])
