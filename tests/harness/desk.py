"""The overlay in a real GL window of this process, with input fed by hand."""

from OpenGL import GL

from framescope.layout.surface import Surface
from framescope.options import Options
from framescope.renderers.gl.renderer import GlRenderer
from framescope.ui.overlay_dashboard import OverlayDashboard
from framescope.ui.refresher import Refresher
from framescope.view.state import ViewState
from games.finder import bar_centre, history_point
from harness.waiting import wait_until
from harness.windows import pixels


class Desk:
    def __init__(self, source, size, scale=1, **options):
        self.surface = Surface((round(size[0] * scale), round(size[1] * scale)), size)
        self.scale = scale
        self.refresher = Refresher(OverlayDashboard(ViewState(source, Options(**options))))
        self.view, self.input = self.refresher.view, self.refresher.input
        self.dashboard = self.refresher.dashboard

    def settle(self):
        self.refresher.refresh()
        for _ in range(5):
            GL.glClearColor(0.2, 0.4, 0.6, 1)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
            self.refresher.draw(self.surface, GlRenderer)

    def catch_up(self):
        """A whole refresh, as a host makes one after its presents."""
        refresher = self.refresher
        refresher.refresh()
        wait_until(
            lambda: refresher._refreshed_s and not refresher._building, step=refresher.catch_up
        )

    def draw_unseen(self):
        """Quick, since a software driver has no pixels to fill."""
        render, GlRenderer.render = GlRenderer.render, lambda *_: None
        try:
            self.refresher.refresh()
            self.refresher.draw(self.surface, GlRenderer)
        finally:
            GlRenderer.render = render

    def picture(self):
        self.settle()
        return pixels(*self.surface.pixel_size)

    def bar(self, name, **which):
        return bar_centre(self.refresher, name, **which)

    def history_bar(self, position):
        return history_point(self.refresher, position)

    def move(self, point):
        """`point` is in framebuffer pixels."""
        taken = self.input.mouse_move((point[0] / self.scale, point[1] / self.scale))
        self.settle()
        return taken

    def button(self, down):
        taken = self.input.mouse_button(0, down)
        self.settle()
        return taken

    def click(self, point, times=1):
        self.move(point)
        for down in (True, False) * times:
            self.input.mouse_button(0, down)
        self.settle()
        self.settle()

    def click_button(self, name):
        area = self.dashboard.buttons[name].area
        self.click(((area.left + area.right) / 2, (area.top + area.bottom) / 2))

    def drag(self, start, end):
        self.move(start)
        self.button(True)
        self.move(((start[0] + end[0]) / 2, (start[1] + end[1]) / 2))
        self.move(end)
        self.button(False)

    def wheel(self, notches):
        self.input.mouse_wheel(0, notches)
        self.settle()

    def press(self, key):
        taken = self.input.key(key, True)
        self.input.key(key, False)
        self.settle()
        return taken

    def tooltip(self, point):
        self.move(point)
        details = self.dashboard.tooltip
        return {"title": details.title, **dict(details.facts)}
