"""Reads captures back, through the model and through the exported file."""

import inspect
import itertools
import json
from collections import defaultdict

from framescope.core.analysis.frames.frame_table import FrameTable
from framescope.core.analysis.spans.excerpt import Excerpt
from framescope.core.formats.feed import Feed
from framescope.core.formats.trace_event.writer import encode


def here(offset=0):
    return inspect.currentframe().f_back.f_lineno + offset


def excerpt_of(capture):
    return Excerpt(capture, FrameTable.of(capture), 0, 2**63 - 1)


def spans_of(capture, name=None, gpu=None):
    excerpt = excerpt_of(capture)
    spans = [
        excerpt.span(number, depth, index)
        for number, track in excerpt.tracks.items()
        if gpu in (None, track.track.is_gpu)
        for depth, row in track.rows.items()
        for index in range(len(row.site))
    ]
    spans.sort(key=lambda span: (span.start_ns, span.depth))
    return [span for span in spans if name in (None, span.site.name)]


def recorded(profiler, name=None, gpu=None):
    return spans_of(profiler.finished_frames(), name, gpu)


def outline(profiler):
    return [(span.site.name, span.depth, span.duration_ns / 1e6) for span in recorded(profiler)]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def events_of(capture):
    return strict_json(b"".join(encode(Feed.of(capture))))["traceEvents"]


def load_events(path):
    return strict_json(path.read_bytes())["traceEvents"]


def slices(events, category=None, name=None):
    found = [event for event in events if event["ph"] == "X"]
    return [e for e in found if category in (None, e["cat"]) and name in (None, e["name"])]


def assert_no_bar_hides_another(capture):
    for track in excerpt_of(capture).tracks.values():
        for row in track.rows.values():
            assert (row.start_ns[1:] >= row.end_ns[:-1]).all()
    assert_tids_nest(events_of(capture))


def assert_tids_nest(events):
    """Perfetto drops a slice that partly overlaps another of its tid."""
    by_tid = defaultdict(list)
    for event in slices(events):
        start_ns = round(event["ts"] * 1000)
        by_tid[event["tid"]].append((start_ns, -start_ns - round(event["dur"] * 1000)))
    for ranges in by_tid.values():
        ends = []
        for start, minus_end in sorted(ranges):
            ends = list(itertools.takewhile(lambda end, start=start: end > start, ends))
            assert not ends or -minus_end <= ends[-1]
            ends.append(-minus_end)
