"""Whatever the game leaves set, the overlay looks as usual and changes nothing."""

import ctypes
import math
import sys

import numpy as np
import pytest
from OpenGL import GL
from OpenGL.GL import shaders

from framescope.core import extension
from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.gl.backdrop import GlBackdrop
from framescope.renderers.gl.readback import GlFrameCopier
from framescope.renderers.gl.renderer import GlRenderer
from framescope.ui import refresher
from harness.desk import Desk
from harness.driver import run
from harness.gl_mess import SWITCHES, constants, make_a_mess, state
from harness.systems import steers_mesa
from harness.windows import pixels

SIZE = (400, 300)


@pytest.mark.parametrize("is_pasted", [False, True])
@pytest.mark.parametrize("core", [False, True])
def test_the_usual_picture_and_the_state_and_error_as_before(
    gl_window, source, play, core, is_pasted
):
    play(5)
    gl_window(*SIZE, core=core)
    GL.glClearColor(0.2, 0.4, 0.6, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    clean = Desk(source, SIZE)
    if is_pasted:  # the second picture, which differs from the first
        clean.draw_unseen()
    clean.refresher.draw(clean.surface, GlRenderer)
    usual = pixels(*SIZE)
    assert usual[20, 200].max() < 60
    clean.refresher.release()

    gl_window(*SIZE, core=core)
    switches = constants(SWITCHES)
    if not core:
        switches.append(GL.GL_ALPHA_TEST)
        GL.glAlphaFunc(GL.GL_NEVER, 0)
    GL.glClearColor(0.2, 0.4, 0.6, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    make_a_mess(switches)
    before = state(switches)

    desk = Desk(source, SIZE)
    if is_pasted:
        desk.draw_unseen()
        desk.catch_up()
        assert state(switches) == before and desk.refresher.repeat(desk.surface)
    else:
        desk.refresher.draw(desk.surface, GlRenderer)
    assert state(switches) == before
    copier = GlFrameCopier()
    copier.copy(SIZE)
    photo = copier.fetch()
    desk.refresher.release()
    assert state(switches) == before
    assert [GL.glGetError(), GL.glGetError()] == [GL.GL_INVALID_VALUE, GL.GL_NO_ERROR]
    drawn = np.frombuffer(photo.rgba, np.uint8).reshape(SIZE[1], SIZE[0], 4)[::-1, :, :3]
    assert np.abs(drawn - usual).max() <= 3 * is_pasted  # blended twice, so rounded twice


def state_by_index():
    def read(getter, kind, name, index):
        values = (kind * 4)()
        Gl().function(getter, None, ctypes.c_uint, ctypes.c_uint, ctypes.c_void_p)(
            name, index, values
        )
        return values[:]

    blending = "COLOR_WRITEMASK BLEND_SRC_RGB BLEND_DST_ALPHA BLEND_EQUATION_ALPHA SCISSOR_BOX"
    return [
        (
            [GL.glIsEnabledi(name, index) for name in (GL.GL_BLEND, GL.GL_SCISSOR_TEST)],
            [read("glGetIntegeri_v", ctypes.c_int, name, index) for name in constants(blending)],
            read("glGetFloati_v", ctypes.c_float, GL.GL_VIEWPORT, index),
        )
        for index in range(8)
    ]


@pytest.mark.parametrize("index", [0, 7])
@pytest.mark.parametrize(("core", "recorder"), [(False, "c"), (True, "c"), (True, "python")])
def test_state_that_differs_by_draw_buffer_or_viewport_is_kept(
    gl_window, source, play, monkeypatch, core, recorder, index
):
    """As a game with order-independent transparency or layered shadows sets it, just once."""
    play(5)
    gl_window(*SIZE, core=core)
    if recorder == "python":
        monkeypatch.setattr(extension, "native", None)
    GL.glEnablei(GL.GL_BLEND, index)
    GL.glBlendFunci(index, GL.GL_ZERO, GL.GL_ONE_MINUS_SRC_COLOR)
    GL.glBlendEquationi(index, GL.GL_MAX)
    GL.glColorMaski(7 - index, True, False, False, False)
    GL.glEnablei(GL.GL_SCISSOR_TEST, index)
    GL.glScissorIndexed(index, 5, 6, 7, 8)
    GL.glViewportIndexedf(index, 1.5, 2.25, 30, 40)
    before = state_by_index()
    assert before[index] != before[1]

    def paste():
        desk.catch_up()
        assert desk.refresher.repeat(desk.surface) == (recorder == "c")

    desk, backdrop = Desk(source, SIZE), GlBackdrop()
    for step in (
        lambda: desk.refresher.draw(desk.surface, GlRenderer),
        paste,
        lambda: backdrop.keep(SIZE),
        lambda: backdrop.restore(SIZE),
        backdrop.close,
        desk.refresher.release,
    ):
        step()
        assert (state_by_index(), GL.glGetError()) == (before, GL.GL_NO_ERROR)


@steers_mesa
def test_the_state_is_kept_on_a_driver_that_has_one_viewport_and_one_way_of_blending(display):
    done = run(
        [sys.executable, "-m", "pytest", "-q", __file__, "-k", "usual_picture"],
        MESA_GL_VERSION_OVERRIDE="3.3COMPAT",
        MESA_EXTENSION_OVERRIDE="-GL_ARB_viewport_array -GL_ARB_draw_buffers_blend",
    )
    assert "4 passed" in done.stdout, done.stdout


def test_an_advanced_blend_equation_is_kept(gl_window, source, play):
    """Skia uses them."""
    play(5)
    gl_window(*SIZE, core=True)
    assert "GL_KHR_blend_equation_advanced" in Gl().extensions
    GL.glBlendEquation(multiply := 0x9294)
    desk = Desk(source, SIZE)
    for _ in range(2):
        GL.glClearColor(1, 1, 1, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        desk.refresher.draw(desk.surface, GlRenderer)
        assert pixels(*SIZE)[20, 200].max() < 60
        desk.catch_up()
        assert (Gl().integer(GL.GL_BLEND_EQUATION_RGB), GL.glGetError()) == (multiply, 0)
    desk.refresher.release()


def test_an_old_style_context_that_names_no_profile(gl_window, monkeypatch):
    gl_window()
    real = Gl.integer
    monkeypatch.setattr(
        Gl, "integer", lambda gl, name: 0 if name == GL.GL_CONTEXT_PROFILE_MASK else real(gl, name)
    )
    assert Gl().has_fixed_function


@pytest.mark.parametrize("recorder", ["c", "python"])
def test_a_repeated_picture_is_the_same_and_leaves_the_state(
    gl_window, source, play, monkeypatch, recorder
):
    """Without C there is no layer, and we draw on the window itself."""

    def drawn():
        GL.glClearColor(0.2, 0.4, 0.6, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        desk.refresher.draw(desk.surface, GlRenderer)
        return pixels(*SIZE)

    play(5)
    gl_window(*SIZE)
    monkeypatch.setattr(refresher, "OVERDUE_S", math.inf)
    if recorder == "python":
        monkeypatch.setattr(extension, "native", None)
    desk = Desk(source, SIZE)
    usual = desk.picture()
    desk.catch_up()
    drawn()
    GL.glFrontFace(GL.GL_CW)
    GL.glViewport(1, 2, 3, 4)
    before = state([GL.GL_BLEND])
    assert desk.refresher.may_repeat
    assert desk.refresher.repeat(desk.surface) == (recorder == "c")
    assert np.abs(drawn() - usual).max() <= 3
    assert state([GL.GL_BLEND]) == before and not GL.glGetError()
    desk.refresher.release()


def test_a_program_that_is_deleted_but_in_use_survives(gl_window, source, warnings_said):
    gl_window(*SIZE)
    text = "void main() { gl_Position = gl_Vertex; }"
    program = shaders.compileProgram(shaders.compileShader(text, GL.GL_VERTEX_SHADER))
    GL.glUseProgram(program)
    GL.glDeleteProgram(program)
    desk = Desk(source, SIZE)
    desk.settle()
    desk.refresher.release()
    assert GL.glGetIntegerv(GL.GL_CURRENT_PROGRAM) == program
    assert len(np.unique(pixels(*SIZE))) == 3 and len(warnings_said()) == 1
