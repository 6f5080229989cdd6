"""Captures that are streamed, cut short or missing frames."""

import itertools
import struct
from dataclasses import replace

import pytest

from framescope.core.formats import registry
from framescope.core.formats.feed import Feed
from framescope.core.live.profiler import Profiler
from framescope.core.model.capture import LOST_FRAMES
from framescope.core.model.sites import Kind
from harness.captures import random_capture
from harness.clock import Clock

pytestmark = pytest.mark.parametrize("suffix", registry.READABLE_SUFFIXES)


def growing_feed(count):
    """Each frame's attachment names a table row, and that a site, which came with the frame."""
    profiler = Profiler(clock=Clock())
    head = profiler.finished_frames()

    def batches():
        for number in range(count):
            with profiler.recorder.scope("physics"):
                site = head.sites.intern(f"function {number}", Kind.CALL)
            row = head.tables["lines"].intern((site, "game.py"))
            profiler.end_frame()
            frame = profiler.finished_frames().frames[-1].with_columns(gil_ns=number)
            yield [frame.with_attachments(lines=struct.pack("<i", row))]

    return Feed(head, batches(), lambda: head)


def functions(capture):
    rows = [struct.unpack("<i", frame.attachments["lines"])[0] for frame in capture.frames]
    return [capture.sites[capture.tables["lines"][row][0]].name for row in rows]


def test_the_attachments_of_a_cut_stream_still_resolve(tmp_path, suffix):
    path = tmp_path / f"run{suffix}"
    path.write_bytes(b"".join(itertools.islice(registry.encoder_for(path)(growing_feed(9)), 4)))
    capture = registry.load(path)
    assert functions(capture) == ["function 0", "function 1", "function 2"]
    assert [frame.columns for frame in capture.frames] == [{"gil_ns": n} for n in range(3)]
    assert capture.is_cut_short and not capture.is_complete

    capture.save(path)
    again = registry.load(path)
    assert again.is_cut_short and "cut short" in again.warnings[0]


def test_a_name_edited_in_json_takes_no_number_that_an_attachment_uses(tmp_path, suffix):
    text = b"".join(registry.encoder_for(".json")(growing_feed(3)))
    (tmp_path / "edited").write_bytes(text.replace(b'"name":"physics"', b'"name":"renamed"'))
    registry.load(tmp_path / "edited").save(tmp_path / f"run{suffix}")
    capture = registry.load(tmp_path / f"run{suffix}")
    assert functions(capture) == ["function 0", "function 1", "function 2"]
    assert "renamed" in {site.name for _, site in capture.sites.items()} and capture.is_complete


def test_a_capture_remembers_that_it_lost_frames(tmp_path, suffix):
    replace(random_capture(1), drops={LOST_FRAMES: 7}).save(tmp_path / f"run{suffix}")
    capture = registry.load(tmp_path / f"run{suffix}")
    assert (capture.lost_frames, capture.is_cut_short, capture.is_complete) == (7, False, False)
