"""The words of the header: the frame rate, the verdict, the top cost and the history's legend."""

from collections.abc import Sequence
from typing import NamedTuple

from framescope.core import text
from framescope.layout.area import Area
from framescope.layout.conclusion import Conclusion
from framescope.layout.trail import Trail
from framescope.widgets import figures, theme
from framescope.widgets.canvas import Canvas
from framescope.widgets.moving import MovingParts, Reading


class Phrase(NamedTuple):
    rank: int  # where there is too little room, the highest is left out first
    words: str
    colour: int
    gap_em: float = 0.35  # after it
    swatch: int = 0  # the colour of a square before it, which sets it at the right
    figure: Reading | None = None  # after the words

    def text(self, trail: Trail) -> str:
        figure, _ = self.figure(trail) if self.figure else ("", 0)
        return self.words + figure


def rate_phrases(budget_ns: int) -> list[Phrase]:
    took = figures.milliseconds(figures.frame_ns, theme.DIM, " ms")
    return [
        Phrase(0, "", 0, 0.7, figure=figures.frame_rate(budget_ns)),
        Phrase(4, "", 0, 1, figure=took),
    ]


def felt_phrases(rate: str, colour: int, took_ns: float) -> list[Phrase]:
    return [
        Phrase(0, rate, colour, 0.7),
        Phrase(4, f"{text.milliseconds(took_ns)} ms", theme.DIM, 1),
    ]


def selection_phrases(name: str, budget_ns: int) -> list[Phrase]:
    took = figures.milliseconds(figures.frame_ns, theme.TEXT, " ms", budget_ns)
    return [Phrase(0, name, theme.ACCENT, 0.7), Phrase(4, "", 0, 1, figure=took)]


def conclusion_phrases(found: Conclusion) -> list[Phrase]:
    return [
        Phrase(1, found.verdict, theme.GOOD if found.is_on_time else theme.WARN, 0.7),
        *([Phrase(6, "top cost:", theme.DIM)] if found.is_on_time else []),
        Phrase(2, f"{found.cost} {found.took}", theme.TEXT),
        *([Phrase(3, f"at {found.place}", theme.DIM)] if found.place else []),
    ]


def legend_phrases(parts: Sequence[tuple[str, figures.Time, int]]) -> list[Phrase]:
    """`parts` are names with their times and colours, the most telling first."""
    return [
        Phrase(
            6 + index if index else 5,
            f"{name} ",
            theme.DIM,
            0.8,
            colour,
            figures.milliseconds(time, theme.DIM),
        )
        for index, (name, time, colour) in enumerate(parts)
    ]


def paint(canvas: Canvas, area: Area, phrases: Sequence[Phrase], moving: MovingParts) -> None:
    """Paint as many of `phrases` as fit."""
    swatch_px = canvas.px(0.95)
    widths = {
        each: canvas.width(each.text(moving.trail))
        + canvas.px(each.gap_em)
        + (swatch_px if each.swatch else 0)
        for each in phrases
    }
    while len(widths) > 1 and sum(widths.values()) > area.width:
        del widths[max(widths, key=lambda each: each.rank)]
    x = area.left
    right = area.right - sum(width for each, width in widths.items() if each.swatch)
    for phrase, width in widths.items():
        if phrase.swatch:
            canvas.swatch(area._replace(left=right), phrase.swatch)
            left, right = right + swatch_px, right + width
        else:
            left, x = x, x + width
        if phrase.words:
            canvas.label(area._replace(left=left), phrase.words, phrase.colour)
        if phrase.figure:
            moving.figure(
                canvas, area._replace(left=left + canvas.width(phrase.words)), phrase.figure
            )
