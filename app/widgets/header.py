"""The words of the header: the frame rate, the verdict, the top cost and the history's legend."""

from collections.abc import Sequence
from typing import NamedTuple

from framescope.core import text
from framescope.layout.area import Area
from framescope.layout.conclusion import Conclusion
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas


class Phrase(NamedTuple):
    rank: int  # where there is too little room, the highest is left out first
    words: str
    colour: int
    gap_em: float = 0.35  # after it
    swatch: int = 0  # the colour of a square before it, which sets it at the right


def pace_phrases(name: str, frame_ns: float, budget_ns: int, is_selection: bool) -> list[Phrase]:
    """`name` is the frame rate, or says which frames are selected."""
    colour = theme.budget_colour(frame_ns, budget_ns, theme.TEXT)
    took = Phrase(4, f"{text.milliseconds(frame_ns)} ms", colour if is_selection else theme.DIM, 1)
    return [Phrase(0, name, theme.ACCENT if is_selection else colour, 0.7), took]


def conclusion_phrases(found: Conclusion) -> list[Phrase]:
    return [
        Phrase(1, found.verdict, theme.GOOD if found.is_on_time else theme.WARN, 0.7),
        *([Phrase(6, "top cost:", theme.DIM)] if found.is_on_time else []),
        Phrase(2, f"{found.cost} {found.took}", theme.TEXT),
        *([Phrase(3, f"at {found.place}", theme.DIM)] if found.place else []),
    ]


def legend_phrases(parts: Sequence[tuple[str, float, int]]) -> list[Phrase]:
    """`parts` are names with their times and colours, the most telling first."""
    return [
        Phrase(
            5 if not index else 6 + index, f"{name} {text.milliseconds(ns)}", theme.DIM, 0.8, colour
        )
        for index, (name, ns, colour) in enumerate(parts)
    ]


def paint(canvas: Canvas, area: Area, phrases: Sequence[Phrase]) -> None:
    """Paint as many of `phrases` as fit."""
    swatch_px = canvas.px(0.95)
    widths = {
        each: canvas.width(each.words) + canvas.px(each.gap_em) + (swatch_px if each.swatch else 0)
        for each in phrases
    }
    while len(widths) > 1 and sum(widths.values()) > area.width:
        del widths[max(widths)]
    x = area.left
    right = area.right - sum(width for each, width in widths.items() if each.swatch)
    for phrase, width in widths.items():
        if phrase.swatch:
            canvas.swatch(area._replace(left=right), phrase.swatch)
            canvas.text(right + swatch_px, area.top, area.height, phrase.words, phrase.colour)
            right += width
        else:
            canvas.label(area._replace(left=x), phrase.words, phrase.colour)
            x += width
