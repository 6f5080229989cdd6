"""How often the picture is renewed with no input, and how much of each frame that may take.

A refresh renews all of it. In between, ticks renew only the figures and the history.
"""

import math

REFRESH_S, TICK_S = 1 / 4, 1 / 10  # at the quickest
SLOWEST_REFRESH_S, SLOWEST_IN_USE_S = 1, 1 / 2
# The share of the game's time for both together. Refreshes aim at a part of it, and ticks get what
# they leave, which on a slow machine is nothing.
LOAD = {"full": 0.01, "hud": 0.003}
REFRESH_PART = 0.6
# Either takes milliseconds. In one piece that would be a stutter of our own, so a frame gives only
# a share of its length, unless a refresh would then outlast LONGEST_S.
FRAME_SHARE, LONGEST_S = 0.03, 0.8
TICK_GUESS = 1 / 4  # of a refresh's cost, until one has been timed


class Pacing:
    def __init__(self) -> None:
        self.tick_at_s = 0.0
        # Of the tick or the refresh that is under way.
        self.is_tick = False
        self.spent_s = self.step_s = self._began_s = 0.0
        self._refresh_cost_s = self._tick_cost_s = 0.0
        self._refresh_period_s, self._tick_period_s = REFRESH_S, TICK_S
        self._ticks_left = 0  # before the next refresh

    def refresh_period_s(self, is_in_use: bool) -> float:
        """Return the time between refreshes. A dashboard that `is_in_use` gets no ticks."""
        period_s = self._refresh_period_s
        if is_in_use:
            return min(max(REFRESH_PART * period_s, REFRESH_S), SLOWEST_IN_USE_S)
        return period_s

    def begin(self, now_s: float, is_tick: bool, frame_s: float) -> None:
        """Begin one, in a game whose frames take `frame_s`."""
        self.is_tick, self._began_s, self.spent_s = is_tick, now_s, 0.0
        self.step_s = frame_s * max(FRAME_SHARE, self._refresh_cost_s / LONGEST_S)

    def end(self, mode: str) -> None:
        """Plan the next ones, by what this one cost."""
        if self.is_tick:
            self._tick_cost_s = _settled(self._likely_tick_cost_s, self.spent_s)
            self._ticks_left -= 1
        else:
            self._refresh_cost_s = _settled(self._refresh_cost_s, self.spent_s)
            self._share_out(LOAD.get(mode, 1))
        self.tick_at_s = self._began_s + self._tick_period_s if self._ticks_left > 0 else math.inf

    @property
    def _likely_tick_cost_s(self) -> float:
        return self._tick_cost_s or TICK_GUESS * self._refresh_cost_s

    def _share_out(self, load: float) -> None:
        cost_s = self._refresh_cost_s
        period_s = min(max(cost_s / (REFRESH_PART * load), REFRESH_S), SLOWEST_REFRESH_S)
        affordable = (load * period_s - cost_s) / max(self._likely_tick_cost_s, 1e-9)
        self._ticks_left = max(0, int(min(affordable, period_s / TICK_S - 1)))
        self._refresh_period_s, self._tick_period_s = period_s, period_s / (self._ticks_left + 1)


def _settled(known_s: float, spent_s: float) -> float:
    """Return the mean cost of late. One that was put off the CPU raises it only so far."""
    return (known_s + min(spent_s, 2 * known_s)) / 2 if known_s else spent_s
