"""The pause button, the headline figures, the filter box and the small buttons."""

from typing import NamedTuple

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.headline import Headline
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer

MAX_FILTER_LENGTH = 200


class Toolbar(NamedTuple):
    paused: bool | None  # None for a file, which has no pause and no HUD
    headline: Headline | None
    selected: str  # such as "Frame 12"
    budget_ns: int
    gpu_is_doubtful: bool
    filter: str
    notices: int
    popup: str


class ToolbarInput(NamedTuple):
    buttons: dict[str, Pointer]
    figures: Pointer
    filter_area: Area
    filter: str
    is_typing: bool


def paint(canvas: Canvas, area: Area, gutter_px: float, bar: Toolbar) -> ToolbarInput:
    gap = canvas.px(0.35)
    buttons, faces = {}, [("help", "?", theme.DIM)]
    if bar.paused is None:
        gutter_px = 0
    else:
        buttons["pause"] = _pause(
            canvas, area._replace(right=area.left + gutter_px - gap), bar.paused
        )
        faces.append(("hud", "HUD", theme.DIM))

    right = area.right
    if bar.notices:
        faces.append(("notices", f"! {bar.notices}", theme.WARN))
    for name, face, colour in faces:
        width = max(area.height, canvas.width(face) + canvas.px(0.9))
        button = area._replace(left=round(right - width), right=right)
        buttons[name] = canvas.button(name, button, theme.ACCENT if bar.popup == name else 0)
        canvas.centred(button, face, colour)
        right = button.left - gap

    width = round(min(max(canvas.px(5), 0.12 * area.width), canvas.px(14)))
    imgui.set_cursor_screen_pos((right - width, area.top))
    imgui.set_next_item_width(width)
    flags = imgui.InputTextFlags_.escape_clears_all
    _, typed = imgui.input_text_with_hint("##filter", "Filter", bar.filter, flags)
    canvas.width(typed)  # to notice glyphs that are missing
    is_typing = imgui.is_item_active()

    figures = area._replace(left=area.left + gutter_px, right=right - width - gap)
    if bar.headline:
        _figures(canvas, figures, bar, bar.headline)
    box = area._replace(left=right - width, right=right)
    pointer = canvas.pointer("figures", figures)
    return ToolbarInput(buttons, pointer, box, typed[:MAX_FILTER_LENGTH], is_typing)


def _pause(canvas: Canvas, area: Area, paused: bool) -> Pointer:
    pointer = canvas.button("pause", area, theme.ACCENT if paused else 0)
    face, size = "Resume" if paused else "Pause", canvas.px(0.7)
    left = round((area.left + area.right - canvas.width(face) - 1.6 * size) / 2)
    top = round((area.top + area.bottom - size) / 2)
    if paused:
        corners = (left, top), (left + size, top + size / 2), (left, top + size)
        canvas.list.add_triangle_filled(*corners, theme.ACCENT)
    else:
        third = round(size / 3)
        for x in (left, left + size - third - 1):
            canvas.fill(Area(x, top, x + third, top + size), theme.TEXT)
    canvas.text(left + 1.6 * size, area.top, area.height, face, theme.TEXT)
    return pointer


def _figures(canvas: Canvas, area: Area, bar: Toolbar, line: Headline) -> None:
    """Paint as many figures as fit, leaving out the least useful."""

    def timed(label: str, time_ns: float, rank: int, within: int = theme.TEXT) -> _Figure:
        colour = theme.budget_colour(time_ns, bar.budget_ns, within)
        return _Figure(rank, label, text.milliseconds(time_ns), "", colour)

    frame = timed("", line.frame_ns, 1)._replace(unit="ms")
    figures = [
        _Figure(0, "", bar.selected, "", theme.ACCENT)
        if bar.selected
        else _Figure(0, "", f"{line.fps:.0f}", "FPS", frame.colour),
        frame,
        timed("CPU", line.work_ns, 2, theme.GOOD),
    ]
    if line.gpu_ns is not None:
        gpu = timed("GPU", line.gpu_ns, 4, theme.GPU)
        figures.append(gpu._replace(unit="?", colour=theme.FAINT) if bar.gpu_is_doubtful else gpu)
    if line.p50_ns != line.max_ns or not bar.selected:
        ranked = (("p50", line.p50_ns, 5), ("p95", line.p95_ns, 6), ("p99", line.p99_ns, 3))
        figures += [timed(*each) for each in (*ranked, ("max", line.max_ns, 7))]

    space, gap = canvas.px(0.28), canvas.px(0.85)
    widths = {
        figure: sum(canvas.width(word) + space for word in figure.words if word) + gap - space
        for figure in figures
    }
    while widths and sum(widths.values()) > area.width + gap - space:
        del widths[max(widths)]
    x = area.left + space
    for figure in widths:
        for word, colour in zip(figure.words, (theme.DIM, figure.colour, theme.DIM), strict=True):
            x = canvas.text(x, area.top, area.height, word, colour) + space if word else x
        x += gap - space


class _Figure(NamedTuple):
    rank: int
    label: str
    value: str
    unit: str
    colour: int

    @property
    def words(self) -> tuple[str, str, str]:
        return self.label, self.value, self.unit
