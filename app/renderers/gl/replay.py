"""Draws a finished picture again in each frame, from C.

A texture of it would be no quicker to draw on a GPU, and each tick would have to draw into that.
"""

import functools
from collections.abc import Callable

from framescope.core.gpu.gl import noted_state
from framescope.renderers.gl import prepared_state, settings
from framescope.renderers.gl.prepared_state import PreparedState
from framescope.renderers.gl.state import GlState
from framescope.renderers.gl.triangles import GlTriangles, Mesh


class GlReplay:
    """Needs the C extension, and vertex array objects."""

    def __init__(self, state: GlState, triangles: GlTriangles) -> None:
        self._state, self._triangles = state, triangles
        self._address_of = functools.cache(
            lambda name: state.gl.address(state.calls.full_name(name))
        )
        self._prepared: PreparedState | None = None
        self._prepared_for: object = None
        self._mesh: Mesh | None = None  # whose calls it has
        self._is_void: list[bool] = []  # a list, so that C sees it change

    def paster(self, mesh: Mesh, framebuffer: int) -> Callable[[], bool]:
        """Return a function that draws `mesh` on `framebuffer`, and first uploads what is new.

        That returns False if it finds state which only Python can set aside.
        """
        if not self._prepared or self._prepared_for != (framebuffer, mesh.size, mesh.texture):
            self.void()
            self._prepared_for, self._is_void = (framebuffer, mesh.size, mesh.texture), []
            self._prepared = self._prepare(mesh, framebuffer)
        if mesh is not self._mesh:
            calls = [(self._address_of(name), rest) for name, rest in (*mesh.uploads, *mesh.draws)]
            self._prepared.set_calls(tuple(calls), len(mesh.uploads), mesh)
            self._mesh = mesh
        return self._prepared.draw

    def _prepare(self, mesh: Mesh, framebuffer: int) -> PreparedState:
        state = self._state
        wanted = [
            *state.window(settings.DRAW_FRAMEBUFFER, framebuffer),
            *self._triangles.in_use,
            *self._triangles.wanted(mesh),
        ]
        # C cannot ask GL about the first two, and so cannot set them aside.
        vetoes = noted_state.conditional_renders, noted_state.subroutine_stages, self._is_void
        return prepared_state.prepare(
            state, [state.settings.scissor_test(is_on=True), *wanted], vetoes
        )

    def note_patch(self) -> None:
        """Have the next draw upload the vertices again."""
        if self._prepared and self._mesh:
            self._prepared.rewind(len(self._mesh.uploads) - 1)

    def void(self) -> None:
        """Make every function that paster() has returned refuse."""
        self._is_void.append(True)
        self._prepared = self._mesh = None
