"""What attach() sets up: the stage, and a host for each game library that appears."""

import importlib
from functools import partial
from types import ModuleType
from typing import TYPE_CHECKING

from framescope.core.own_imports import own_imports
from framescope.hosts import python
from framescope.hosts.unsupported import UNHOOKED, Unsupported
from framescope.options import Options
from framescope.stage.stage import Stage

if TYPE_CHECKING:
    from framescope.runtime import Runtime

# The module to wait for, and its host.
HOSTS = {
    "glfw": "glfw.pyglfw",
    "imgui_bundle": "glfw.hello_imgui",
    "panda3d.core": "panda.host",
    "pygame": "sdl.pygame",
    "pyglet.window": "pyglet",
    "pyray": "glfw.raylib",
    "raylib": "glfw.raylib",
    "rendercanvas.base": "rendercanvas",
    "sdl2": "sdl.pysdl2",
}
# These draw, and leave the window to another.
GRAPHICS_HOSTS = {
    "moderngl": "moderngl",
    "wgpu.backends.wgpu_native": "wgpu.host",
    **dict.fromkeys(("OpenGL.GL", "OpenGL.GLU"), "opengl.host"),
    **{f"OpenGL.GL.{vendor}.framebuffer_object": "opengl.host" for vendor in ("ARB", "EXT")},
    **{f"pyglet.gl.{part}": "opengl.host" for part in ("gl", "gl_compat", "glext_arb")},
}


class Attachment:
    def __init__(self, runtime: "Runtime", options: Options) -> None:
        self.stage = stage = Stage(runtime, options)
        self.has_host = False
        self.unsupported = Unsupported(runtime.profiler, lambda: self.has_host)
        for library, host in (HOSTS | GRAPHICS_HOSTS).items():
            stage.when_imported(library, partial(self._install, host))
        for library in UNHOOKED:
            stage.when_imported(library, self.unsupported.saw)
        python.install(stage, options)

    def _install(self, host: str, library: ModuleType) -> None:
        self.has_host |= host in HOSTS.values()
        with own_imports:
            module = importlib.import_module(f"framescope.hosts.{host}")
        module.install(self.stage, library)

    def undo(self) -> None:
        self.unsupported.cancel()
        self.stage.close()
