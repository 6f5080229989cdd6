"""rendercanvas, the window of wgpu and pygfx programs, on any of its backends."""

import sys
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, Any

from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.layout.surface import Surface
from framescope.renderers.picture import Backdrop, FrameCopier
from framescope.renderers.wgpu.backdrop import COPY_SRC, WgpuBackdrop
from framescope.renderers.wgpu.readback import WgpuFrameCopier
from framescope.stage.stage import Stage
from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.renderers.renderer import Renderer
    from framescope.view.input_router import InputRouter

_KEYS = {" ": "space", "`": "grave", "control": "ctrl", "meta": "super"}
_WHEEL_NOTCH = 100


class _Window(GameWindow):
    may_go_idle = False  # we ask for another frame instead

    def __init__(self, stage: Stage, canvas: Any) -> None:
        self._stage, self._canvas = stage, weakref.ref(canvas)
        self.ticks = 0  # of its scheduler, since the last present
        # The other backends cannot take events without running the game's own.
        self.can_freeze = any(kind.__module__ == "rendercanvas.glfw" for kind in type(canvas).mro())
        self.is_pumping = self.is_closing = self.may_keep_picture = False

    @property
    def _context(self) -> Any:
        return getattr(self._canvas(), "_canvas_context", None)

    def exists(self) -> bool:
        return self._context is not None

    def limit_s(self) -> float:
        """Return the least time between two frames that its scheduler allows, or 0."""
        scheduler = getattr(self._canvas(), "_BaseRenderCanvas__scheduler", None)
        max_fps = getattr(scheduler, "_max_fps", 0)
        return 1 / max_fps if max_fps > 0 and getattr(scheduler, "_mode", "") != "fastest" else 0.0

    def texture(self) -> Any:
        """None if the game has not drawn."""
        return (getattr(self._context, "_wgpu_context", None) or self._context)._texture

    def surface(self) -> Surface:
        canvas: Any = self._canvas()
        return Surface(self.texture().size[:2], canvas.get_logical_size())

    def request_close(self) -> None:
        canvas: Any = self._canvas()
        if loop := canvas._rc_canvas_group.get_loop():
            loop.call_soon(canvas.close)  # not from inside its present

    def current(self) -> AbstractContextManager[object]:
        return self._stage.draw_calls.unseen()

    def make_renderer(self) -> "Renderer":
        with own_imports:
            from framescope.renderers.wgpu.renderer import WgpuRenderer

        wait = partial(self._stage.wait, "submit")
        return WgpuRenderer(self._context.get_configuration, self.texture, wait)

    def make_frame_copier(self) -> FrameCopier:
        return WgpuFrameCopier(self._context.get_configuration()["device"], self.texture)

    def make_thumbnailer(self, presenting: object) -> None:
        return None

    def make_backdrop(self) -> Backdrop:
        return WgpuBackdrop(self._context.get_configuration, self.texture)

    def allow_copies(self) -> None:
        """Between two frames, have the canvas's textures made so that they can be copied."""
        context = self._context
        if not (configuration := context and context.get_configuration()):
            return
        self.may_keep_picture = True
        if screen := getattr(context, "_wgpu_context", None):
            usages = screen._get_capabilities(configuration["device"].adapter)["usages"]
            if usages & COPY_SRC:
                context._configure({**configuration, "usage": configuration["usage"] | COPY_SRC})

    def present_again(self, draw: Callable[[], bool]) -> None:
        canvas: Any = self._canvas()
        if min(canvas.get_physical_size()) > 0 and not canvas._is_minimized:
            self._context._rc_set_size_dict(canvas._size_info)
            with self.current():
                self._context.get_current_texture()
                if draw():
                    self._context._rc_present()

    def pump_frozen(self) -> bool:
        """The game's events wait in the canvas, for its scheduler."""
        canvas: Any = self._canvas()
        self.is_pumping, self.is_closing = True, False
        try:
            canvas._rc_gui_poll()
        finally:
            self.is_pumping = False
        return self.is_closing

    def cursor(self) -> Cursor:
        return Cursor.VISIBLE

    def lend_cursor(self, lent: bool) -> None:
        """rendercanvas cannot grab it."""


