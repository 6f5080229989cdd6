import pytest

from framescope.ui.pacing import LOAD, Pacing

FRAME_S = 1 / 60


def minute(mode, refresh_s, tick_s):
    """Return the refreshes and the ticks of a second, when each costs so much."""
    pacing, refreshed_s, done = Pacing(), -1.0, []
    for now_s in (frame * FRAME_S for frame in range(3600)):
        is_tick = now_s - refreshed_s < pacing.refresh_period_s(is_in_use=False)
        if not is_tick or now_s >= pacing.tick_at_s:
            pacing.begin(now_s, is_tick, FRAME_S)
            pacing.spent_s = tick_s if is_tick else refresh_s
            pacing.end(mode)
            refreshed_s = refreshed_s if is_tick else now_s
            done.append(is_tick)
    return done.count(False) / 60, done.count(True) / 60


@pytest.mark.parametrize("mode", LOAD)
@pytest.mark.parametrize("refresh_s", [0.0005, 0.002, 0.005, 0.009, 0.05])
def test_refreshes_and_ticks_share_one_budget_but_for_a_refresh_a_second(mode, refresh_s):
    refreshes, ticks = minute(mode, refresh_s, refresh_s / 3)
    assert refreshes > 0.95
    assert refreshes * refresh_s + ticks * refresh_s / 3 <= 1.02 * max(LOAD[mode], refresh_s)


def test_a_quick_machine_gets_ticks():
    refreshes, ticks = minute("full", 0.001, 0.0003)
    assert refreshes > 3.5 and ticks > 3.5
