"""Muted calls are still counted."""

import sys

import pytest

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.model import muted_calls
from framescope.core.model.sites import Kind
from harness.spans import recorded

# A real frame is long beside these, and what counting may cost depends on that.
GAME = """import zlib, fractions, time
half = fractions.Fraction(1, 2)
def tiny(): pass
def sprite(): zlib.adler32(b"")
def loops(count):
    for _ in range(count): tiny()
    for _ in range(count): zlib.crc32(b"")
    for _ in range(count): sprite()
    for _ in range(count): fractions.Fraction.conjugate(half)
    for _ in range(count): half.numerator
def play(counts):
    for count in counts:
        loops(count)
        profiler.closer.start_ns -= 250_000_000
        profiler.end_frame()
"""
NAMES = ("tiny", "crc32", "sprite", "adler32", "Real.conjugate", "Fraction.numerator")


def listed(capture, name):
    """Return each count of a site, by frame."""
    return {
        frame.number: calls
        for frame in capture.frames
        for site, calls, _ in muted_calls.MUTED_CALL.iter_unpack(
            frame.attachments.get(muted_calls.ATTACHMENT, b"")
        )
        if capture.sites[site].name == name
    }


@pytest.mark.parametrize(
    "counts",
    [[300] * 40, [250] * 30 + [1000] * 30, [300, 0, 0, 0, 0] * 20],
    ids=["steady", "growing", "now and then"],
)
def test_counts_are_exact_where_taken_and_right_in_sum(trace, counts):
    capture = trace(GAME + f"play({counts})")["capture"]
    frames = capture.frames[10 : len(counts)]
    rows = {row.site.name: row for row in statistics.flat(capture, frames)}
    for name in NAMES:
        taken = {
            frame: n for frame, n in listed(capture, name).items() if 10 <= frame < len(counts)
        }
        assert taken and taken == {frame: counts[frame] for frame in taken}, name
    totals = CallCounts(capture, frames)
    for site in totals.muted:
        assert totals.without_spans(site, 0, False) == pytest.approx(sum(counts[10:]), rel=0.25), (
            site
        )
    assert rows["counting muted calls"].site.kind == Kind.OVERLAY


def test_cheap_sites_are_counted_in_runs_of_frames_that_need_no_planning(trace):
    counts = [300 + number % 7 for number in range(200)]
    planning = """
census, plans = profiler.tracer._census, []
choose = census._choose
census._choose = lambda frame, counted: (plans.append(frame), choose(frame, counted))
"""
    found = trace(GAME + planning + f"play({counts})")
    taken = {frame: n for frame, n in listed(found["capture"], "tiny").items() if 50 <= frame < 200}
    assert len(taken) > 50 and taken == {frame: counts[frame] for frame in taken}
    assert len([frame for frame in found["plans"] if frame >= 50]) < 50


def test_a_count_that_would_slow_the_frame_is_given_up(trace):
    source = """import zlib
for _ in range(6):
    for _ in range(60_000): zlib.crc32(b"")
    profiler.closer.start_ns = profiler.now_ns()
    profiler.end_frame()
"""
    counts = listed(trace(source)["capture"], "crc32")
    assert muted_calls.UNCOUNTED in counts.values() and len(counts) <= 3
    assert set(counts.values()) <= {muted_calls.UNCOUNTED, 60_000, 0}


def test_pinning_any_kind_of_call(trace, profiler):
    source = f"""play([2000] * 6)
from framescope.core.model.conditions import TraceState
for number, site in profiler.sites.items():
    if site.name in {NAMES} and site.name != "sprite":
        profiler.tracer.set_state(number, TraceState.PINNED)
play([2000])
"""
    trace(GAME + source)
    last = [span.site.name for span in recorded(profiler) if span.frame == 6]
    assert [last.count(name) for name in NAMES] == [2000, 2000, 0, 2000, 2000, 2000]


def test_a_rare_call_from_muted_code_has_its_span(trace, profiler):
    trace("""def explode(): pass
def move(): pass
def think(is_hit):
    move()
    if is_hit: explode()
for frame in range(30):
    for n in range(5000): think(frame > 20 and not n)
    profiler.end_frame()
""")
    assert len(recorded(profiler, "explode")) == 9


def test_deep_recursion_mutes_itself(trace):
    source = "def down(n): return n and down(n - 1)\nfor _ in range(5): down(500)"
    assert trace(source)["states"] == {"down": "TINY"}


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="only the frame hook watches calls")
def test_native_calls_come_back_when_their_caller_is_calm_again(trace, profiler):
    trace("""import zlib
def step(count):
    zlib.crc32(b"")
    for _ in range(count): pass
for frame in range(40):
    step(5000 if frame < 2 else 1)
    profiler.closer.start_ns -= 250_000_000
    profiler.end_frame()
""")
    assert [span.frame for span in recorded(profiler, "crc32")][-20:] == list(range(20, 40))
