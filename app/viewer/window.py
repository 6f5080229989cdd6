"""The viewer's window. It sleeps until there is input, or a game has made more frames."""

import os
import signal
from dataclasses import replace
from typing import Any

from framescope.core import real_time
from framescope.core.model.capture import Capture
from framescope.core.notices import UnsupportedError
from framescope.dear_imgui.library import imgui
from framescope.layout.surface import Surface
from framescope.options import Options
from framescope.renderers.gl.renderer import GlRenderer
from framescope.ui.refresher import Refresher
from framescope.view.key_names import glfw_key_name
from framescope.view.state import ViewState
from framescope.viewer.docked_dashboard import DockedDashboard
from framescope.viewer.file_source import FileSource
from framescope.viewer.files import Files
from framescope.viewer.followed import Followed
from framescope.viewer.gl_window import glfw, open_gl_window

SIZE = (1400, 860)
LOOK_PERIOD_S = 1 / 40  # for new frames
LIVE_PERIOD_S = 0.08  # the least time between two pictures of a running game
LIVE_REST = 3  # times as long as the last of those took, since the game needs the machine too


def _open_window(wanted_size: tuple[int, int], takes_focus: bool) -> Any:
    try:
        window = open_gl_window("framescope", wanted_size, takes_focus=takes_focus)
    except UnsupportedError as why:
        message = f"cannot open a window ({why}). `framescope report` needs none"
        raise UnsupportedError(message) from None
    glfw.swap_interval(1)
    return window


def _renderer() -> GlRenderer:
    imgui.get_io().config_flags |= imgui.ConfigFlags_.docking_enable  # only before the first frame
    return GlRenderer()


class Viewer:
    def __init__(
        self,
        size: tuple[int, int] = SIZE,
        captures_folder: str = "",
        followed: Followed | None = None,
        options: Options | None = None,
    ) -> None:
        """Open the window. Raises UnsupportedError if this machine cannot."""
        source = followed or FileSource()
        self.window = window = _open_window(size, takes_focus=not source.controls)
        view = ViewState(source, replace(options or Options(), overlay="full"))
        view.set_clipboard = lambda text: not glfw.set_clipboard_string(window, text)
        self.files = Files(view, source)
        self.dashboard = DockedDashboard(view, self.files, captures_folder)
        self.refresher = Refresher(self.dashboard)
        router = self.refresher.input
        glfw.set_cursor_pos_callback(window, lambda _, x, y: router.mouse_move((x, y)))
        glfw.set_cursor_enter_callback(window, lambda _, is_in: is_in or router.mouse_move(None))
        glfw.set_mouse_button_callback(
            window, lambda _, n, down, __: router.mouse_button(n, bool(down))
        )
        glfw.set_scroll_callback(window, lambda _, right, up: router.mouse_wheel(right, up))
        glfw.set_key_callback(
            window, lambda _, key, __, down, ___: router.key(glfw_key_name(key), bool(down))
        )
        glfw.set_char_callback(window, lambda _, code: router.text(chr(code)))
        glfw.set_window_focus_callback(window, lambda *_: router.release_all())
        glfw.set_window_refresh_callback(window, lambda _: setattr(router, "changed", True))
        glfw.set_drop_callback(window, lambda _, paths: self.drop(paths))
        self._title = ""

    def drop(self, paths: list[str]) -> None:
        """Open the newest of the dropped files, and compare it with the next newest."""
        *older, newest = sorted(
            paths, key=lambda path: os.path.getmtime(path) if os.path.exists(path) else 0
        )
        problem = self.files.open(newest) or (self.files.compare_with(older[-1]) if older else "")
        self.refresher.view.tell(problem)
        self.dashboard.dialog, self.refresher.input.changed = None, True

    def draw(self) -> None:
        from OpenGL import GL  # it picks its platform on import, so after there is a context

        window, was_raising = self.window, self.dashboard.is_raising
        sizes = glfw.get_framebuffer_size(window), glfw.get_window_size(window)
        GL.glClearColor(0.04, 0.05, 0.07, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        dpi_scale, _ = glfw.get_window_content_scale(window)
        self.refresher.draw(Surface(*sizes, dpi_scale), _renderer)
        glfw.swap_buffers(window)
        if was_raising or self.dashboard.is_raising:
            self.refresher.input.changed = True
        if self._title != self.files.path:
            self._title = self.files.path
            name = os.path.basename(self._title).encode(errors="replace").decode()
            glfw.set_window_title(window, f"{name} - framescope")

    @property
    def is_visible(self) -> bool:
        return Surface(*[glfw.get_framebuffer_size(self.window)] * 2).is_drawable

    @property
    def has_input(self) -> bool:
        """Whether there is input to answer, or a key that repeats."""
        return self.refresher.is_unsettled or bool(self.refresher.input.hidden_keys())

    def run(self) -> None:
        while not glfw.window_should_close(self.window):
            if self.is_visible and self.has_input:
                self.draw()
                glfw.poll_events()
            else:
                glfw.wait_events()


class LiveViewer(Viewer):
    """A viewer of a running game, or of a growing file."""

    def __init__(self, followed: Followed, options: Options, captures_folder: str) -> None:
        super().__init__(SIZE, captures_folder, followed, options)
        self._followed = followed
        self._is_behind, self._due_s, self._shown_news = False, 0.0, ""

    def draw(self) -> None:
        began_s, refresher = real_time.perf_counter(), self.refresher
        # A press must find under the pointer what was there when it was made.
        is_due = self._is_behind and began_s >= self._due_s and not refresher.input.has_queued_press
        if is_due:
            self._is_behind = False
            refresher.refresh()
        self._shown_news = refresher.view.news
        super().draw()
        if is_due:
            self._due_s = began_s + max(
                LIVE_PERIOD_S, LIVE_REST * (real_time.perf_counter() - began_s)
            )

    def run(self) -> None:
        refresher, window = self.refresher, self.window
        while not glfw.window_should_close(window):
            self._is_behind |= self._followed.receive() or refresher.view.news != self._shown_news
            is_due = self._is_behind and real_time.perf_counter() >= self._due_s
            if self.is_visible and (is_due or self.has_input):
                self.draw()
                glfw.poll_events()
            elif self._followed.is_live or self._is_behind or self._shown_news:
                glfw.wait_events_timeout(LOOK_PERIOD_S)
            else:
                glfw.wait_events()


def run_to_the_end(viewer: Viewer) -> None:
    """Run `viewer` until its window is closed."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler cannot wake the wait
    try:
        viewer.run()
    finally:
        glfw.terminate()


def show(
    file: tuple[str, Capture] | None, earlier: tuple[str, Capture] | None, captures_folder: str
) -> None:
    """Run the viewer until its window is closed. Each file is a path, and what was read from it."""
    viewer = Viewer(captures_folder=captures_folder)
    if file:
        viewer.files.open(*file)
    else:
        viewer.dashboard.ask_for_file("Open", "Open", viewer.files.open)
    if earlier:
        viewer.files.compare_with(*earlier)
    run_to_the_end(viewer)
