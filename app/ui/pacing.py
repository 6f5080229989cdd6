"""How often the picture is renewed with no input, and how much of each frame that may take.

A refresh renews all of it. In between, a tick renews only the figures and the history.
"""

REFRESH_S, TICK_S = 1 / 4, 1 / 10
SLOWEST_REFRESH_S, SLOWEST_IN_USE_S, SLOWEST_TICK_S = 1, 1 / 2, 1 / 4
# The shares of the game's time that they may take: a slow machine does fewer.
REFRESH_LOAD = {"full": 0.008, "hud": 0.003}
TICK_LOAD = 0.02
# Either takes milliseconds. In one piece that would be a stutter of our own, so a frame gives only
# a share of its length, or of the time that it would have spent waiting.
FRAME_SHARE, SLACK_SHARE = 0.03, 0.3


class Pacing:
    def __init__(self) -> None:
        self.tick_at_s = 0.0
        # Of the tick or the refresh that is under way.
        self.is_tick = False
        self.spent_s = self.step_s = self._began_s = 0.0
        self._refresh_cost_s = self._tick_cost_s = 0.0
        self._refresh_period_s = REFRESH_S

    def refresh_period_s(self, is_in_use: bool) -> float:
        """Return the time between refreshes. A dashboard that `is_in_use` gets no ticks."""
        return min(self._refresh_period_s, SLOWEST_IN_USE_S if is_in_use else SLOWEST_REFRESH_S)

    def begin(self, now_s: float, is_tick: bool, frame_s: float, slack_s: float) -> None:
        """Begin one, in a game whose frames take `frame_s` and wait for `slack_s` of that."""
        self.is_tick, self._began_s, self.spent_s = is_tick, now_s, 0.0
        cost_s = self._tick_cost_s if is_tick else self._refresh_cost_s
        in_time_s = cost_s * frame_s / (0.6 * TICK_S)  # to be done before the next tick
        self.step_s = max(FRAME_SHARE * frame_s, min(in_time_s, SLACK_SHARE * slack_s))

    def end(self, mode: str, frame_s: float) -> None:
        """Plan the next ones, by what this one cost."""
        if self.is_tick:
            self._tick_cost_s = _settled(self._tick_cost_s, self.spent_s)
        else:
            self._refresh_cost_s = _settled(self._refresh_cost_s, self.spent_s)
            self._refresh_period_s = max(
                REFRESH_S, self._refresh_cost_s / REFRESH_LOAD.get(mode, 1)
            )
        period_s = min(max(TICK_S, self._tick_cost_s / TICK_LOAD), SLOWEST_TICK_S)
        self.tick_at_s = self._began_s + period_s - frame_s / 2  # it begins at a frame's end


def _settled(known_s: float, spent_s: float) -> float:
    """Return the usual cost. One that was put off the CPU raises it only a little."""
    return min(spent_s, 1.3 * known_s) if known_s else spent_s
