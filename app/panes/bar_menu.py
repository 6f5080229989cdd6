"""The menu that a right click on a bar opens."""

from collections.abc import Callable
from typing import NamedTuple

from framescope.core import text
from framescope.core.model.conditions import TraceState
from framescope.dear_imgui.library import imgui
from framescope.layout import wording
from framescope.layout.area import Area
from framescope.view import actions, desktop
from framescope.view.state import BarMenu, ViewState
from framescope.widgets import popups, theme
from framescope.widgets.canvas import Canvas, Lettering, Pointer

WIDTH_EM, ROW_EM = 16, 1.55


class _Item(NamedTuple):
    name: str
    face: str
    act: Callable[[], object]


def _items(view: ViewState, menu: BarMenu) -> list[_Item]:
    site, items = menu.site, [_Item("zoom", "Zoom to it", menu.zoom)]
    items.append(_Item("source", "Show its source and history", lambda: view.inspect(site)))
    if site.file:
        face = f"Edit {wording.place(site.file, site.line)}"
        items.append(
            _Item("editor", face, lambda: view.tell(desktop.open_editor(site.file, site.line)))
        )
    is_filter = view.filter == site.name
    face, words = ("Clear the filter", "") if is_filter else ("Filter by its name", site.name)
    items.append(_Item("filter", face, lambda: setattr(view, "filter", words)))
    if (state := actions.trace_state(view, site)) is not None:
        face = "Unmute" if state.is_muted else "Mute: record it no more"
        items.append(_Item("mute", face, lambda: actions.toggle_muted(view, site)))
        face = "Unpin" if state == TraceState.PINNED else "Pin: record every call"
        items.append(_Item("pin", face, lambda: actions.toggle_pinned(view, site)))
    return items


def draw(view: ViewState, menu: BarMenu, lettering: Lettering, buttons: dict[str, Pointer]) -> Area:
    """Draw the menu in a window of its own, and return its area. Any click closes it."""
    items, em, screen = _items(view, menu), imgui.get_font_size(), imgui.get_io().display_size
    row_px, pad = round(ROW_EM * em), round(0.3 * em)
    width, height = round(WIDTH_EM * em), (len(items) + 1) * row_px + 2 * pad
    left, top = max(0, min(menu.x, screen.x - width)), max(0, min(menu.y, screen.y - height))
    area = Area(left, top, left + width, top + height)
    popups.begin_bare("framescope menu", area)
    canvas = Canvas(lettering)
    row = Area(left + pad, top + pad, area.right - pad, top + pad + row_px)
    canvas.label(row._replace(left=row.left + pad), text.printable(menu.site.name), theme.DIM)
    for item in items:
        row = row.lowered(row_px)
        pointer = buttons[f"menu {item.name}"] = canvas.pointer(item.name, row)
        if pointer.hovered:
            canvas.fill(row, theme.faded(theme.ACCENT, 0.22), 0.25 * em)
        canvas.label(row._replace(left=row.left + pad), item.face, theme.TEXT)
        if pointer.clicked:
            view.popup = ""
            item.act()
    if imgui.is_mouse_clicked(0) and not area.contains(*imgui.get_mouse_pos()):
        view.popup = ""
    imgui.end()
    return area
