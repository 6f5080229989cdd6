"""Where the full overlay and its parts go. Nothing here depends on what the frames hold."""

import math
from typing import NamedTuple

from framescope.layout.area import Area

# Live, it takes a third of the window, but no less than it can be read in, nor more than it needs.
LIVE_SHARE, CRAMPED_SHARE = 1 / 3, 0.435
LEAST_LIVE_EM, SNUG_LIVE_EM, MOST_LIVE_EM = 11.5, 15.5, 24
PAUSED_SHARE = 0.86
PANE_EM, LEAST_PANE_EM, TALL_PANE_SHARE = 17, 8, 0.3
MOST_TIMELINE_SHARE = 0.36
WIDE_EM = 70  # from here on, two things stand side by side
SIDE_SHARE = 0.46


class Wishes(NamedTuple):
    is_at_bottom: bool
    is_grown: bool  # as it is while paused
    has_pane: bool
    timeline_px: float  # 0 for the usual height


class Placement(NamedTuple):
    """A part that has no room is None."""

    window: Area
    header: Area
    history: Area | None
    timeline: Area | None
    tabs: Area
    pane: Area | None


class Spacing(NamedTuple):
    em: float
    pad_px: float  # inside the window's edge
    row_px: float  # the height of a button

    @property
    def gap_px(self) -> int:
        return round(0.3 * self.em)


def is_too_small(screen: Area, em: float, is_grown: bool) -> bool:
    """Return whether the full overlay would be unreadable, or would leave nothing to play in."""
    return screen.width < 18 * em or screen.height < (11 if is_grown else 15) * em


def history_px(height_px: float, em: float) -> int:
    """Return the height of the history, in a window of `height_px`."""
    return round(em * (4.2 if height_px > 62 * em else 3.1 if height_px > 44 * em else 2.4))


def _live_px(screen: Area, em: float) -> int:
    snug_px = max(LEAST_LIVE_EM * em, min(SNUG_LIVE_EM * em, CRAMPED_SHARE * screen.height))
    return math.floor(min(max(LIVE_SHARE * screen.height + 0.3 * em, snug_px), MOST_LIVE_EM * em))


def usual_timeline_px(screen: Area, spacing: Spacing) -> float:
    """Return the height that the timeline has while live."""
    return _live_px(screen, spacing.em) - _fixed_px(screen, spacing)


def _fixed_px(screen: Area, spacing: Spacing) -> float:
    em, pad_px, row_px = spacing
    return 2 * (pad_px + row_px) + 3 * spacing.gap_px + history_px(screen.height, em)


def place(screen: Area, spacing: Spacing, wishes: Wishes) -> Placement:
    """Return the parts' areas. Opening, changing or closing a pane never moves the tabs."""
    (em, pad_px, row_px), gap_px = spacing, spacing.gap_px
    fixed_px, usual_px = _fixed_px(screen, spacing), usual_timeline_px(screen, spacing)
    most_px = round(PAUSED_SHARE * screen.height) - fixed_px
    timeline_px = min(wishes.timeline_px or usual_px, max(most_px, usual_px))
    timeline_px = min(max(timeline_px, 3 * em), screen.height - fixed_px)
    pane_px = round(min(max(PANE_EM * em, TALL_PANE_SHARE * screen.height), most_px - timeline_px))
    if wishes.is_grown and is_too_small(screen, em, is_grown=False):
        timeline_px = screen.height - fixed_px
    has_own_room = wishes.has_pane and wishes.is_grown and pane_px >= LEAST_PANE_EM * em
    height_px = fixed_px + timeline_px + (pane_px if has_own_room else 0)

    top = screen.bottom - height_px if wishes.is_at_bottom else screen.top
    window = screen._replace(top=top, bottom=top + height_px)
    rest = Area(window.left + pad_px, top + pad_px, window.right - pad_px, window.bottom - pad_px)
    header, rest = rest.split_top(row_px, gap_px)
    pane = None
    if has_own_room and not wishes.is_at_bottom:
        rest, pane = rest.split_top(rest.height - pane_px, gap_px)
    rest, tabs = rest.split_top(rest.height - row_px - gap_px, gap_px)
    if has_own_room and wishes.is_at_bottom:
        rest, pane = rest.split_top(rest.height - pane_px, gap_px)
    if wishes.has_pane and not pane:
        if rest.width < WIDE_EM * em:
            return Placement(window, header, None, None, tabs, rest)
        rest, pane = rest.split_left(round((1 - SIDE_SHARE) * rest.width), round(0.9 * em))
    history, timeline = rest.split_top(history_px(screen.height, em), gap_px)
    return Placement(window, header, history, timeline, tabs, pane)
