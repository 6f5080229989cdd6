"""Windows with one buffer. A flush is their present, and a game may go on drawing on what is there.

So the picture is copied before the overlay covers it, and put back before the game's next drawing
or reading. Until then, the overlay stays on the screen.
"""

import importlib
import re
import sys
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

from framescope.core.gpu.gl import noted_state
from framescope.core.notices import Boundary, UnsupportedError
from framescope.hosts.glut.library import Glut
from framescope.hosts.glut.window import GlutWindow, SharedLoop
from framescope.renderers.gl.backdrop import GlBackdrop
from framescope.renderers.gl.state import GlState
from framescope.stage.input_gates import new_gate
from framescope.stage.stage import Stage

SHAPES = "glut(Solid|Wire|(Bitmap|Stroke)(Character|String)).*"
# What touches the picture, or begins a mode in which it could not be put back.
_USES_PICTURE = re.compile(
    "gl(Begin|Clear|ClearBuffer.*|CallLists?|Rect.*|(Multi)?Draw(Arrays|Elements|Range|Pixels).*"
    "|Bitmap|Copy(Pixels|Tex.*)|Readn?Pixels.*|Accum|BlitFramebuffer|EvalMesh.|NewList|RenderMode)"
    f"|glu(Sphere|Cylinder|(Partial)?Disk|Begin(Surface|Curve))|{SHAPES}"
)
PAUSE_NS = 8_000_000  # flushes that are closer are parts of one picture


class SingleBufferWindow(GlutWindow):
    owns_context = False  # so prepare() comes before all our drawing

    def __init__(self, glut: Glut, loop: SharedLoop) -> None:
        super().__init__(glut, loop)
        noted_state.front_buffered.add(self.gl.context)
        self.flush = self.gl.function("glFlush", None)
        self.is_covered = False  # by the overlay
        self.is_drawn_on = True  # since its last present
        self._state, self._picture = GlState(self.gl), GlBackdrop()

    def prepare(self) -> None:
        if not self.gl.has((3, 0), "GL_ARB_framebuffer_object"):
            raise UnsupportedError("on a single-buffered window it needs framebuffer objects")
        with self.current():
            if not (self.is_covered or self._state.obstacle()):  # which stops the overlay too
                self._picture.keep(self.surface().pixel_size, insists=True)
                self.is_covered = True

    def uncover(self) -> None:
        """Put the game's own picture back."""
        if self.is_covered and not self.is_gone:
            self.is_covered = False
            with self.current():
                self._picture.restore(self.surface().pixel_size)

    def swap(self) -> None:
        self.flush()

    def ask_for_frame(self) -> None:
        """Have the picture shown again as it is. A redisplay would wipe what was added to it."""
        self.uncover()
        self.is_drawn_on = True

    def present_again(self, draw: Callable[[], bool]) -> None:
        if not self.is_drawn_on:  # else the picture that the stage has kept is out of date
            self.prepare()
            super().present_again(draw)

    def leave(self) -> None:
        with self.current():
            self.uncover()
            self.flush()
            self._picture.close()
        self._picture = GlBackdrop()


class Flushes:
    """Finds the frames among a game's flushes: mostly one for each callback that flushes.

    Some games flush after each pixel, and some run a whole animation in one callback.
    """

    def __init__(
        self,
        stage: Stage,
        current: Callable[[], GlutWindow | None],
        present: Callable[[GlutWindow, Callable[[], Any]], Any],
    ) -> None:
        self._stage, self._current, self._present = stage, current, present
        self._gate = new_gate()  # closed from a flush until the next drawing
        self._boundary = Boundary("putting the game's picture back")
        self._is_hooked = False
        self._flushed: list[SingleBufferWindow] = []  # in this callback
        self._flushed_ns = 0
        self._has_cleared = False  # straight after the last flush
        self._flushes_often = self._has_ever_flushed = self._draws_unseen = False

    def hook(self, glut: ModuleType) -> None:
        """Call for each such window. Other games must not pay for these hooks."""
        if self._is_hooked:
            return
        self._is_hooked, patches = True, self._stage.patches
        gl = importlib.import_module("OpenGL.GL")
        for module in filter(None, (gl, glut, sys.modules.get("OpenGL.GLU"))):
            for name in filter(_USES_PICTURE.fullmatch, list(vars(module))):
                patches.hook_behind(self._gate, module, name, partial(self._draw, name))
        for name in ("glFlush", "glFinish"):
            patches.hook(gl, name, self.flush)
        patches.rebind_imported_names()

    def _main(self) -> SingleBufferWindow | None:
        window = self._stage.window
        return window if isinstance(window, SingleBufferWindow) else None

    def _draw(self, name: str, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        if not self._gate.is_open:
            self._has_cleared = name == "glClear"
            self._uncover()
        return real(*args, **keywords)

    def _uncover(self) -> None:
        self._gate.is_open = True
        if window := self._main():
            window.is_drawn_on, since_ns = True, self._stage.now_ns()
            if window.is_covered:
                with self._boundary:
                    window.uncover()
                self._stage.book_own_time(since_ns)

    def before_callback(self, is_display: bool) -> None:
        if self._is_hooked and (is_display or self._draws_unseen):
            self._uncover()

    def flush(self, real: Callable[[], Any]) -> Any:
        """The hook on glFlush and its like."""
        window = self._current()
        if not (isinstance(window, SingleBufferWindow) and window.gl.is_current()):
            return real()
        is_first, now_ns = window not in self._flushed, self._stage.now_ns()
        self._has_ever_flushed = True
        if is_first:
            self._flushed.append(window)
            if not self._gate.is_open and window is self._stage.window:
                self._draws_unseen = True  # such as from C. It may have drawn over the overlay
                self._uncover()
            ends_frame = not self._flushes_often
        elif self._gate.is_open:
            self._flushes_often = True
            ends_frame = self._has_cleared or now_ns - self._flushed_ns > PAUSE_NS
        else:
            return real()
        self._gate.is_open = self._has_cleared = False
        window.is_drawn_on = not ends_frame
        try:
            return self._present(window, real) if ends_frame else real()
        finally:
            self._flushed_ns = self._stage.now_ns()

    def after_callback(self, displayed: GlutWindow | None) -> None:
        """End the frame that is still open, or else cover the picture again."""
        if not self._is_hooked or self._stage.is_closed:
            return
        flushed, self._flushed = self._flushed, []
        if isinstance(displayed, SingleBufferWindow) and not self._has_ever_flushed:
            displayed.is_drawn_on, flushed = True, [displayed]  # it leaves that to the driver
        for window in flushed:
            if window.is_drawn_on and window.exists():
                self._show(window, partial(self._present, window, window.flush))
        if (main := self._main()) and main.is_drawn_on and not main.wants_display:
            self._show(main, partial(self._stage.present, main, main.flush, ends_frame=False))

    def _show(self, window: SingleBufferWindow, present: Callable[[], object]) -> None:
        window.is_drawn_on = self._gate.is_open = False
        with window.current():
            present()
