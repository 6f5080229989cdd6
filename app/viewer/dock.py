"""The viewer's dock: the timeline above and the panes below, each in a window that can be moved."""

from collections.abc import Sequence

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.panes.pane import Pane

TIMELINE = "Timeline"
_DOCKED = (
    imgui.WindowFlags_.no_scrollbar
    | imgui.WindowFlags_.no_scroll_with_mouse
    | imgui.WindowFlags_.no_collapse
)


class Dock:
    def __init__(self) -> None:
        self.rising = ""  # the title of a pane on its way to the front, which takes some frames
        self.is_wide = False  # the inspector stands beside the other panes
        self._docked_for: tuple[bool, list[str]] | None = None

    def draw(self, area: Area, panes: Sequence[Pane]) -> None:
        """Fill the current ImGui window. The panes are docked anew if they or its shape changed."""
        builder, root = imgui.internal, imgui.get_id("root")
        is_wide = self.is_wide = area.width > 70 * imgui.get_font_size()
        wanted = is_wide, [pane.title for pane in panes]
        if wanted != self._docked_for or not builder.dock_builder_get_node(root):
            self._docked_for = wanted
            _split(root, area, is_wide, panes)
            self.rising = self.rising or panes[0].title
        # ImGui takes all of a window's shrinking from its central node, which is the timeline.
        if central := builder.dock_builder_get_central_node(root):
            central.set_local_flags(0)
        imgui.dock_space(root, flags=builder.DockNodeFlagsPrivate_.no_window_menu_button)

    def raise_pane(self) -> None:
        """Bring the `rising` pane to the front, once ImGui has docked its window."""
        if self.rising and imgui.get_frame_count() > 2:
            imgui.set_window_focus(self.rising)
            self.rising = ""


def begin_docked(title: str) -> Area | None:
    """Begin a docked window, and return its room: None if it is hidden or too small to use."""
    is_visible, _ = imgui.begin(title, flags=_DOCKED)
    if not is_visible:
        return None
    corner, room = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()
    imgui.dummy((0, 0))
    if min(room.x / 3, room.y) <= 4 * imgui.get_font_size():
        return None
    return Area(corner.x, corner.y, corner.x + room.x, corner.y + room.y)


def _split(root: int, area: Area, is_wide: bool, panes: Sequence[Pane]) -> None:
    builder = imgui.internal
    builder.dock_builder_add_node(root, builder.DockNodeFlagsPrivate_.dock_space)
    builder.dock_builder_set_node_size(root, (area.width, area.height))
    halves = builder.dock_builder_split_node(root, imgui.Dir.down, 0.52)
    builder.dock_builder_dock_window(TIMELINE, halves.id_at_opposite_dir)
    left = right = halves.id_at_dir
    if is_wide:
        sides = builder.dock_builder_split_node(left, imgui.Dir.right, 0.42)
        left, right = sides.id_at_opposite_dir, sides.id_at_dir
    for pane in panes:
        builder.dock_builder_dock_window(pane.title, right if pane.stands_beside else left)
    builder.dock_builder_finish(root)