def _route(router: "InputRouter", event: dict[str, Any]) -> bool:
    kind = event["event_type"]
    if kind in ("key_down", "key_up"):
        name = str(event["key"]).lower().removeprefix("arrow")
        return router.key(_KEYS.get(name, name), kind == "key_down")
    if kind == "char":
        return router.text(event.get("data") or event["char_str"])
    if kind == "pointer_leave":
        router.mouse_move(None)
    if "x" not in event:
        return False
    is_ours = router.mouse_move((event["x"], event["y"]))
    if kind in ("pointer_down", "pointer_up"):
        return router.mouse_button(event["button"] - 1, kind == "pointer_down")
    if kind == "wheel":
        return router.mouse_wheel(event["dx"] / _WHEEL_NOTCH, -event["dy"] / _WHEEL_NOTCH)
    return is_ours


class _Host:
    def __init__(self, stage: Stage, base: Any) -> None:
        self._stage = stage
        self._windows: weakref.WeakKeyDictionary[Any, _Window] = weakref.WeakKeyDictionary()
        self._drawing: _Window | None = None
        canvas, hook = base.BaseRenderCanvas, stage.patches.hook
        hook(canvas, "_draw_and_present", self._draw_and_present)
        hook(canvas, "_process_events", self._process_events)
        hook(canvas, "submit_event", self._submit_event)
        hook(canvas, "close", self._close)
        contexts = sys.modules["rendercanvas.contexts.wgpucontext"]
        for kind in (contexts.WgpuContextToScreen, contexts.WgpuContextToBitmap):
            hook(kind, "_rc_present", self._present)
        hook(contexts.WgpuContextToScreen, "_configure", self._configure)
        hook(contexts.WgpuContextToScreen, "_get_current_texture", partial(stage.wait, "acquire"))

    def _draw_and_present(self, real: Callable[..., Any], canvas: Any, **keywords: Any) -> Any:
        if self._stage.is_waiting:  # a resize asks for this, in any of the canvases
            return None
        if canvas not in self._windows:
            self._windows[canvas] = _Window(self._stage, canvas)
        freezer, window = self._stage.freezer, self._windows[canvas]
        if (freezer.is_frozen or freezer.has_triggers) and not window.may_keep_picture:
            with Boundary("keeping a canvas's picture"):
                window.allow_copies()
        outer, self._drawing = self._drawing, window
        try:
            return real(canvas, **keywords)
        finally:
            self._drawing = outer

    def _present(self, real: Callable[..., Any], context: Any, **keywords: Any) -> Any:
        window = self._drawing
        if not window or not window.texture() or self._stage.is_waiting:
            return real(context, **keywords)
        self._stage.profiler.closer.is_idle |= window.ticks > 1
        window.ticks = 0
        self._stage.note_limit(window.limit_s())
        return self._stage.present(window, partial(real, context, **keywords))

    def _configure(self, real: Callable[..., None], context: Any, configuration: Any) -> None:
        if self._stage.window_overlay.screenshot:
            configuration = {**configuration, "usage": configuration["usage"] | COPY_SRC}
        real(context, configuration)

    def _process_events(self, real: Callable[[Any], None], canvas: Any) -> None:
        real(canvas)
        if window := self._windows.get(canvas):
            window.ticks += 1
            if window is self._stage.window and self._stage.window_overlay.is_unsettled:
                canvas.request_draw()

    def _submit_event(self, real: Callable[..., None], canvas: Any, event: dict[str, Any]) -> None:
        if not self._stage.ask(self._windows.get(canvas), _route, event):
            real(canvas, event)

    def _close(self, real: Callable[[Any], None], canvas: Any) -> None:
        if (window := self._windows.get(canvas)) and window.is_pumping:
            window.is_closing = True  # GLFW keeps the request, for the game's next look
            return
        if window := self._windows.pop(canvas, None):
            self._stage.release(window)
        real(canvas)


def install(stage: Stage, base: Any) -> None:
    _Host(stage, base)
