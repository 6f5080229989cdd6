"""GLUT's clock and the game's timers, both less the time that it was frozen."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any, NamedTuple

from framescope.hosts.glut.library import ELAPSED_TIME, Glut, callable_from
from framescope.patching.patches import Patches

_TOKENS = 2**31


class Timer(NamedTuple):
    due_ms: int  # on the game's clock
    delay_ms: int
    call: Callable[[], object]


class Timers:
    """GLUT cannot move a timer. So its timers are ours, and carry a token for the game's."""

    def __init__(self, glut: Glut, module: ModuleType, on_token: Any) -> None:
        """`on_token` is the C callback that GLUT is to call with a token."""
        self._glut, self._module, self._on_token = glut, module, on_token
        self._pending: dict[int, Timer] = {}
        self._tokens = itertools.count()
        self._hidden_ms = 0
        self._stopped_at_ms: int | None = None
        self._patches: Patches | None = None

    def now_ms(self) -> int:
        if self._stopped_at_ms is not None:
            return self._stopped_at_ms
        return int(self._glut.Get(ELAPSED_TIME)) - self._hidden_ms

    def add(self, real: Callable[..., Any], delay_ms: Any, callback: Any, value: Any) -> None:
        """The hook on glutTimerFunc."""
        call = callable_from(callback)
        if not (call and isinstance(delay_ms, int) and isinstance(value, int) and delay_ms >= 0):
            real(delay_ms, callback, value)
            return
        self._set(Timer(self.now_ms() + delay_ms, delay_ms, partial(call, value)), delay_ms)

    def _set(self, timer: Timer, delay_ms: int) -> None:
        token = next(self._tokens) % _TOKENS
        self._pending[token] = timer
        self._glut.TimerFunc(delay_ms, self._on_token, token)

    def take(self, token: int) -> Timer | None:
        """Return the timer that is due, or None if it has been set again under another token."""
        return self._pending.pop(token, None)

    def is_any_due_within(self, period_s: float) -> bool:
        if not self._pending:
            return False
        until_ms = self.now_ms() + 1000 * period_s
        return any(timer.due_ms < until_ms for timer in self._pending.values())

    def set_again(self) -> None:
        """Call after a freeze: each timer gets the time that it had left."""
        pending, self._pending, now_ms = self._pending, {}, self.now_ms()
        for timer in sorted(pending.values(), key=lambda timer: timer.due_ms):
            self._set(timer, max(0, timer.due_ms - now_ms))

    @contextlib.contextmanager
    def clock_stopped(self) -> Iterator[None]:
        if not self._patches:
            self._patches = Patches()  # never undone: the clock would jump
            self._patches.hook(self._module, "glutGet", self._get)
            self._patches.rebind_imported_names()
        self._stopped_at_ms = stopped_at_ms = self.now_ms()
        try:
            yield
        finally:
            self._stopped_at_ms = None
            self._hidden_ms = self._glut.Get(ELAPSED_TIME) - stopped_at_ms

    def _get(self, real: Callable[[Any], Any], what: Any) -> Any:
        return self.now_ms() if what == ELAPSED_TIME else real(what)

    def forget(self) -> None:
        """Call when GLUT has shut down, which drops its timers and restarts its clock."""
        self._pending.clear()
        self._hidden_ms = 0
