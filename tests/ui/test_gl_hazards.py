"""State from GL's tables that could hide the overlay, give the game an error, or be lost."""

import ctypes
import sys
from contextlib import ExitStack

import glfw
import numpy as np
import pytest
from OpenGL import GL
from OpenGL.GL import shaders

from framescope.core.gpu.gl import names, noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.live.profiler import Profiler
from framescope.dear_imgui.context import ImGuiContext
from framescope.dear_imgui.library import imgui
from framescope.renderers.gl.backdrop import GlBackdrop
from framescope.renderers.gl.readback import GlFrameCopier
from framescope.renderers.gl.renderer import GlRenderer
from harness.driver import framescope, run
from harness.spans import load_events
from harness.windows import pixels

SIZE = (48, 32)


class Painter:
    """Draws a panel with some text, straight on the window or by way of the layer."""

    def __init__(self, through_layer):
        self._through_layer, self._context = through_layer, ImGuiContext()
        with self._context:
            imgui.get_io().display_size = imgui.ImVec2(*SIZE)
            self.renderer = GlRenderer()

    def paint(self, text="Ab"):
        with self._context:
            imgui.new_frame()
            canvas = imgui.get_foreground_draw_list()
            canvas.add_rect_filled((4, 4), (40, 28), 0xFF00FF00)
            canvas.add_text((8, 6), 0xFFFF0000, text)
            imgui.render()
            is_prepared = self._through_layer and self.renderer.prepare(imgui.get_draw_data())
            self.renderer.render(imgui.get_draw_data(), not is_prepared)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        with self._context:
            self.renderer.close()
        self._context.destroy()


