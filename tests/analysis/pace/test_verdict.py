from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import Verdict, by_split

MS = 1_000_000


def verdict_on(**parts_ms):
    return by_split([parts_ms.get(part.name.lower(), 0) * MS for part in Part], 0, 16.7 * MS)


def test_our_own_time_does_not_turn_a_slow_present_into_slow_work():
    assert verdict_on(work=8, overlay=3, present=10) == Verdict.PRESENT
    assert verdict_on(work=11, overlay=3, present=10) == Verdict.CPU
    assert verdict_on(work=2, overlay=12, present=10) == Verdict.CPU
