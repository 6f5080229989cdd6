"""The overlay under a real window manager, and under a Wayland compositor."""

import contextlib
import importlib.util
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness.contract import (
    BESIDE,
    ON_OVERLAY,
    check_input_beside_the_overlay,
    check_input_on_the_overlay,
    check_the_overlay_shows,
    hold,
)
from harness.desktops.x11 import xdotool, xvfb
from harness.driver import complaints, run
from harness.waiting import wait_until

pytestmark = [pytest.mark.linux_only("openbox and weston"), pytest.mark.rare_host]


@contextlib.contextmanager
def running(*command):
    assert shutil.which(command[0]), f"{command[0]} is missing: scripts/test installs it"
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.terminate()
        process.wait()


@pytest.fixture
def openbox(display, monkeypatch):
    with xvfb() as name:
        monkeypatch.setenv("DISPLAY", name)
        with running("openbox"):
            wait_until(lambda: not run(["xdotool", "get_desktop"]).returncode)
            yield


@pytest.fixture
def weston(display, monkeypatch, request):
    """Return the environment for its clients. Each fills its one window, on the X server."""
    scale = getattr(request, "param", 1)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        nested = ["--backend=x11-backend.so", "--use-pixman", f"--scale={scale}"]
        nested += [f"--width={640 // scale}", f"--height={480 // scale}"]
        with running("weston", *nested, "--shell=kiosk-shell.so", "--socket=test", "--no-config"):
            wait_until(Path(folder, "test").exists)
            yield {"WAYLAND_DISPLAY": "test", "XDG_SESSION_TYPE": "wayland", "DISPLAY": ""}


@pytest.mark.parametrize(
    ("script", "has_focus"),
    [
        ("on_pygame.py", "pygame.key.get_focused()"),
        ("on_pysdl2.py", "bool(sdl2.SDL_GetKeyboardFocus())"),
    ],
)
def test_under_openbox_a_drag_that_loses_the_focus_costs_the_game_no_click(
    openbox, start, script, has_focus
):
    game = start(script, "surface", wait=False)
    game.until("bar('known')")
    game.until(has_focus)
    window = run(["xdotool", "getactivewindow"]).stdout.strip()
    xdotool("windowactivate", "--sync", window)
    game.do("mousemove", "--window", window, *ON_OVERLAY)
    game.do("mousedown", 1)
    game.until("refresher().input.is_dragging")

    xdotool("windowminimize", "--sync", window)
    game.until(f"not {has_focus}")
    game.do("mousemove", 5, 5, "mouseup", 1)
    xdotool("windowactivate", "--sync", window)
    game.until(has_focus)

    def arrives():  # openbox brings the window back with an animation
        game.do("mousemove", 5, 5, "mousemove", "--window", window, *BESIDE)
        return game.ask("refresher().input.pointer") == list(BESIDE)

    wait_until(arrives)
    assert "polled button" not in game.ask("take()")
    hold(game, "mouse", 1)
    assert game.ask("take()") == ["press", "release"]
    hold(game, "mouse", 1)
    assert game.ask("take()") == ["polled button", "press", "release"]
    game.quit()
    assert not complaints(game.stderr)


def test_under_weston_the_overlay_shows_and_takes_input(weston, start):
    game = start("on_glfw.py", "undecorated", **weston)
    assert game.ask("glfw.get_platform() == glfw.PLATFORM_WAYLAND")
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    check_input_on_the_overlay(game)
    game.quit()
    assert not complaints(game.stderr)


@pytest.mark.parametrize("weston", [2], indirect=True)
def test_at_a_scale_of_2_kivys_pointer_meets_the_overlays_pixels(weston, start):
    # Kivy's own SDL lacks Wayland, but hands its calls to any other.
    sdl = Path(importlib.util.find_spec("sdl2dll").origin).with_name("dll") / "libSDL2-2.0.so"
    game = start(
        "on_kivy.py", "plain", **weston, SDL_VIDEODRIVER="wayland", SDL_DYNAMIC_API=str(sdl)
    )
    game.until("runtime.attachment.stage.window.surface()[:2] == ((640, 480), (320, 240))")
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    game.do("key", "F4")
    game.move(*game.ask("bar('known')"))
    game.until("(tooltip() or {}).get('title') == 'known'")
    game.ask("take()")
    hold(game, "mouse", 1)
    assert game.ask("take()") == []
    game.quit()
    assert not complaints(game.stderr)