def clear():
    GL.glClearColor(1, 0, 0, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


def photo():
    copier = GlFrameCopier()
    copier.copy(SIZE)
    rgba = np.frombuffer(copier.fetch().rgba, np.uint8)
    return rgba.reshape(*SIZE[::-1], 4)[::-1, :, :3].astype(int)


def is_painted(picture):
    """The panel is green, its text blue, and the game's red shows around it."""
    red, green, blue = picture[1, 1].tolist(), picture[26, 38].tolist(), picture[..., 2].max()
    return red == [255, 0, 0] and green == [0, 255, 0] and blue > 128


def program_of(vertex, before_link=lambda program: None):
    program = GL.glCreateProgram()
    GL.glAttachShader(program, shaders.compileShader(vertex, GL.GL_VERTEX_SHADER))
    before_link(program)
    GL.glLinkProgram(program)
    GL.glUseProgram(program)
    return program


def reader(*states):
    return lambda: [GL.glGetFloatv(state).tolist() for state in states]


# Each sets some state, and returns a function that reads it.
def feedback(undo):
    text = ctypes.cast((ctypes.c_char_p * 1)(b"v"), ctypes.POINTER(ctypes.POINTER(ctypes.c_char)))
    program_of(
        "#version 130\nout float v; void main() { v = 1.; gl_Position = vec4(0); }",
        lambda program: GL.glTransformFeedbackVaryings(program, 1, text, GL.GL_INTERLEAVED_ATTRIBS),
    )
    GL.glBindBufferBase(GL.GL_TRANSFORM_FEEDBACK_BUFFER, 0, GL.glGenBuffers(1))
    GL.glBufferData(GL.GL_TRANSFORM_FEEDBACK_BUFFER, 64, None, GL.GL_DYNAMIC_READ)
    GL.glBeginTransformFeedback(GL.GL_POINTS)
    undo.callback(GL.glEndTransformFeedback)
    return lambda: [Gl().integer(state) for state in (0x8E23, 0x8E24)]  # paused, active


def conditional(undo):
    query = int(GL.glGenQueries(2)[0])
    GL.glBeginQuery(GL.GL_SAMPLES_PASSED, query)
    GL.glEndQuery(GL.GL_SAMPLES_PASSED)
    GL.glBeginConditionalRender(query, GL.GL_QUERY_WAIT)
    noted_state.begin_conditional_render(noted_state.conditional_on(query, GL.GL_QUERY_WAIT, ""))
    undo.callback(noted_state.end_conditional_render)
    undo.callback(GL.glEndConditionalRender)  # an error, unless it was begun again
    return list


def sample_mask(undo):
    GL.glEnable(GL.GL_SAMPLE_MASK)
    GL.glSampleMaski(0, 0)
    return lambda: GL.glIsEnabled(GL.GL_SAMPLE_MASK)


def no_buffers(undo):
    GL.glDrawBuffer(GL.GL_NONE)
    GL.glReadBuffer(GL.GL_NONE)
    return reader(GL.GL_DRAW_BUFFER, GL.GL_READ_BUFFER)


def pixel_transfer(undo):
    GL.glPixelTransferf(GL.GL_ALPHA_SCALE, 0)
    GL.glPixelTransferf(GL.GL_RED_BIAS, 0.5)
    GL.glPixelTransferi(GL.GL_MAP_COLOR, True)
    return reader(GL.GL_ALPHA_SCALE, GL.GL_RED_BIAS, GL.GL_MAP_COLOR)


def a_mode_for_each_side(undo):
    GL.glPolygonMode(GL.GL_FRONT, GL.GL_POINT)
    GL.glPolygonMode(GL.GL_BACK, GL.GL_LINE)
    return lambda: Gl().integers(GL.GL_POLYGON_MODE)[:2]


def subroutines(undo):
    program = program_of(
        """#version 400
        subroutine float Pick(); subroutine uniform Pick pick;
        subroutine(Pick) float one() { return 1.; } subroutine(Pick) float two() { return 2.; }
        void main() { gl_Position = vec4(pick()); }"""
    )

    def chosen():
        GL.glGetUniformSubroutineuiv(GL.GL_VERTEX_SHADER, 0, index := (ctypes.c_uint * 1)())
        return index[0]

    both = {GL.glGetSubroutineIndex(program, GL.GL_VERTEX_SHADER, n) for n in (b"one", b"two")}
    GL.glUniformSubroutinesuiv(GL.GL_VERTEX_SHADER, 1, list(both - {chosen()}))
    noted_state.subroutine_stages.add(int(GL.GL_VERTEX_SHADER))
    undo.callback(noted_state.subroutine_stages.clear)
    return chosen


HAZARDS = (feedback, conditional, sample_mask, no_buffers, pixel_transfer, a_mode_for_each_side)


@pytest.mark.parametrize("through_layer", [False, True])
@pytest.mark.parametrize("hazard", [*HAZARDS, subroutines])
def test_it_shows_and_leaves_the_state(gl_window, hazard, through_layer):
    gl_window(*SIZE, hints={glfw.SAMPLES: 4 if hazard is sample_mask else 0})
    clear()
    with ExitStack() as undo:
        read = hazard(undo)
        before = read()
        with Painter(through_layer) as painter:
            painter.paint()
        assert read() == before and is_painted(photo())
    assert not GL.glGetError()


@pytest.mark.parametrize("hazard", [conditional, no_buffers])
def test_the_backdrop_is_kept_and_restored(gl_window, hazard):
    gl_window(*SIZE)
    clear()
    backdrop = GlBackdrop()
    for step in (lambda: backdrop.keep(SIZE), lambda: backdrop.restore(SIZE)):
        with ExitStack() as undo:
            hazard(undo)
            step()
        restored = photo()[1, 1].tolist()
        GL.glDrawBuffer(GL.GL_BACK)
        GL.glClearColor(0, 0, 0, 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    assert restored == [255, 0, 0] and not GL.glGetError()


def display_list(undo):
    GL.glNewList(GL.glGenLists(1), GL.GL_COMPILE)
    undo.callback(GL.glEndList)


def selection(undo):
    GL.glSelectBuffer(64)
    GL.glRenderMode(GL.GL_SELECT)
    undo.callback(GL.glRenderMode, GL.GL_RENDER)


def failed_relink(undo):
    program = program_of("void main() { gl_Position = gl_Vertex; }")
    twice = shaders.compileShader("void main() { gl_Position = vec4(0); }", GL.GL_VERTEX_SHADER)
    GL.glAttachShader(program, twice)
    GL.glLinkProgram(program)
    undo.callback(GL.glUseProgram, 0)


@pytest.mark.parametrize(
    ("obstacle", "why"),
    [(display_list, "display list"), (selection, "GL_SELECT"), (failed_relink, "last link")],
)
def test_where_it_cannot_draw_it_says_why_and_comes_back(gl_window, warnings_said, obstacle, why):
    gl_window(*SIZE)
    with Painter(through_layer=True) as painter:
        painter.paint("")
        clear()
        with ExitStack() as undo:
            obstacle(undo)
            assert not painter.renderer.repeat()
            painter.paint()
        assert not is_painted(photo()) and [why in said for said in warnings_said()] == [True]
        painter.paint()
    assert is_painted(photo()) and not GL.glGetError()


def test_low_names_are_left_to_the_game(gl_window):
    gl_window(*SIZE)
    profiler, backdrop, copier = Profiler(), GlBackdrop(), GlFrameCopier()
    with Painter(through_layer=True) as painter, profiler.gpu_scope("frame"):
        painter.paint()
        backdrop.keep(SIZE)
        copier.copy(SIZE)
        for kind in ("Texture", "Buffer", "Framebuffer", "Renderbuffer", "Query"):
            is_taken = Gl().function(f"glIs{kind}", ctypes.c_ubyte, ctypes.c_uint)
            assert not any(map(is_taken, range(1, names.LEFT_TO_THE_GAME + 1))), kind
    assert min(profiler.gpu.timers[0].created) > names.LEFT_TO_THE_GAME


@pytest.mark.parametrize("through_layer", [False, True])
def test_a_framebuffer_can_stand_for_the_window(gl_window, through_layer):
    gl_window(*SIZE)
    clear()
    target, colour = GL.glGenFramebuffers(1), GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, colour)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, *SIZE)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
    GL.glFramebufferRenderbuffer(
        GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, colour
    )
    clear()
    with Painter(through_layer) as painter:
        painter.renderer.framebuffer = int(target)
        painter.paint()
    assert is_painted(pixels(*SIZE)) and not is_painted(photo())


