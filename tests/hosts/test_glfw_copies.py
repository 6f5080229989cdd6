"""Dear ImGui brings its own copy of GLFW, which must not get in the game's way."""

import os
import sys

import pytest

from framescope.dear_imgui import bundled_glfw
from framescope.patching.import_watch import ImportWatch
from harness.driver import framescope, run

OWN_BACKEND = """
import ctypes, pygame, glfw
from imgui_bundle import imgui
glfw.init()
window = glfw.create_window(320, 240, "", None, None)
glfw.make_context_current(window)
imgui.create_context()
imgui.get_io().set_ini_filename("")
imgui.backends.glfw_init_for_opengl(ctypes.cast(window, ctypes.c_void_p).value, True)
for _ in range(3):
    glfw.swap_buffers(window)
    imgui.backends.glfw_new_frame()
print(imgui.get_io().display_size.x, glfw.get_version_string())
"""


@pytest.mark.usefixtures("display")
def test_a_games_own_imgui_backend_sees_its_window(tmp_path):
    (tmp_path / "game.py").write_text(OWN_BACKEND)
    alone = run([sys.executable, "game.py"], tmp_path)
    assert alone.stdout.startswith("320.0")
    assert framescope("run", "game.py", cwd=tmp_path).stdout == alone.stdout


@pytest.mark.parametrize("system", ["darwin", "linux"])
def test_only_on_macos_pyglfw_is_led_to_the_bundled_copy(tmp_path, monkeypatch, system):
    library = tmp_path / "libglfw.3.dylib"
    library.touch()
    (tmp_path / "like_glfw.py").write_text("import os; library = os.getenv('PYGLFW_LIBRARY')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(bundled_glfw, "folders", lambda: [str(tmp_path)])
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.delenv("PYGLFW_LIBRARY", raising=False)
    watch, found = ImportWatch(), []
    watch.surround("like_glfw", bundled_glfw.shared_with_pyglfw)
    watch.add("like_glfw", lambda module: found.append(module.library))
    try:
        __import__("like_glfw")
    finally:
        watch.stop()
        del sys.modules["like_glfw"]
    assert found == [str(library) if system == "darwin" else None]
    assert "PYGLFW_LIBRARY" not in os.environ
