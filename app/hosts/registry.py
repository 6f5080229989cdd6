"""The table of game libraries. A new host is one module with `install(stage, module)`, and a row.

`import framescope` loads this table, so it imports no host.
"""

from enum import Enum, auto
from typing import NamedTuple


class Purpose(Enum):
    WINDOW = auto()  # its host ends frames
    GRAPHICS = auto()  # it draws, and leaves the window to another
    LAYER = auto()  # built on another row's library, whose host serves it
    UNSUPPORTED = auto()  # it opens windows whose frames we cannot see


class Library(NamedTuple):
    purpose: Purpose
    modules: tuple[str, ...]  # the host is installed right after each is imported
    host: str = ""  # within framescope.hosts
    distributions: tuple[str, ...] = ()  # `doctor` lists their versions
    loops: tuple[str, ...] = ()  # the packages that hold its main loop


_FRAMEBUFFERS = ("OpenGL.GL.ARB.framebuffer_object", "OpenGL.GL.EXT.framebuffer_object")
_PYGLET_GL = (
    *("pyglet.gl.gl", "pyglet.gl.gl_compat", "pyglet.gl.glext_arb"),
    *(f"pyglet.graphics.api.gl.{part}" for part in ("gl", "gl_compat", "gles")),  # version 3
)
_QT_GL = tuple(
    f"{each}.QtOpenGL{part}" for each in ("PyQt6", "PySide6") for part in ("", "Widgets")
)

LIBRARIES = (
    Library(Purpose.WINDOW, ("glfw",), "glfw.pyglfw", ("glfw",)),
    Library(Purpose.WINDOW, ("OpenGL.GLUT",), "glut.host"),
    Library(Purpose.WINDOW, ("imgui_bundle",), "glfw.hello_imgui"),
    Library(
        Purpose.WINDOW,
        ("kivy.core.window.window_sdl2",),
        "kivy.host",
        ("kivy",),
        ("kivy.base", "kivy.clock"),
    ),
    Library(Purpose.WINDOW, ("panda3d.core",), "panda.host", ("panda3d",)),
    Library(Purpose.WINDOW, ("pygame",), "sdl.pygame", ("pygame", "pygame-ce")),
    Library(
        Purpose.WINDOW,
        ("pyglet.window",),
        "pyglet.host",
        ("pyglet",),
        ("pyglet.app", "pyglet.clock"),
    ),
    Library(
        Purpose.WINDOW,
        _QT_GL,
        "qt.host",
        ("pyqt6", "pyside6-essentials"),
        ("framescope.hosts.qt",),  # Qt's loop is C++, so our hook on a paint is all that shows
    ),
    Library(Purpose.WINDOW, ("pyray", "raylib"), "glfw.raylib", ("raylib",)),
    Library(Purpose.WINDOW, ("pyxel",), "pyxel.host", ("pyxel",)),
    Library(Purpose.WINDOW, ("rendercanvas.base",), "rendercanvas", loops=("rendercanvas",)),
    Library(Purpose.WINDOW, ("sdl2",), "sdl.pysdl2", ("pysdl2",)),
    Library(Purpose.GRAPHICS, ("moderngl",), "moderngl", ("moderngl",)),
    Library(Purpose.GRAPHICS, ("zengl",), "zengl", ("zengl",)),
    Library(Purpose.GRAPHICS, ("wgpu.backends.wgpu_native",), "wgpu.host", ("wgpu",)),
    Library(Purpose.GRAPHICS, ("OpenGL.GL", "OpenGL.GLU", *_FRAMEBUFFERS), "opengl.host"),
    Library(Purpose.GRAPHICS, ("OpenGL.GLES2", "OpenGL.GLES3"), "opengl.host"),
    Library(Purpose.GRAPHICS, _PYGLET_GL, "opengl.host"),
    Library(Purpose.LAYER, ("arcade",), distributions=("arcade",)),
    Library(Purpose.LAYER, ("direct",), loops=("direct.task",)),
    Library(Purpose.LAYER, ("moderngl_window",), distributions=("moderngl-window",)),
    Library(Purpose.LAYER, ("pygfx",), distributions=("pygfx",)),
    Library(Purpose.LAYER, ("pyqtgraph",), distributions=("pyqtgraph",)),
    Library(Purpose.LAYER, ("ursina",), distributions=("ursina",)),
    Library(Purpose.LAYER, ("vispy",), distributions=("vispy",), loops=("vispy.app",)),
    Library(Purpose.UNSUPPORTED, ("PyQt5", "PySide2", "PyQt6.QtWidgets", "PySide6.QtWidgets")),
    Library(Purpose.UNSUPPORTED, ("PyQt6.QtQml", "PySide6.QtQml")),
    Library(Purpose.UNSUPPORTED, ("tkinter", "wx", "gi", "dearpygui")),
    Library(Purpose.UNSUPPORTED, ("mujoco", "sdl3", "sfml", "tcod")),
)

# These are libraries wherever they lie: in a checkout, or copied into the game's folder.
PACKAGES = frozenset(
    module.partition(".")[0]
    for library in LIBRARIES
    if library.purpose != Purpose.UNSUPPORTED
    for module in library.modules
)
# A child process imports framescope when it imports one of these.
WATCHED = frozenset(module.partition(".")[0] for library in LIBRARIES for module in library.modules)
LOOPS = tuple(loop for library in LIBRARIES for loop in library.loops)
DISTRIBUTIONS = tuple(name for library in LIBRARIES for name in library.distributions)
