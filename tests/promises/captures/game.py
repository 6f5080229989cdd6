"""The game in the captures beside it: 30 frames, with hitches in frames 12 and 26."""

import time

import glfw
import moderngl

import framescope as fs

VERTEX = "#version 330\nvoid main() { gl_Position = vec4(gl_VertexID & 1, gl_VertexID / 2, 0, 1); }"
FRAGMENT = "#version 330\nout vec4 colour;\nvoid main() { colour = vec4(1); }"


def load_level():
    until = time.perf_counter() + 0.25
    while time.perf_counter() < until:
        pass


glfw.init()
window = glfw.create_window(64, 64, "game", None, None)
glfw.make_context_current(window)
context = moderngl.create_context()
triangle = context.vertex_array(context.program(VERTEX, FRAGMENT), [])
for number in range(30):
    with fs.scope("update"):
        fs.tag(level=3)
        fs.counter("enemies", number)
        if number in (12, 26):
            fs.mark("new level")
            load_level()
    with fs.gpu_scope("scene"):
        context.clear()
        with fs.gpu_scope("triangles"):
            triangle.render(vertices=3)
            triangle.render(vertices=3)
    glfw.swap_buffers(window)
fs.finish_gpu()
