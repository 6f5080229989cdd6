"""imgui-bundle's runners, hello_imgui and immapp. Their loop is in C++, and calls us back."""

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

from framescope.core.notices import Boundary, UnsupportedError
from framescope.core.recorder.call_rules import Rule
from framescope.core.recorder.protocols import Scope
from framescope.hosts.glfw.window import Glfw, GlfwWindow
from framescope.patching.pointers import address
from framescope.stage.draw_calls import ALL
from framescope.stage.stage import Stage


class _Window(GlfwWindow):
    may_go_idle = False
    runner: Any

    def request_close(self) -> None:
        self.runner.get_runner_params().app_shall_exit = True


class _Host:
    def __init__(self, stage: Stage, bundle: Any) -> None:
        self._stage, self._runner = stage, bundle.hello_imgui
        self._boundary = Boundary("the hooks for hello_imgui")
        self._window: _Window | None = None
        self._theirs: dict[str, Any] = {}  # the game's callbacks, once ours are chained to them
        self._wait: Scope | None = None
        self._is_main = False
        self._has_drawn = stage.draw_calls.reporter(Rule(hides=ALL))
        for runner in (bundle.hello_imgui, bundle.immapp):
            stage.patches.hook(runner, "run", self._run)
            stage.patches.hook(runner, "run_with_markdown", self._run)
            stage.patches.hook(runner.manual_render, "render", self._render)
            stage.patches.hook(runner.manual_render, "tear_down", self._tear_down)
        stage.patches.cleanups.append(self._detach)
        self._join_running_app()

    def _run(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        first = args[0] if args else None
        params: Any = keywords.get("runner_params") or keywords.get("simple_params") or first
        gui = getattr(params, "gui_function", None)
        if isinstance(params, self._runner.RunnerParams):
            self._chain(params.callbacks)
        elif gui:
            params.gui_function = self._joining(gui)
        elif callable(first):
            args = (self._joining(first), *args[1:])
        elif callable(keywords.get("gui_function")):
            keywords["gui_function"] = self._joining(keywords["gui_function"])
        try:
            return real(*args, **keywords)
        finally:
            self._leave(params)
            if gui:
                params.gui_function = gui

    def _render(self, real: Callable[[], None]) -> None:
        self._join_running_app()
        try:
            real()
        finally:
            self._end_wait()  # the game's own loop runs until the next call

    def _tear_down(self, real: Callable[[], None]) -> None:
        real()
        self._leave(None)

    def _joining(self, gui: Callable[[], None]) -> Callable[[], None]:
        """The short forms of run() make their callbacks in C++, in reach only once they run."""

        @functools.wraps(gui)
        def join_and_draw() -> None:
            self._join_running_app()
            gui()

        return join_and_draw

    def _join_running_app(self) -> None:
        if not self._theirs and not self._stage.is_closed and self._runner.is_using_hello_imgui():
            self._chain(self._runner.get_runner_params().callbacks)

    def _chain(self, callbacks: Any) -> None:
        ours = {
            "pre_new_frame": self._end_wait,
            "before_swap": self._before_swap,
            "after_swap": self._after_swap,
            "before_exit": self._before_exit,
        }
        self._theirs = theirs = {name: getattr(callbacks, name) for name in ours}
        for name, step in ours.items():
            # The game's drawing comes before ours, and its other callbacks outside our waits.
            steps = [functools.partial(self._guarded, step), theirs[name]]
            if name == "after_swap":
                steps += [self._wait_if_frozen, functools.partial(self._guarded, self._idle)]
            ordered = steps[::-1] if name == "before_swap" else steps
            setattr(callbacks, name, functools.partial(_call_each, ordered))

    def _guarded(self, step: Callable[[], None]) -> None:
        if not self._boundary.failed and not self._stage.is_closed:
            with self._boundary:
                step()

    def _open_window(self) -> _Window:
        if "glfw" not in self._runner.get_backend_description().lower():
            raise UnsupportedError("they need its GLFW backend")
        # On Linux and macOS, a symbol is also looked for in the libraries that this one uses.
        library = ctypes.CDLL(sys.modules["imgui_bundle._imgui_bundle"].__file__)
        if not hasattr(library, "glfwSwapBuffers"):
            library = ctypes.CDLL("glfw3.dll")
        glfw = Glfw(lambda name: address(library[name]))
        window = _Window(self._stage, glfw, self._runner.get_glfw_window_address())
        window.runner = self._runner
        return window

    def _begin_wait(self, name: str) -> None:
        self._end_wait()
        self._wait = self._stage.profiler.recorder.scope_at(self._stage.wait_site(name))
        self._wait.__enter__()

    def _end_wait(self) -> None:
        wait, self._wait = self._wait, None
        if wait:
            wait.__exit__()

    def _before_swap(self) -> None:
        self._window = self._window or self._open_window()
        if self._stage.profiler.threads.current_log().tally():
            self._has_drawn()  # ImGui, from C++
        self._is_main = self._stage.draw(self._window)
        self._begin_wait("present")

    def _after_swap(self) -> None:
        self._end_wait()
        if self._window and self._is_main:
            self._window.finish()
            self._stage.end_frame(self._window, may_wait=False)

    def _wait_if_frozen(self) -> None:
        if self._window:
            self._stage.wait_if_frozen(self._window)

    def _idle(self) -> None:
        if not self._theirs.get("after_swap"):
            self._begin_wait("idle")

    def _before_exit(self) -> None:
        self._end_wait()
        window, self._window = self._window, None
        if window:
            self._stage.release(window)
            window.unhook()

    def _detach(self) -> None:
        self._end_wait()
        if self._window:
            self._window.unhook()

    def _leave(self, params: Any) -> None:
        """Let go of the window, also after an exception, when it is already gone."""
        self._end_wait()
        window, self._window = self._window, None
        if window:
            self._stage.forget(window)
        theirs, self._theirs = self._theirs, {}
        if isinstance(params, self._runner.RunnerParams):  # any others were freed in C++
            for name, callback in theirs.items():
                setattr(params.callbacks, name, callback or _nothing)


def _nothing() -> None:
    pass


def _call_each(steps: list[Callable[[], None] | None]) -> None:
    for step in steps:
        if step:
            step()


def install(stage: Stage, bundle: Any) -> None:
    _Host(stage, bundle)
