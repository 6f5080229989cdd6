"""What C does for the overlay, numpy does the same way."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from framescope.core.analysis.spans import excerpt
from framescope.core.model.records import SPAN
from framescope.core.recorder import backend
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
    assert quads.native, "both pictures would be numpy's"
    in_c = desk.picture()
    monkeypatch.setattr(quads, "native", None)
    assert np.array_equal(desk.picture(), in_c)


def test_blending_on_a_surface_and_taking_it_off():
    pick = np.random.default_rng(1)
    game = pick.integers(0, 256, (5, 11, 4), np.uint8)  # rows of fours, and three more
    overlay = pick.integers(0, 256, game.shape, np.uint8)
    overlay[0], overlay[1, :, 3] = 0, 255
    window, covered = game.copy(), bytearray(game.size)
    cover = backend.load_c().native.cover_pixels
    cover((window.ctypes.data, 44), (overlay.ctypes.data, 44), (11, 5), covered)
    exact = (overlay + game * (1 - overlay[..., 3:] / 255)).clip(0, 255)
    assert np.abs(window - exact).max() < 1.5
    assert np.array_equal(window[0], game[0]) and np.array_equal(window[1], overlay[1])
    cover((window.ctypes.data, 44), (0, 0), (11, 5), covered)
    assert np.array_equal(window, game)
