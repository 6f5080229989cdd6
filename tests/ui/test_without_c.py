"""What C does for the overlay, numpy does the same way."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from framescope.core import extension
from framescope.core.analysis.spans import excerpt
from framescope.core.model.records import SPAN
from framescope.widgets import quads

TIMES = st.integers(-(2**63), 2**63 - 1)
SPANS = st.tuples(TIMES, TIMES, st.integers(0, 2**32 - 1), st.sampled_from([0, 1, 5, 256, 70_000]))


@given(st.lists(st.lists(SPANS, max_size=8), max_size=4))
def test_rows(blocks):
    def listed(rows):
        return {depth: [column.tolist() for column in row] for depth, row in rows.items()}

    parts = tuple(b"".join(SPAN.pack(*span) for span in spans) for spans in blocks)
    assert listed(excerpt._rows_in_c(parts, sum(map(len, blocks)))) == listed(excerpt._rows(parts))


@pytest.mark.parametrize("mode", ["paused", "full", "hud"])
def test_the_picture(play, open_desk, monkeypatch, mode):
    play(130 if mode == "hud" else 40)  # more than the HUD shows
    desk = open_desk(overlay="hud" if mode == "hud" else "full")
    if mode == "paused":
        desk.press("f4")
    assert quads.native, "both pictures would be numpy's"
    in_c = desk.picture()
    monkeypatch.setattr(quads, "native", None)
    monkeypatch.setattr(extension, "native", None)
    assert np.array_equal(desk.picture(), in_c)
