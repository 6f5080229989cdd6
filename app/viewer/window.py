"""The viewer's window. It sleeps until there is input."""

import os
import signal
import warnings
from typing import Any

import glfw

from framescope.cli import file_commands
from framescope.cli.terminal import UsageError
from framescope.core.live.profiler import Profiler
from framescope.dear_imgui.library import imgui
from framescope.hosts.glfw.window import key_name
from framescope.layout.surface import Surface
from framescope.options import Options
from framescope.renderers.gl.renderer import GlRenderer
from framescope.ui.refresher import Refresher
from framescope.view.state import ViewState
from framescope.viewer.file_dialog import FileDialog
from framescope.viewer.panels import ViewerPanels

SIZE = (1400, 860)


def _open_window(wanted_size: tuple[int, int]) -> Any:
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        window = None
        if glfw.init():
            screen = glfw.get_video_mode(glfw.get_primary_monitor()).size
            size = [
                min(wanted, room * 9 // 10)
                for wanted, room in zip(wanted_size, screen, strict=True)
            ]
            glfw.window_hint(glfw.SCALE_TO_MONITOR, True)
            window = glfw.create_window(*size, "framescope", None, None)
    if not window:
        why = complaints[0].message if complaints else "no reason given"
        raise UsageError(f"cannot open a window ({why}). `framescope report` needs none")
    glfw.make_context_current(window)
    glfw.swap_interval(1)
    return window


def _renderer() -> GlRenderer:
    imgui.get_io().config_flags |= imgui.ConfigFlags_.docking_enable  # only before the first frame
    return GlRenderer()


class Viewer:
    def __init__(self, size: tuple[int, int] = SIZE) -> None:
        self.window = window = _open_window(size)
        profiler = Profiler()
        profiler.pause()
        self.refresher = Refresher(ViewState(profiler, Options(), None), ViewerPanels)
        assert isinstance(self.refresher.panels, ViewerPanels)
        self.panels, router = self.refresher.panels, self.refresher.input
        self.refresher.view.set_clipboard = lambda text: not glfw.set_clipboard_string(window, text)
        glfw.set_cursor_pos_callback(window, lambda _, x, y: router.mouse_move((x, y)))
        glfw.set_cursor_enter_callback(window, lambda _, is_in: is_in or router.mouse_move(None))
        glfw.set_mouse_button_callback(
            window, lambda _, n, down, __: router.mouse_button(n, bool(down))
        )
        glfw.set_scroll_callback(window, lambda _, right, up: router.mouse_wheel(right, up))
        glfw.set_key_callback(
            window, lambda _, key, __, down, ___: router.key(key_name(key), bool(down))
        )
        glfw.set_char_callback(window, lambda _, code: router.text(chr(code)))
        glfw.set_window_focus_callback(window, lambda *_: router.release_all())
        glfw.set_window_refresh_callback(window, lambda _: setattr(router, "changed", True))
        glfw.set_drop_callback(window, lambda _, paths: self.drop(paths))
        self._title = ""

    def drop(self, paths: list[str]) -> None:
        """Of two files, the older is the one to compare with."""
        *older, newest = sorted(
            paths, key=lambda path: os.path.getmtime(path) if os.path.exists(path) else 0
        )
        problem = self.panels.open(newest) or (self.panels.compare_with(older[-1]) if older else "")
        self.refresher.view.tell(problem)
        self.panels.dialog, self.refresher.input.changed = None, True

    def draw(self) -> None:
        from OpenGL import GL  # it picks its platform on import, so after there is a context

        window, was_raising = self.window, self.panels.is_raising
        sizes = glfw.get_framebuffer_size(window), glfw.get_window_size(window)
        GL.glClearColor(0.04, 0.05, 0.07, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        self.refresher.draw(Surface(*sizes, glfw.get_window_content_scale(window)[0]), _renderer)
        glfw.swap_buffers(window)
        self.refresher.input.changed |= was_raising or self.panels.is_raising
        if self._title != self.panels.path:
            self._title = self.panels.path
            name = os.path.basename(self._title).encode(errors="replace").decode()
            glfw.set_window_title(window, f"{name} - framescope")

    def run(self) -> None:
        refresher, window = self.refresher, self.window
        while not glfw.window_should_close(window):
            is_visible = Surface(*[glfw.get_framebuffer_size(window)] * 2).is_drawable
            if is_visible and (refresher.is_unsettled or refresher.input.hidden_keys()):
                self.draw()
                glfw.poll_events()
            else:
                glfw.wait_events()


def show(path: str | None, earlier: str | None) -> None:
    captures = [file_commands.load(each) if each else None for each in (path, earlier)]
    viewer = Viewer()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler cannot wake the wait
    if path:
        viewer.panels.open(path, captures[0])
    else:
        here = os.path.join(os.getcwd(), "")
        viewer.panels.dialog = FileDialog("Open", "Open", here, viewer.panels.open)
    if earlier:
        viewer.panels.compare_with(earlier, captures[1])
    try:
        viewer.run()
    finally:
        glfw.terminate()
