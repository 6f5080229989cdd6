"""The sleep of Qt's event loop, which is idle time, and the timer that paces the frames.

With GLib, the dispatcher says `awake` only after it has delivered the events that woke it. So a
filter on the whole application, which is in place only until then, waits for the first.
"""

from typing import Any

from framescope.core.recorder.protocols import Scope
from framescope.hosts.qt.binding import Binding
from framescope.stage.stage import Stage

REAL_SLEEP_NS = 1_000_000  # GLib announces a sleep even if an event is waiting
UPDATE_DELAY_MS = 5  # QWindow.update() waits this long on a timer of Qt's own
IDLE_PERIODS, DISPLAY_PERIOD_MS = 1.5, 17


class LoopSleep:
    def __init__(self, qt: Binding, stage: Stage, own_timer: Any) -> None:
        self._qt, self._stage, self._own_timer = qt, stage, own_timer
        self._filter: Any = qt.event_filter(self._first_event)
        self._scope: Scope | None = None
        self._since_ns = self._pace_ms = 0
        self._last_ns = self._slept_ns = 0  # the latest sleep, and all in this frame
        # The intervals of the timers that ended a sleep, in this frame and in the last.
        self._timers_ms: set[int] = set()
        self._earlier_timers_ms: set[int] = set()
        self._disconnects = [
            qt.connect(qt.dispatcher().aboutToBlock, self._sleep),
            qt.connect(qt.dispatcher().awake, self.wake),
        ]

    def _sleep(self) -> None:
        stage = self._stage
        if not (self._scope or stage.is_waiting or stage.is_closed):
            self._qt.app.instance().installEventFilter(self._filter)
            self._scope = stage.profiler.recorder.scope_at(stage.wait_site("idle"))
            self._since_ns = stage.now_ns()
            self._scope.__enter__()

    def wake(self) -> None:
        scope, self._scope = self._scope, None
        if scope:
            scope.__exit__()
            self._last_ns = self._stage.now_ns() - self._since_ns
            self._slept_ns += self._last_ns

    def _first_event(self, receiver: Any, event: Any) -> None:
        self.wake()
        self._qt.app.instance().removeEventFilter(self._filter)
        is_timer = self._last_ns > REAL_SLEEP_NS and event.type() == self._qt.events.Timer
        if is_timer and receiver is not self._own_timer:
            for timer in self._qt.dispatcher().registeredTimers(receiver):
                if timer.timerId == event.timerId() and timer.interval > UPDATE_DELAY_MS:
                    self._timers_ms.add(timer.interval)

    def close_frame(self) -> None:
        """Tell the stage what the frame's sleep was. A timer that wakes each one is a limiter."""
        slept_ms, self._slept_ns = self._slept_ns / 1e6, 0
        steady = self._timers_ms & {*self._earlier_timers_ms, self._pace_ms}
        self._earlier_timers_ms, self._timers_ms = self._timers_ms, set()
        frame_ms = (self._stage.now_ns() - self._stage.profiler.closer.start_ns) / 1e6
        # A frame that is late, or full of input, may not show its timer. A pace that fits it stays.
        if steady or slept_ms > IDLE_PERIODS * self._pace_ms or frame_ms < self._pace_ms / 2:
            self._pace_ms = max(steady, default=0)
        self._stage.note_limit(self._pace_ms / 1000)
        if slept_ms > IDLE_PERIODS * max(self._pace_ms, DISPLAY_PERIOD_MS):
            self._stage.profiler.closer.is_idle = True

    def close(self) -> None:
        self.wake()
        self._filter = None
        for disconnect in self._disconnects:
            disconnect()
