"""The help popup, and the list of warnings and drops."""

from collections.abc import Iterable, Mapping

from framescope.core import text
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.options import Options
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Lettering
from framescope.widgets.tooltip import paint_details

MOST_LINES = 14  # in one column, where there is room for two

_FLAGS = (
    imgui.WindowFlags_.no_title_bar
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.always_auto_resize
    | imgui.WindowFlags_.no_saved_settings
)
_BARE = (
    imgui.WindowFlags_.no_decoration
    | imgui.WindowFlags_.no_move
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_saved_settings
    | imgui.WindowFlags_.no_docking
)


def help_text(
    options: Options, is_file: bool, is_over_game: bool, absences: Iterable[str]
) -> list[Details]:
    """Return the help's sections. `absences` say why some panes and rows are not there."""
    anywhere = (
        (options.mode_key.upper(), "Full overlay, HUD, hidden"),
        (options.pause_key.upper(), "Pause the view and free the cursor"),
        (options.freeze_key.upper(), "Freeze the game, or thaw it"),
        (options.step_key.upper(), "Run one frame of a frozen game"),
        (options.log_key.upper(), "Log a frame's tree"),
        (options.save_key.upper(), "Save the history, or the selection"),
    )
    history = (
        ("Click, drag", "Pick one frame, or several"),
        ("Colours", "What the time was spent on"),
        ("White line", "The budget. Above it, the scale tightens"),
        ("Red dot", "A hitch"),
    )
    timeline = (
        ("Wheel", "Zoom at the pointer"),
        ("Drag", "Pan"),
        ("Shift + drag", "Measure"),
        ("Click a bar", "Its history and source"),
        ("Right click", "Zoom, edit, filter, mute or pin"),
        ("Double-click", "Fit a bar or a frame"),
        ("Click a name", "Fold that track"),
        ("» 12 ms «", "A wait, drawn narrower than it was"),
        ("~, combed bar", "An estimate from samples"),
    )
    hovering = (
        ("Space", "Pause or resume"),
        ("Left, Right", "Step a frame, when paused"),
        ("Home", "Show it all, when paused"),
    )
    missing = [Details("Not shown", note=why)] if (why := " ".join(absences)) else []
    if is_file:
        keys = (("Left, Right", "Step through frames"), ("Home", "Show all of it"))
        return [Details("Frame history", history), Details("Timeline", timeline + keys), *missing]
    if not is_over_game:
        _mode_key, *others = anywhere
        keys_of_ours = Details("Keys", (*others, *hovering))
        return [
            keys_of_ours,
            Details("Frame history", history),
            *missing,
            Details("Timeline", timeline),
        ]
    note = "Drag the header to dock at the top or the bottom."
    return [
        Details("Anywhere", anywhere),
        Details("Frame history", history),
        *missing,
        Details("Timeline", timeline),
        Details("With the pointer on the overlay", hovering, note),
    ]


def notices_text(messages: Iterable[str], drops: Mapping[str, int]) -> list[Details]:
    sections = [Details("Warning", note=text.printable(message)) for message in messages]
    if drops:
        facts = tuple((what, f"{count:,}") for what, count in drops.items())
        sections.insert(0, Details("Not recorded", facts))
    return sections


def _in_columns(sections: list[Details], has_room: bool) -> list[list[Details]]:
    if has_room and len(sections) > 1 and sum(len(each.facts) for each in sections) > MOST_LINES:
        half = (len(sections) + 1) // 2
        return [sections[:half], sections[half:]]
    return [sections]


def begin_bare(name: str, area: Area) -> None:
    """Begin an opaque window in front of all others."""
    imgui.set_next_window_pos(area.top_left)
    imgui.set_next_window_size((area.width, area.height))
    imgui.push_style_color(imgui.Col_.window_bg, theme.POPUP)
    imgui.begin(name, flags=_BARE)
    imgui.pop_style_color()
    imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())


def paint(sections: list[Details], right: float, top: float, lettering: Lettering) -> Area:
    screen, em = imgui.get_io().display_size, imgui.get_font_size()
    top = max(0.0, min(top, screen.y - 27 * em))
    imgui.set_next_window_pos((right, top), pivot=(1, 0))
    imgui.set_next_window_size_constraints((0, 0), (right, screen.y - top))
    imgui.push_style_color(imgui.Col_.window_bg, theme.POPUP)
    imgui.begin("framescope popup", flags=_FLAGS)
    imgui.internal.bring_window_to_display_front(imgui.internal.get_current_window())
    canvas, columns = Canvas(lettering), _in_columns(sections, right > 46 * em)
    widest = min(canvas.px(30), (right - 3 * em) // len(columns))
    for column in columns:
        imgui.begin_group()
        for index, section in enumerate(column):
            imgui.dummy((0, canvas.px(0.7) if index else 0))
            paint_details(canvas, section, widest, canvas.px(6))
        imgui.end_group()
        imgui.same_line(spacing=canvas.px(1.5))
    corner, size = imgui.get_window_pos(), imgui.get_window_size()
    imgui.end()
    imgui.pop_style_color()
    return Area(corner.x, corner.y, corner.x + size.x, corner.y + size.y)