def test_glyphs_that_come_later_are_uploaded(gl_window):
    gl_window(*SIZE)
    with Painter(through_layer=False) as painter:
        for text in ("", "Ж"):
            clear()
            painter.paint(text)
    assert is_painted(photo())


# Apple's default context is 2.1, and there the plain vertex array calls are errors.
LIKE_APPLE_LEGACY = """
import ctypes, glfw, framescope as fs
from OpenGL.GL import *
glfw.init()
glfw.make_context_current(glfw.create_window(400, 300, "", None, None))
assert glGetString(GL_VERSION).startswith(b"2.1")
api = ctypes.CDLL("libglapi.so.0")
api._glapi_get_dispatch.restype = ctypes.POINTER(ctypes.c_void_p)
used = []
trap = ctypes.CFUNCTYPE(None)(lambda: used.append(True))
for verb in b"GenVertexArrays", b"BindVertexArray", b"DeleteVertexArrays":
    place = api._glapi_get_proc_offset(b"gl" + verb)
    api._glapi_get_dispatch()[place] = ctypes.cast(trap, ctypes.c_void_p).value
corners = (ctypes.c_float * 6)(-1, -1, 3, -1, -1, 3)
glEnableClientState(GL_VERTEX_ARRAY)
glVertexPointer(2, GL_FLOAT, 0, corners)
glColor3f(1, 0, 0)
overlay = fs.Overlay()
for _ in range(4):
    glClear(GL_COLOR_BUFFER_BIT)
    glDrawArrays(GL_TRIANGLES, 0, 3)
    overlay.draw((400, 300))
    fs.frame()
reds = [min(glReadPixels(200, y, 40, 1, GL_RED, GL_UNSIGNED_BYTE)) for y in (289, 1)]
overlay.close()
print(reds[0] < 100, reds[1], glGetError(), used)
"""


@pytest.mark.linux_only("replaces functions in Mesa's dispatch table")
def test_a_legacy_context_without_vertex_array_objects(display):
    done = run([sys.executable, "-c", LIKE_APPLE_LEGACY], MESA_GL_VERSION_OVERRIDE="2.1")
    assert (done.stdout, done.stderr) == ("True 255 0 []\n", "")


NEW_MODES = """
import pygame
from OpenGL.GL import *
pygame.display.init()
for width in (400, 420, 440):
    pygame.display.set_mode((width, 300), pygame.OPENGL | pygame.DOUBLEBUF)
    query = int(glGenQueries(2)[0])
    glBeginQuery(GL_SAMPLES_PASSED, query); glEndQuery(GL_SAMPLES_PASSED)
    for _ in range(4):
        glClearColor(1, 0, 0, 1); glClear(GL_COLOR_BUFFER_BIT)
        glBeginConditionalRender(query, GL_QUERY_WAIT)
        pygame.display.flip()
        glEndConditionalRender()
"""


def test_a_game_that_sets_new_modes_keeps_one_gpu_track_and_its_overlay(display, tmp_path):
    from PIL import Image

    (tmp_path / "game.py").write_text(NEW_MODES)
    options = ["--save", "run.json", "--screenshot", "last.png", "--frames", 12]
    done = framescope("run", *options, "game.py", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    events = load_events(tmp_path / "run.json")
    tracks = [each["args"]["name"] for each in events if each.get("name") == "thread_name"]
    assert [name for name in tracks if "GPU" in name] == ["GPU"]
    with Image.open(tmp_path / "last.png") as picture:
        assert picture.getpixel((200, 9))[0] < 100 and picture.getpixel((200, 298))[0] == 255
