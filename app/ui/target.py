"""What a dashboard is drawn with: an ImGui context of our own, and a renderer."""

from collections.abc import Callable
from typing import NamedTuple

from framescope.dear_imgui.context import ImGuiContext
from framescope.dear_imgui.library import imgui
from framescope.layout.surface import FONT_PX, Surface
from framescope.renderers.renderer import Renderer
from framescope.view.input_router import InputRouter


class Target(NamedTuple):
    context: ImGuiContext
    renderer: Renderer
    made_for: tuple[int, int]  # a size in pixels

    @classmethod
    def make(cls, surface: Surface, make_renderer: Callable[[], Renderer]) -> "Target":
        context = ImGuiContext()
        with context:
            imgui.get_io().display_size = imgui.ImVec2(*surface.pixel_size)
            renderer, style = make_renderer(), imgui.get_style()
            style.anti_aliased_fill = style.anti_aliased_lines = not renderer.is_software
        return cls(context, renderer, surface.pixel_size)

    def fits(self, surface: Surface) -> bool:
        """Return whether it can draw at that size. A software renderer has only one."""
        return not self.renderer.is_software or surface.pixel_size == self.made_for

    def feed(self, router: InputRouter, surface: Surface, text_percent: int, step_s: float) -> None:
        """Give the context, which must be current, all that its next frame needs."""
        # ImGui works in real pixels, so that text is sharp at fractional scales too.
        events = [router.events.popleft() for _ in range(len(router.events))]
        self.context.feed(events, *surface.pointer_scales)
        io, style = imgui.get_io(), imgui.get_style()
        io.display_size = imgui.ImVec2(*surface.pixel_size)
        io.delta_time = min(max(step_s, 1e-5), 1.0)
        io.mouse_draw_cursor = router.cursor_is_hidden and router.has_pointer
        style.font_size_base = surface.scaled_font_px(text_percent)
        style.mouse_cursor_scale = surface.font_px / FONT_PX

    def close(self) -> None:
        with self.context:
            self.renderer.close()
        self.context.destroy()
