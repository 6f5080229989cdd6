"""What C does for the overlay, numpy does the same way."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framescope.core import excerpt
from framescope.core.records import SPAN
from framescope.widgets import quads

TIMES = st.integers(-(2**63), 2**63 - 1)
SPANS = st.tuples(TIMES, TIMES, st.integers(0, 2**32 - 1), st.sampled_from([0, 1, 5, 256, 70_000]))


@given(st.lists(st.lists(SPANS, max_size=8), max_size=4))
def test_rows(blocks):
    def listed(rows):
        return {depth: [column.tolist() for column in row] for depth, row in rows.items()}

    parts = tuple(b"".join(SPAN.pack(*span) for span in spans) for spans in blocks)
    assert listed(excerpt._rows_in_c(parts, sum(map(len, blocks)))) == listed(excerpt._rows(parts))


def test_the_picture(desk, monkeypatch):
    desk.press("f4")
    in_c = desk.picture()
    monkeypatch.setattr(quads, "_native", None)
    assert np.array_equal(desk.picture(), in_c)
