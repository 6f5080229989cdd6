"""The demo, the doctor, and other people's games, unmodified."""

import numpy as np
import pytest
from PIL import Image

from harness.driver import complaints, framescope
from harness.spans import assert_tids_nest, load_events, slices

pytestmark = pytest.mark.usefixtures("display")
FILES = ["--save", "run.json", "--screenshot", "shot.png"]


def screenshot(folder):
    return np.asarray(Image.open(folder / "shot.png")).astype(int)


def shows_the_overlay(picture):
    """Its pause button: light lettering on a dark ground."""
    button = picture[14:32, 14:96].reshape(-1, 3)
    return (button.min(axis=1) > 200).sum() > 30 and 15 < np.median(button) < 60


EXAMPLES = [
    *(f"pygame.examples.{name}" for name in ("glcube", "aliens", "chimp", "sprite_texture")),
    pytest.param("arcade.examples.asteroid_smasher", marks=pytest.mark.not_under_wine("Segoe UI")),
    "sdl2.examples.pong",
    "imgui_bundle.demos_python.demos_immapp.demo_parametric_curve",
]


@pytest.mark.parametrize("module", EXAMPLES)
def test_an_example_runs_under_the_overlay(tmp_path, monkeypatch, module):
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION")  # SDL chooses, as it does for users
    done = framescope("run", "--frames", 30, *FILES, "-m", module, cwd=tmp_path)
    assert done.returncode == 0
    assert not complaints(done.stderr)
    events = load_events(tmp_path / "run.json")
    assert len(slices(events, "frame")) == 30 <= len(slices(events, "wait", "present"))
    picture = screenshot(tmp_path)
    assert shows_the_overlay(picture)
    assert picture[len(picture) // 2 :].max() > 200, "the game is not visible"


@pytest.mark.parametrize("mode", ["hidden", "off"])
def test_a_screenshot_without_the_overlay(tmp_path, mode):
    command = ["run", "--frames", 5, "--overlay", mode, *FILES, "-m", "pygame.examples.glcube"]
    assert framescope(*command, cwd=tmp_path).returncode == 0
    picture = screenshot(tmp_path)
    assert picture.shape == (480, 640, 3) and not picture[:40].any() and picture.any()


@pytest.mark.parametrize("script", ["on_glfw.py", "on_pyglet.py", "on_pygame.py gl"])
def test_the_screenshot_is_of_the_last_frame_of_a_game_that_ends_by_itself(start, tmp_path, script):
    game = start(*script.split(), options=FILES)
    game.ask("setattr(probe, 'BACKGROUND_GL', (1, 0, 0, 1)) or stop()")
    assert game.process.wait(60) == 0
    assert screenshot(tmp_path)[-5, 5].tolist() == [255, 0, 0]


@pytest.mark.parametrize("script", ["on_glfw.py", "on_pyglet.py", "on_pygame.py gl"])
def test_after_its_last_frame_a_game_runs_its_own_shutdown(start, script):
    game = start(*script.split(), options=["--frames", 40], wait=False)
    assert game.last_words() in (["frames 40"], ["frames 41"])


def test_the_demo(tmp_path):
    done = framescope("demo", "--size", "640x480", "--frames", 20, *FILES, cwd=tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr
    events = load_events(tmp_path / "run.json")
    for name in ("shadows", "scene", "bloom", "composite"):
        assert [e["args"]["frame"] for e in slices(events, "gpu", name)] == list(range(20))
    for name, least_draws in (("Renderer.draw_sparks", 200), ("Renderer.draw_light_shafts", 1)):
        spans = slices(events, "gpu", name)
        assert sum(span["args"]["draw_calls"] for span in spans) >= 20 * least_draws
    tracks = {event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert tracks == {"Frames", "MainThread", "physics", "particles", "GPU"}
    assert len({event["name"] for event in events if event["ph"] == "C"}) >= 2
    assert_tids_nest(events)
    picture = screenshot(tmp_path)
    assert shows_the_overlay(picture) and picture[300:].std() > 30


def test_doctor():
    report = framescope("doctor").stdout
    for fact in ("recorder    C\n", "llvmpipe", "GL_TIMESTAMP", "GALLIUM_DRIVER=softpipe", "ImGui"):
        assert fact in report


@pytest.mark.linux_only("a session without a display")
def test_doctor_names_the_remedies():
    done = framescope("doctor", DISPLAY="", FRAMESCOPE_RECORDER="python")
    assert (done.returncode, done.stderr) == (0, "")
    for fact in (
        "recorder    Python",
        "unset FRAMESCOPE_RECORDER",
        "no window could be opened",
        "xvfb",
    ):
        assert fact in done.stdout
