"""Three functions with work 1:2:4 draw to one target, and frame 6 uploads a texture.

The argument is the library.
"""

import sys

LIBRARY = sys.argv[1]
SIZE = {"pyglet": 160, "arcade": 56}.get(LIBRARY, 40)  # a draw takes softpipe under a millisecond
VERTEX = """#version 330 core
void main() { gl_Position = vec4(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 4. - 1., 0, 1); }"""
FRAGMENT = """#version 330 core
out vec4 colour;
void main() {
    float a = gl_FragCoord.x;
    for (int i = 0; i < 4; i++) a = sin(a) + .5;
    colour = vec4(a);
}"""
PIXELS = bytes(512 * 512 * 4)

if LIBRARY in ("pyglet", "arcade"):
    import pyglet

    if LIBRARY == "arcade":
        import arcade

        window, scene = arcade.Window(SIZE, SIZE, antialiasing=False), arcade.SpriteList()
        scene.append(arcade.SpriteSolidColor(2 * SIZE, 2 * SIZE))
    else:
        SIZE = 80 if pyglet.version >= "3" else SIZE  # its shapes cost four times as much
        window, scene = pyglet.window.Window(SIZE, SIZE), pyglet.graphics.Batch()
        kept = pyglet.shapes.Rectangle(0, 0, SIZE, SIZE, batch=scene)
    draw = scene.draw
    swap = window.context.present if pyglet.version >= "3" else window.flip
    upload = pyglet.image.ImageData(512, 512, "RGBA", PIXELS).get_texture
else:
    from functools import partial

    import glfw

    glfw.init()
    glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
    glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
    glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
    glfw.make_context_current(window := glfw.create_window(SIZE, SIZE, "", None, None))
    swap = partial(glfw.swap_buffers, window)

if LIBRARY == "pyopengl":
    from OpenGL import GL
    from OpenGL.GL import shaders

    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    stages = ((VERTEX, GL.GL_VERTEX_SHADER), (FRAGMENT, GL.GL_FRAGMENT_SHADER))
    GL.glUseProgram(shaders.compileProgram(*[shaders.compileShader(*stage) for stage in stages]))
    draw = partial(GL.glDrawArrays, GL.GL_TRIANGLES, 0, 3)
    image = GL.GL_TEXTURE_2D, 0, GL.GL_RGBA, 512, 512, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, PIXELS
    upload = partial(GL.glTexImage2D, *image)
elif LIBRARY == "moderngl":
    import moderngl

    context = moderngl.create_context()
    draw = partial(context.vertex_array(context.program(VERTEX, FRAGMENT), []).render, vertices=3)
    upload = partial(context.texture, (512, 512), 4, PIXELS)
elif LIBRARY == "zengl":
    import zengl

    context = zengl.context()
    draw = context.pipeline(
        vertex_shader=VERTEX,
        fragment_shader=FRAGMENT,
        framebuffer=None,
        viewport=(0, 0, SIZE, SIZE),
        vertex_count=3,
    ).render
    upload = partial(context.image, (512, 512), "rgba8unorm", PIXELS)


def warm_up():
    draw()  # a frame's first draw also fills softpipe's caches


def light():
    draw()


def medium():
    for _ in range(2):
        draw()


def heavy():
    for _ in range(4):
        draw()


def render():
    warm_up()
    light()
    medium()
    heavy()


def load():
    upload()


for frame in range(27):
    render()
    if frame == 6:
        load()
    swap()
