"""Hides freezes from QElapsedTimer, and from the timers of the game's thread.

Qt's own clock is left alone: its timed waits hand deadlines on that clock to the system.
"""

import bisect
import contextlib
import functools
import gc
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from framescope.core import real_time
from framescope.hosts.qt.binding import Binding


class _Freeze(NamedTuple):
    start_ns: int
    end_ns: float  # infinite while it lasts
    earlier_ns: float  # the length of all freezes before it


class ElapsedTimers:
    """Makes QElapsedTimer leave freezes out. It is never undone, or the timers would jump."""

    def __init__(self, kind: Any) -> None:
        self._freezes: list[_Freeze] = []
        real_ns, real_restart = kind.nsecsElapsed, kind.restart

        def elapsed_ns(timer: Any) -> int:
            age_ns, now_ns = real_ns(timer), real_time.perf_counter_ns()
            frozen_ns = self._frozen_until(now_ns) - self._frozen_until(now_ns - age_ns)
            return int(age_ns - frozen_ns)

        def elapsed(timer: Any) -> int:
            return elapsed_ns(timer) // 1_000_000

        def restart(timer: Any) -> int:
            elapsed_ms = elapsed(timer)
            real_restart(timer)
            return elapsed_ms

        def has_expired(timer: Any, timeout_ms: int) -> bool:
            return 0 <= timeout_ms < elapsed(timer)

        kind.nsecsElapsed, kind.elapsed = elapsed_ns, elapsed
        kind.restart, kind.hasExpired = restart, has_expired

    def _frozen_until(self, time_ns: int) -> float:
        begun = bisect.bisect(self._freezes, time_ns, key=lambda freeze: freeze.start_ns)
        if not begun:
            return 0
        last = self._freezes[begun - 1]
        return last.earlier_ns + min(time_ns, last.end_ns) - last.start_ns

    @contextlib.contextmanager
    def stopped(self) -> Iterator[None]:
        now_ns = real_time.perf_counter_ns()
        self._freezes.append(freeze := _Freeze(now_ns, math.inf, self._frozen_until(now_ns)))
        try:
            yield
        finally:
            self._freezes[-1] = freeze._replace(end_ns=real_time.perf_counter_ns())


elapsed_timers_of = functools.cache(ElapsedTimers)  # one for the class, over any number of attaches


class _Postponed(NamedTuple):
    """A timer as the game set it, and the interval that it has until it next fires."""

    interval_ms: int
    kind: Any
    remaining_ms: int


class Timers:
    """Gives each timer, after a freeze, the time that it had left before."""

    def __init__(self, qt: Binding) -> None:
        self._qt = qt
        self._postponed: dict[int, _Postponed] = {}  # by the timer's id
        self._filter = qt.event_filter(self._fired)

    def _running(self) -> Iterator[tuple[Any, Any]]:
        """Yield the owner and the TimerInfo of each timer that can be found. Qt has no list."""
        dispatcher, base = self._qt.dispatcher(), self._qt.core.QObject
        owners = [each for each in gc.get_objects() if issubclass(type(each), base)]
        for owner in {id(each): each for each in (*owners, *dispatcher.children())}.values():
            with suppress(RuntimeError):  # its C++ object is gone
                for timer in dispatcher.registeredTimers(owner):
                    if timer.interval:
                        yield owner, timer

    def _is_registered(self, owner: Any, number: int, interval_ms: int) -> bool:
        """Return False if the game has since stopped the timer, or set it anew."""
        with suppress(RuntimeError):
            timers = self._qt.dispatcher().registeredTimers(owner)
            return any((each.timerId, each.interval) == (number, interval_ms) for each in timers)
        return False

    def _register(self, owner: Any, number: int, interval_ms: int, kind: Any) -> None:
        """Change the timer behind its owner's back, so that it keeps its id and its settings."""
        dispatcher = self._qt.dispatcher()
        dispatcher.unregisterTimer(number)
        dispatcher.registerTimer(number, interval_ms, kind, owner)

    @contextlib.contextmanager
    def stopped(self, began_s: float, swallowed: frozenset[int]) -> Iterator[None]:
        """Stop them as of `began_s`. `swallowed` has the ids of those that have fired since."""
        remaining_ms = self._qt.dispatcher().remainingTime
        found = [(owner, timer, remaining_ms(timer.timerId)) for owner, timer in self._running()]
        since_ms = round(1000 * (real_time.perf_counter() - began_s))
        try:
            yield
        finally:
            for owner, timer, left_ms in found:
                if self._is_registered(owner, timer.timerId, timer.interval):
                    due_ms = 0 if timer.timerId in swallowed else left_ms + since_ms
                    self._postpone(owner, timer, min(due_ms, timer.interval))

    def _postpone(self, owner: Any, timer: Any, left_ms: int) -> None:
        known = self._postponed.get(timer.timerId)
        if not (known and known.remaining_ms == timer.interval):
            known = _Postponed(timer.interval, timer.timerType, 0)
        self._postponed[timer.timerId] = known = known._replace(remaining_ms=max(left_ms, 1))
        precise = self._qt.core.Qt.TimerType.PreciseTimer
        self._register(owner, timer.timerId, known.remaining_ms, precise)
        owner.installEventFilter(self._filter)

    def _fired(self, owner: Any, event: Any) -> None:
        if event.type() != self._qt.events.Timer:
            return
        # On Windows the dispatcher gets the events of others' timers too, and passes them on.
        timers = self._qt.dispatcher().registeredTimers(owner)
        for timer in timers:
            if timer.timerId == event.timerId():
                self._restore(owner, timer)
        if not any(timer.timerId in self._postponed for timer in timers):
            owner.removeEventFilter(self._filter)

    def _restore(self, owner: Any, timer: Any) -> None:
        known = self._postponed.pop(timer.timerId, None)
        if known and known.remaining_ms == timer.interval:
            self._register(owner, timer.timerId, known.interval_ms, known.kind)

    def close(self) -> None:
        """Give back the intervals of those that have yet to fire, as nothing else now would."""
        for owner, timer in list(self._running()) if self._postponed else ():
            self._restore(owner, timer)
