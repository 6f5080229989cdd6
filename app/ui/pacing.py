"""How often the picture is renewed with no input, and how much of each frame that may take.

A refresh renews all of it. Ticks, which renew the figures and the history, never wait for one.
"""

TICK_S = 0.098  # ten a second, with a little to spare
ON_HISTORY_S = 0.08  # where the pointer can pick a frame, refreshes stand in for ticks
# Between refreshes: at least, and at most after news, with none, and while the pointer is ours.
REFRESH_S, AFTER_NEWS_S, SLOWEST_REFRESH_S, SLOWEST_IN_USE_S = 1 / 4, 1, 2, 1 / 2
LOAD = 0.006  # the share of the game's time that refreshes aim at
# Ticks renew all of the HUD but its words. While nothing happens, those wait ever longer.
SLOWEST_SMALL_S = 4
# A refresh takes milliseconds. In one piece that would be a stutter of our own, so a frame gives
# only a share of its length, unless the refresh would then outlast a share of its period.
FRAME_SHARE, PERIOD_SHARE = 0.008, 0.7


class Pacing:
    def __init__(self) -> None:
        self.spent_s = 0.0  # by the refresh that is under way
        self._cost_s = 0.0
        self._period_s = REFRESH_S

    def period_s(self, is_in_use: bool) -> float:
        """Return the time between refreshes."""
        return min(self._period_s, SLOWEST_IN_USE_S) if is_in_use else self._period_s

    def step_s(self, frame_s: float, period_s: float) -> float:
        """Return how long a refresh may go on after a frame that takes `frame_s`."""
        return frame_s * max(FRAME_SHARE, self._cost_s / (PERIOD_SHARE * period_s))

    def end(self, is_small: bool) -> None:
        """Plan the next refresh, by what this one cost."""
        known_s, spent_s, self.spent_s = self._cost_s, self.spent_s, 0.0
        # One that was put off the CPU raises the mean only so far.
        self._cost_s = (known_s + min(spent_s, 2 * known_s)) / 2 if known_s else spent_s
        if is_small:
            self._period_s = min(2 * self._period_s, SLOWEST_SMALL_S)
        else:
            self._period_s = min(max(self._cost_s / LOAD, REFRESH_S), SLOWEST_REFRESH_S)

    def hurry(self, period_s: float = AFTER_NEWS_S) -> None:
        """Something has happened that only a refresh can show."""
        self._period_s = min(self._period_s, period_s)
