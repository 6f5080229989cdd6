import glfw
import numpy as np
from OpenGL import GL


class Windows:
    def __init__(self):
        assert glfw.init()
        self._open = []

    def __call__(self, width=64, height=64, core=False, hints=None):
        glfw.default_window_hints()
        glfw.window_hint(glfw.VISIBLE, False)
        for hint in (hints or {}).items():
            glfw.window_hint(*hint)
        if core:
            glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
            glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
            glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        window = glfw.create_window(width, height, "test", None, None)
        assert window
        glfw.make_context_current(window)
        self._open.append(window)
        return window

    def close_all(self):
        while self._open:
            glfw.destroy_window(self._open.pop())


def pixels(width, height):
    """The bound framebuffer, top row first."""
    data = GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    return np.frombuffer(data, np.uint8).reshape(height, width, 4)[::-1, :, :3].astype(int)
