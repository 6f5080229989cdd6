import contextlib
import ctypes

import glfw
import numpy as np
import pytest
from OpenGL import GL

from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.model.thumbnails import Thumbnail, size_for
from framescope.renderers.gl import thumbnailer
from framescope.renderers.gl.thumbnailer import GlThumbnailer
from harness.gl_mess import SWITCHES, constants, make_a_mess, state

SIZE = (400, 300)
RED, BLUE = 0xF800, 0x001F


def paint_blue_with_a_red_top_left():
    GL.glClearColor(0, 0, 1, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    GL.glEnable(GL.GL_SCISSOR_TEST)
    GL.glScissor(0, 150, 200, 150)
    GL.glClearColor(1, 0, 0, 1)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)


def corners(thumbnail):
    pixels = np.frombuffer(thumbnail.pixels, "<u2").reshape(thumbnail.height, thumbnail.width)
    return pixels[[0, 0, -1, -1], [0, -1, 0, -1]].tolist()


@pytest.mark.parametrize("samples", [0, 4])
@pytest.mark.parametrize("core", [False, True])
def test_the_picture_is_right_and_the_state_and_error_as_before(gl_window, core, samples):
    gl_window(*SIZE, core=core, hints={glfw.SAMPLES: samples})
    assert Gl().integer(GL.GL_SAMPLES) == samples
    paint_blue_with_a_red_top_left()
    if not core:
        GL.glPixelTransferf(GL.GL_RED_SCALE, 0.5)
    make_a_mess(switches := constants(SWITCHES))
    before = state(switches)

    camera = GlThumbnailer(Gl(), contextlib.nullcontext)
    camera.expose(thumbnail := Thumbnail(1, *size_for(SIZE)), SIZE)
    assert state(switches) == before and not thumbnail.pixels
    Gl().function("glFinish", None)()
    camera.develop()
    assert state(switches) == before
    assert corners(thumbnail) == [RED, BLUE, BLUE, BLUE]
    camera.close()
    assert state(switches) == before
    assert [GL.glGetError(), GL.glGetError()] == [GL.GL_INVALID_VALUE, GL.GL_NO_ERROR]
    assert core or GL.glGetFloatv(GL.GL_RED_SCALE) == 0.5


@pytest.mark.parametrize("samples", [0, 4])
def test_a_toolkits_framebuffer_stands_for_the_window(gl_window, monkeypatch, samples):
    gl_window(*SIZE)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, shown := GL.glGenFramebuffers(1))
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, colour := GL.glGenRenderbuffers(1))
    GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, GL.GL_RGBA8, *SIZE)
    GL.glFramebufferRenderbuffer(
        GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, colour
    )
    monkeypatch.setitem(noted_state.window_framebuffers, Gl().context, int(shown))
    paint_blue_with_a_red_top_left()
    camera = GlThumbnailer(Gl(), contextlib.nullcontext)
    camera.expose(thumbnail := Thumbnail(1, *size_for(SIZE)), SIZE)
    GL.glFinish()
    camera.close()
    assert corners(thumbnail) == [RED, BLUE, BLUE, BLUE]
    for binding in (GL.GL_READ_FRAMEBUFFER_BINDING, GL.GL_DRAW_FRAMEBUFFER_BINDING):
        assert GL.glGetIntegerv(binding) == shown


def test_a_gpu_that_is_far_behind_is_not_waited_for(gl_window, monkeypatch):
    gl_window(*SIZE)
    paint_blue_with_a_red_top_left()
    gl, answer = Gl(), GL.GL_TIMEOUT_EXPIRED
    ask_fence, real_address = ctypes.CFUNCTYPE(ctypes.c_uint)(lambda: answer), gl.address
    faked = {"glClientWaitSync": ctypes.cast(ask_fence, ctypes.c_void_p).value}
    monkeypatch.setattr(gl, "address", lambda name: faked.get(name) or real_address(name))
    camera = GlThumbnailer(gl, contextlib.nullcontext)
    taken = [Thumbnail(number, *size_for(SIZE)) for number in range(thumbnailer.BUFFERS + 1)]
    for thumbnail in taken:
        camera.expose(thumbnail, SIZE)
    assert not any(each.pixels for each in taken)
    GL.glFinish()
    answer = GL.GL_ALREADY_SIGNALED
    camera.close()
    assert [bool(each.pixels) for each in taken] == [*[True] * thumbnailer.BUFFERS, False]


def test_hovering_the_history_shows_that_frames_picture(profiler, play, open_desk):
    play(40)
    for frame, colour in ((0, BLUE), (4, BLUE), (8, RED), (35, BLUE), (39, RED)):
        pixels = np.full((108, 192), colour, "<u2").tobytes()
        profiler.history.add_thumbnail(Thumbnail(frame, 192, 108, pixels))
    desk = open_desk()

    def pixels_of(*colour):
        return int((desk.picture() == colour).all(axis=2).sum())

    desk.move(desk.history_bar(8))
    assert pixels_of(255, 0, 0) > 20_000
    desk.move(desk.history_bar(36))
    assert pixels_of(0, 0, 255) > 20_000 and not pixels_of(255, 0, 0)
    assert ("Picture", "frame 35") in desk.dashboard.tooltip.facts
    desk.move(desk.history_bar(21))
    assert not pixels_of(0, 0, 255) and not pixels_of(255, 0, 0)
