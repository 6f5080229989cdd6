"""Scenes of known content. The argument is the library. Each frame has two passes, and sleeps."""

import ctypes
import sys
import time

LIBRARY = sys.argv[1]
VERTEX = "#version 330 core\nin vec2 at; void main() { gl_Position = vec4(at, 0, 1); }"
FRAGMENT = "#version 330 core\nuniform float red; out vec4 c; void main() { c = vec4(red); }"
CORNERS, INDICES = bytes(12 * 8), bytes(6 * 4)

if LIBRARY == "pyglet":
    import pyglet
    from pyglet import gl as GL
    from pyglet.graphics.shader import Shader, ShaderProgram

    window = pyglet.window.Window(64, 64)
    swap = window.flip
    kept = ShaderProgram(Shader(VERTEX, "vertex"), Shader(FRAGMENT, "fragment"))
    program = kept.id

    def make(generate):
        generate(1, name := ctypes.c_uint())
        return name.value

    def delete(buffer):
        GL.glDeleteBuffers(1, ctypes.c_uint(buffer))
else:
    import glfw

    glfw.init()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    window = glfw.create_window(64, 64, "", None, None)
    glfw.make_context_current(window)

    def swap():
        glfw.swap_buffers(window)


if LIBRARY == "pyopengl":
    from OpenGL import GL
    from OpenGL.GL import shaders

    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    stages = ((VERTEX, GL.GL_VERTEX_SHADER), (FRAGMENT, GL.GL_FRAGMENT_SHADER))
    program = shaders.compileProgram(*(shaders.compileShader(*stage) for stage in stages))

    def make(generate):
        return generate(1)

    def delete(buffer):
        GL.glDeleteBuffers(1, [buffer])


if LIBRARY == "moderngl":
    import moderngl

    context = moderngl.create_context()
    program = context.program(VERTEX, FRAGMENT)
    corners, target = context.buffer(CORNERS), context.simple_framebuffer((8, 8))
    plain = context.vertex_array(program, corners, "at")
    indexed = context.vertex_array(program, [(corners, "2f", "at")], context.buffer(INDICES))

    def shadows():
        corners.write(CORNERS)
        target.use()
        target.clear()
        program["red"] = 1
        plain.render()
        plain.render(moderngl.TRIANGLE_STRIP, 4, instances=10)

    def scene():
        context.screen.use()
        indexed.render(moderngl.LINES)
        context.screen.read((2, 2), 4)
        context.buffer(reserve=4).release()
else:
    array, corners, indices = make(GL.glGenVertexArrays), *(make(GL.glGenBuffers) for _ in "ab")
    target, colour = make(GL.glGenFramebuffers), make(GL.glGenRenderbuffers)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, colour)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, 8, 8)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
    GL.glFramebufferRenderbuffer(
        GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, colour
    )
    GL.glBindVertexArray(array)
    GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, indices)
    GL.glBufferData(GL.GL_ELEMENT_ARRAY_BUFFER, len(INDICES), INDICES, GL.GL_STATIC_DRAW)

    def shadows():
        GL.glBindBuffer(GL.GL_ARRAY_BUFFER, corners)
        GL.glBufferData(GL.GL_ARRAY_BUFFER, len(CORNERS), CORNERS, GL.GL_STREAM_DRAW)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glUseProgram(program)
        GL.glUniform1f(0, 1)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 12)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLE_STRIP, 0, 4, 10)

    def scene():
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        GL.glBindBuffer(GL.GL_ELEMENT_ARRAY_BUFFER, indices)
        GL.glDrawElements(GL.GL_LINES, 6, GL.GL_UNSIGNED_INT, None)
        GL.glReadPixels(0, 0, 2, 2, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, (ctypes.c_ubyte * 16)())
        GL.glUseProgram(0)
        delete(make(GL.glGenBuffers))


for _ in range(12):
    shadows()
    time.sleep(0.1)
    scene()
    swap()
