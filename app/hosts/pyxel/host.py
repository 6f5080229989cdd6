"""Hooks the functions with which a game runs pyxel: init(), run() and flip()."""

import os
import runpy
import sys
from collections.abc import Callable
from functools import partial
from types import FrameType, FunctionType
from typing import Any

from framescope.core.notices import UnsupportedError, warn_once
from framescope.hosts.pyxel import linked_sdl
from framescope.hosts.pyxel.sdl_hooks import SdlHooks
from framescope.stage import callback_spans
from framescope.stage.stage import Stage

DEFAULT_FPS = 30
_INIT_PARAMETERS = (
    *("width", "height", "title", "fps", "quit_key"),
    *("display_scale", "capture_scale", "capture_sec", "headless"),
)


def _call_from(caller: FrameType, function: Callable[[], Any]) -> Any:
    """Call `function` from a frame that has the file and line of `caller`."""
    code = (lambda function: function()).__code__.replace(
        co_filename=caller.f_code.co_filename, co_firstlineno=caller.f_lineno
    )
    return FunctionType(code, globals())(function)


def _compile_with_whole_path(real: Callable[..., Any], *args: Any) -> Any:
    """`pyxel run` keeps the script's path as it was typed, which init() then leads away from."""
    result = real(*args)
    code, *_ = result if isinstance(result, tuple) else [result]  # Python 3.11 adds the path
    sys.modules["_imp"]._fix_co_filename(code, os.path.abspath(code.co_filename))
    return result


class _Host:
    def __init__(self, stage: Stage, pyxel: Any) -> None:
        self._stage = stage
        self._period_s = 0.0
        self._is_headless = False
        self._hooks: SdlHooks | None = None
        self._why_no_hooks = ""
        self._drawn_ns = 0
        try:
            self._hooks = SdlHooks(stage, linked_sdl.find(pyxel), lambda: self._period_s)
        except UnsupportedError as error:
            self._why_no_hooks = str(error)
        stage.patches.replace(pyxel, "init", lambda real: partial(self._init, real))
        stage.patches.hook(pyxel, "run", self._run)
        stage.patches.hook(pyxel, "flip", self._flip)
        stage.patches.hook(runpy, "_get_code_from_file", _compile_with_whole_path)

    def _init(self, real: Callable[..., None], /, *args: Any, **keywords: Any) -> None:
        # It moves to the folder of its caller's file.
        _call_from(sys._getframe(1), partial(real, *args, **keywords))
        given = dict(zip(_INIT_PARAMETERS, args, strict=False)) | keywords
        self._period_s = 1 / (given.get("fps") or DEFAULT_FPS)
        self._is_headless = bool(given.get("headless"))
        if not (self._hooks or self._is_headless) and self._stage.use_second_window():
            warn_once("pyxel", f"the panels are in a second window: {self._why_no_hooks}")

    def _run(self, real: Callable[..., None], update: Any, draw: Any) -> None:
        real(partial(self._call_back, update, False), partial(self._call_back, draw, True))

    def _call_back(self, function: Callable[[], object], is_draw: bool) -> None:
        stage = self._stage
        try:
            self._resume()
            profiler = stage.profiler
            if stage.is_closed or callback_spans.is_traced(profiler, function):
                function()
            else:
                with profiler.recorder.scope_at(callback_spans.site_of(profiler, function)):
                    function()
        except BaseException as error:
            # pyxel prints it and exits, and only for SystemExit does that run exit handlers.
            if not isinstance(error, SystemExit):
                stage.last_call()
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        if is_draw:
            self._after_drawing()

    def _flip(self, real: Callable[[], None]) -> None:
        self._after_drawing()
        real()
        self._resume()

    def _after_drawing(self) -> None:
        if self._hooks and not self._is_headless:
            self._hooks.begin_render()
        else:
            self._drawn_ns = self._stage.now_ns()

    def _resume(self) -> None:
        """Call when pyxel gives control back. Without SDL's hooks, this is where a frame ends."""
        if self._hooks:
            self._hooks.resume_game()
        stage, drawn_ns, self._drawn_ns = self._stage, self._drawn_ns, 0
        if drawn_ns and not stage.is_closed:
            stage.profiler.recorder.record(stage.wait_site("present and frame limiter"), drawn_ns)
            stage.note_limit(self._period_s)
            stage.end_frame_with_no_window()


def install(stage: Stage, pyxel: Any) -> None:
    _Host(stage, pyxel)
