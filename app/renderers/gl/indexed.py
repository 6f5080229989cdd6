"""GL state that a game may set for each draw buffer or viewport alone.

The plain calls, which ImGui's renderer uses, read the first of these and write them all.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from ctypes import c_float, c_int, c_ubyte, c_uint, c_void_p
from typing import Any

from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.recorder import backend

BLEND, SCISSOR_TEST, COLOR_WRITEMASK, VIEWPORT = 0x0BE2, 0x0C11, 0x0C23, 0x0BA2
BLEND_FACTORS, BLEND_EQUATIONS = (0x80C9, 0x80C8, 0x80CB, 0x80CA), (0x8009, 0x883D)
_MAX_DRAW_BUFFERS, _MAX_VIEWPORTS, _SCISSOR_BOX = 0x8824, 0x825B, 0x0C10
_GETTERS = {bool: "glIsEnabledi", c_int: "glGetIntegeri_v", c_float: "glGetFloati_v"}


class _Facet:
    """What one call sets: `width` values from each name. `write` takes an index, and then those."""

    def __init__(
        self,
        gl: Gl,
        count: int,
        write: Callable[..., None],
        kind: Any,
        names: tuple[int, ...],
        width: int = 1,
    ) -> None:
        self._count, self._write, self._names = count, write, names
        self._native, self._address = backend.best().native, gl.address(_GETTERS[kind])
        self._values = None if kind is bool else (kind * width)()
        signature = (c_ubyte, c_uint, c_uint) if kind is bool else (None, c_uint, c_uint, c_void_p)
        self._get = gl.function(_GETTERS[kind], *signature)

    def _read(self, index: int) -> list[Any]:
        if self._values is None:
            return [self._get(name, index) for name in self._names]
        found = []
        for name in self._names:
            self._get(name, index, self._values)
            found += self._values[:]
        return found

    def keep(self, undo: ExitStack) -> None:
        if self._native and all(
            self._native.gl_indices_agree(self._address, self._values is None, name, self._count)
            for name in self._names
        ):
            return
        values = [self._read(index) for index in range(self._count)]
        if values.count(values[0]) < self._count:
            for index, each in enumerate(values):
                undo.callback(self._write, index, *each)


class IndexedState:
    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        self.has_viewports = gl.has((3, 0)) and gl.has((4, 1), "GL_ARB_viewport_array")
        self.has_blending = gl.has((3, 0)) and gl.has((4, 0), "GL_ARB_draw_buffers_blend")
        self.blending_suffix = "i" if gl.has((4, 0)) else "iARB"
        self._facets = list(self._find_facets()) if gl.has((3, 0)) else []

    def keep(self, undo: ExitStack) -> None:
        for facet in self._facets:
            facet.keep(undo)

    def _find_facets(self) -> Iterator[_Facet]:
        gl = self._gl

        def setter(name: str, kind: Any, count: int) -> Callable[..., None]:
            return gl.function(f"gl{name}", None, c_uint, *[kind] * count)

        def switch(count: int, name: int) -> _Facet:
            calls = setter("Disablei", c_uint, 1), setter("Enablei", c_uint, 1)
            return _Facet(gl, count, lambda index, on: calls[on](name, index), bool, (name,))

        buffers = gl.integer(_MAX_DRAW_BUFFERS)
        yield switch(buffers, BLEND)
        yield _Facet(gl, buffers, setter("ColorMaski", c_ubyte, 4), c_int, (COLOR_WRITEMASK,), 4)
        if self.has_blending:
            factors = setter(f"BlendFuncSeparate{self.blending_suffix}", c_uint, 4)
            both = setter(f"BlendEquation{self.blending_suffix}", c_uint, 1)
            each = setter(f"BlendEquationSeparate{self.blending_suffix}", c_uint, 2)

            def equations(index: int, rgb: int, alpha: int) -> None:
                if rgb == alpha:  # only this call takes an advanced equation
                    both(index, rgb)
                else:
                    each(index, rgb, alpha)

            yield _Facet(gl, buffers, factors, c_int, BLEND_FACTORS)
            yield _Facet(gl, buffers, equations, c_int, BLEND_EQUATIONS)
        if self.has_viewports:
            count = gl.integer(_MAX_VIEWPORTS)
            yield switch(count, SCISSOR_TEST)
            yield _Facet(gl, count, setter("ScissorIndexed", c_int, 4), c_int, (_SCISSOR_BOX,), 4)
            yield _Facet(gl, count, setter("ViewportIndexedf", c_float, 4), c_float, (VIEWPORT,), 4)
