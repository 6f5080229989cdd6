"""Makes and frees GPU resources with each library, and checks framescope's list of them."""

import ctypes
import sys

import framescope as fs
from framescope.core.model.gpu_resources import BYTES_COLUMN, resources_of

fs.attach(overlay="off")
import glfw  # noqa: E402
import moderngl  # noqa: E402
import numpy as np  # noqa: E402
import pyglet  # noqa: E402
import zengl  # noqa: E402
from OpenGL import GL  # noqa: E402

VERTEX = "#version 330\nvoid main() { gl_Position = vec4(0); }"
FRAGMENT = "#version 330\nout vec4 colour; void main() { colour = vec4(1); }"
MIPMAPPED = 4 * (16 + 4 + 1)  # 4x4 RGBA


def expect(*rows):
    """The rows are those that the calling function made."""
    fs.frame()
    capture, function = fs.snapshot(), sys._getframe(1).f_code.co_name
    everything = resources_of(capture)
    own = [each for each in everything if each.site.name == function]
    found = [(str(each.kind), each.shape, each.size_bytes) for each in own]
    assert sorted(found, key=str) == sorted(rows, key=str), (function, found)
    assert all(each.site.file == __file__ for each in own)
    assert capture.frames[-1].columns[BYTES_COLUMN] == sum(r.size_bytes or 0 for r in everything)
    assert "GPU resources" not in capture.drops
    return own


def with_pyopengl():
    line = sys._getframe().f_lineno + 1
    flat, cube = GL.glGenTextures(2)
    GL.glBindTexture(GL.GL_TEXTURE_2D, flat)
    for target in (GL.GL_TEXTURE_2D, GL.GL_PROXY_TEXTURE_2D):
        GL.glTexImage2D(target, 0, GL.GL_RGBA8, 4, 4, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    GL.glBindTexture(GL.GL_TEXTURE_CUBE_MAP, cube)
    GL.glTexStorage2D(GL.GL_TEXTURE_CUBE_MAP, 2, GL.GL_RGBA16F, 8, 8)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer := GL.glGenBuffers(1))
    GL.glBufferData(GL.GL_ARRAY_BUFFER, 64, None, GL.GL_STREAM_DRAW)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, np.zeros(25, np.float32), GL.GL_STREAM_DRAW)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, depth := GL.glGenRenderbuffers(1))
    GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, 4, GL.GL_DEPTH24_STENCIL8, 8, 2)
    program = GL.glCreateProgram()
    largest, *_ = expect(
        ("texture", "4x4", MIPMAPPED),
        ("texture", "8x8", 6 * 8 * (64 + 16)),
        ("buffer", "", 100),
        ("renderbuffer", "8x2, 4 samples", 256),
        ("program", "", None),
    )
    assert (largest.name, largest.site.line) == (str(cube), line)
    GL.glDeleteTextures([flat, cube])
    GL.glDeleteBuffers(1, [buffer])
    GL.glDeleteRenderbuffers(1, [depth])
    GL.glDeleteProgram(program)
    assert len(resources_of(fs.snapshot())) == 5  # as the last frame left them
    expect()


def with_moderngl():
    context = moderngl.create_context()
    texture, buffer = context.texture((4, 4), 4), context.buffer(reserve=10)
    texture.build_mipmaps()
    buffer.orphan(20)
    target = context.simple_framebuffer((8, 8), dtype="f2")
    layers = context.texture_array((2, 2, 3), 1, dtype="f4")
    program = context.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT)
    expect(
        ("texture", "4x4", MIPMAPPED),
        ("texture", "2x2x3", 48),
        ("buffer", "", 20),
        ("renderbuffer", "8x8", 512),
        ("renderbuffer", "8x8", 256),
        ("program", "", None),
    )
    for each in (texture, program, *target.color_attachments, target.depth_attachment):
        each.release()
    del buffer  # it leaks
    context.gc_mode = "context_gc"
    del layers
    context.gc()
    expect(("buffer", "", 20))


def with_zengl():
    context = zengl.context()
    context.image((4, 4), "rgba8unorm", levels=3)
    context.image((8, 8), "depth24plus", samples=4)
    context.release(context.buffer(size=8))
    context.buffer(bytes(12))
    expect(
        ("texture", "4x4", MIPMAPPED), ("renderbuffer", "8x8, 4 samples", 1024), ("buffer", "", 12)
    )
    context.release("all")
    expect()


def with_pyglet():
    window = pyglet.window.Window(32, 32, visible=False)
    before = len(resources_of((fs.frame(), fs.snapshot())[1]))
    texture = pyglet.image.Texture.create(16, 8)
    names = (ctypes.c_uint * 2)()
    pyglet.gl.glGenBuffers(2, names)
    fs.frame()
    made = [
        each
        for each in resources_of(fs.snapshot())
        if each.frame == fs.snapshot().frames[-1].number
    ]
    assert [(each.shape, each.size_bytes) for each in made] == [("16x8", 512), ("", 0), ("", 0)]
    assert {each.site.name for each in made} == {"with_pyglet"}
    texture.delete()
    pyglet.gl.glDeleteBuffers(2, ctypes.cast(names, ctypes.POINTER(ctypes.c_uint)))
    fs.frame()
    assert len(resources_of(fs.snapshot())) <= before
    window.close()


glfw.init()
glfw.window_hint(glfw.VISIBLE, False)
glfw.make_context_current(glfw.create_window(32, 32, "resources", None, None))
for check in (with_pyopengl, with_moderngl, with_zengl, with_pyglet):
    check()
glfw.terminate()  # or NVIDIA's driver crashes at exit, with or without framescope
print("checked")
