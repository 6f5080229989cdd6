"""Leaves awkward state in an OpenGL ES context at each present, and checks that it stays.

Arguments: glfw or pygame; egl or glx; the major version; and perhaps `multisampled`.
"""

import ctypes
import os
import sys
import time

library, binding, major, *more = sys.argv[1:]
samples = 4 if "multisampled" in more else 0
os.environ["PYOPENGL_PLATFORM"] = binding

import probe  # noqa: E402

# isort: split
import OpenGL  # noqa: E402

OpenGL.ERROR_CHECKING = False
from OpenGL import GLES3 as gl  # noqa: E402

from framescope.core.gpu.gl.entry_points import Gl  # noqa: E402

if library == "glfw":
    import glfw

    glfw.init()
    glfw.window_hint(glfw.CLIENT_API, glfw.OPENGL_ES_API)
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, int(major))
    glfw.window_hint(glfw.SAMPLES, samples)
    if binding == "egl":
        glfw.window_hint(glfw.CONTEXT_CREATION_API, glfw.EGL_CONTEXT_API)
    window = glfw.create_window(*probe.SIZE, "probe", None, None)
    glfw.make_context_current(window)
    pump, present = glfw.poll_events, lambda: glfw.swap_buffers(window)
else:
    os.environ["SDL_OPENGL_ES_DRIVER"] = str(int(binding == "egl"))
    import pygame

    pygame.display.init()
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_PROFILE_MASK, pygame.GL_CONTEXT_PROFILE_ES)
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MAJOR_VERSION, int(major))
    pygame.display.gl_set_attribute(pygame.GL_CONTEXT_MINOR_VERSION, 0)
    pygame.display.gl_set_attribute(pygame.GL_MULTISAMPLESAMPLES, samples)
    pygame.display.set_mode(probe.SIZE, pygame.OPENGL | pygame.DOUBLEBUF)
    pump, present = pygame.event.get, pygame.display.flip

raw = Gl()
is_egl = bool(ctypes.CDLL("libEGL.so.1").eglGetCurrentContext())
assert raw.is_es and is_egl == (binding == "egl") and raw.integer(gl.GL_SAMPLES) == samples
switches = [gl.GL_CULL_FACE, gl.GL_DEPTH_TEST, gl.GL_STENCIL_TEST, gl.GL_SCISSOR_TEST]
values = [gl.GL_VIEWPORT, gl.GL_COLOR_WRITEMASK, gl.GL_ACTIVE_TEXTURE, gl.GL_BLEND_EQUATION_RGB]
values += [gl.GL_CURRENT_PROGRAM, gl.GL_UNPACK_ALIGNMENT, gl.GL_TEXTURE_BINDING_2D, gl.GL_BLEND]
if raw.version >= (3, 0):
    switches.append(gl.GL_RASTERIZER_DISCARD)
    values += [gl.GL_READ_BUFFER, gl.GL_PACK_ROW_LENGTH, gl.GL_UNPACK_SKIP_ROWS]
    values += [gl.GL_DRAW_FRAMEBUFFER_BINDING, gl.GL_READ_FRAMEBUFFER_BINDING]
    values += [gl.GL_PIXEL_PACK_BUFFER_BINDING, gl.GL_PIXEL_UNPACK_BUFFER_BINDING]
    values += [gl.GL_VERTEX_ARRAY_BINDING, gl.GL_ARRAY_BUFFER_BINDING]
    gl.glReadBuffer(gl.GL_NONE)
    gl.glPixelStorei(gl.GL_PACK_ROW_LENGTH, 3)
    gl.glPixelStorei(gl.GL_UNPACK_SKIP_ROWS, 3)
    gl.glBindBuffer(gl.GL_PIXEL_UNPACK_BUFFER, 1)
gl.glActiveTexture(gl.GL_TEXTURE3)
gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 8)
gl.glBlendEquation(gl.GL_FUNC_SUBTRACT)
gl.glViewport(1, 2, 3, 4)
if "GL_EXT_sRGB_write_control" in raw.extensions:
    gl.glDisable(0x8DB9)


def state():
    raw.integers(gl.GL_VIEWPORT)
    return [raw.is_enabled(name) for name in switches], [raw.integers(name) for name in values]


def thumbnail_corners():
    thumbnails = probe.fs.snapshot().thumbnails
    return [each.pixels[:2].hex() for each in thumbnails if each.pixels]


while probe.running:
    pump()
    probe.update()
    for switch in switches:
        gl.glDisable(switch)
    gl.glColorMask(True, True, True, True)
    gl.glClearColor(*probe.BACKGROUND_GL)
    gl.glClear(gl.GL_COLOR_BUFFER_BIT)
    for switch in switches:
        gl.glEnable(switch)
    gl.glColorMask(True, False, False, True)
    before = state()
    present()
    assert (state(), gl.glGetError()) == (before, gl.GL_NO_ERROR)
    time.sleep(0.004)
