"""What holds in every library, checked against the real one with real X input."""

import numpy as np
import pytest

from harness.driver import GAMES
from harness.spans import assert_tids_nest, load_events, slices

LIBRARIES = {
    "glfw": ("on_glfw.py",),
    "pyglet": ("on_pyglet.py",),
    "arcade": ("on_arcade.py",),
    "moderngl-window": ("on_moderngl_window.py",),
    "pygame-gl": ("on_pygame.py", "gl"),
    "pygame-gl-poll": ("on_pygame.py", "gl", "poll"),
}
ON_OVERLAY, BESIDE = (330, 18), (320, 440)
BACKGROUND = (51, 102, 153)
every_library = pytest.mark.parametrize("library", LIBRARIES)


def covered(picture):
    """The share of the window that does not show the game's background."""
    return (np.abs(picture - BACKGROUND).max(axis=2) > 8).mean()


def hold(game, what, *arguments):
    game.do(f"{what}down", *arguments)
    game.do(f"{what}up", *arguments)


def check_the_overlay_shows(game):
    game.until("bar('known')")
    assert 0.2 < covered(game.picture()) < 0.6


def check_input_beside_the_overlay(game):
    game.move(*BESIDE)
    game.ask("take()")
    game.move(BESIDE[0] + 9, BESIDE[1])
    hold(game, "mouse", 1)
    game.do("click", 4)
    hold(game, "key", "space")
    assert game.ask("take()") == [
        *("key space", "move", "polled button", "polled space"),
        *("press", "release", "text  ", "wheel"),
    ]


def check_input_on_the_overlay(game):
    game.move(*BESIDE)
    game.ask("take()")
    game.move(*ON_OVERLAY)
    hold(game, "mouse", 1)
    game.do("click", 4)
    hold(game, "key", "space")
    assert game.ask("[take(), pointer, view().paused]") == [[], list(BESIDE), True]
    hold(game, "key", "F4")
    assert game.ask("[take(), view().paused]") == [[], False]
    game.do("key", "w")  # a key of no use to us
    assert game.ask("take()") == ["key w", "text w"]


def check_a_release_follows_its_press(game):
    for start, end, expected in ((BESIDE, ON_OVERLAY, True), (ON_OVERLAY, (330, 470), False)):
        game.move(*start)
        game.do("mousedown", 1)
        game.move(*end)
        game.ask("take()")
        game.do("mouseup", 1)
        assert ("release" in game.ask("take()")) == expected
    game.ask("setattr(view(), 'panel_y', 0.0)")  # that drag moved the panel
    game.frames(15)


def check_pause_and_hover(game):
    game.do("key", "F4")
    game.move(*game.ask("history_bar(len(view().capture) - 4)"))
    game.do("click", 1)
    picked = game.ask("int(view().table.number[view().selection[0]])")
    game.do("key", "Left")
    game.move(*game.ask("bar('known')"))
    source = (GAMES / "probe.py").read_text().splitlines()
    line = source.index('    with fs.scope("known"):') + 1
    tooltip = game.ask("tooltip()")
    assert (tooltip["title"], tooltip["Source"]) == ("known", f"games/probe.py:{line}")
    assert tooltip["Frame"] == str(picked - 1)

    width_ns = game.ask("view().width_ns")
    game.do("click", 4)
    assert game.ask("view().width_ns") < width_ns


def check_typing(game):
    game.move(*game.ask("interface().panels.filter_area[:2]") + np.array([9, 9]))
    game.do("click", 1)
    game.ask("take()")
    game.do("type", "--delay", 40, "kn wx")
    game.do("key", "BackSpace")
    assert game.ask("[view().filter, take()]") == ["kn w", []]
    game.move(*BESIDE)
    game.do("click", 1)
    game.do("key", "w")
    assert "text w" in game.ask("take()")
    game.do("key", "F4")


def check_detach(game):
    game.move(*ON_OVERLAY)
    game.ask("fs.detach()")
    game.frames()
    assert covered(game.picture()) == 0
    recorded = game.ask("len(fs.snapshot())")
    hold(game, "mouse", 1)
    assert {"press", "release", "polled button"} <= set(game.ask("take()"))
    assert game.ask("len(fs.snapshot())") == recorded


@every_library
def test_the_overlay_and_its_input(start, library):
    game = start(*LIBRARIES[library])
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    check_input_on_the_overlay(game)
    check_a_release_follows_its_press(game)
    check_pause_and_hover(game)
    check_typing(game)
    check_detach(game)
    game.quit()
    assert "framescope" not in game.stderr


@every_library
def test_frames_count_once_and_waits_are_apart(start, library, tmp_path):
    game = start(*LIBRARIES[library], options=["--save", "run.json"])
    game.frames(20)
    wait = game.ask("WAIT")
    game.quit()
    presented = int(game.process.stdout.read().split()[-1])
    events = load_events(tmp_path / "run.json")
    assert [e["args"]["frame"] for e in slices(events, "frame")] == list(range(presented))
    assert len(slices(events, "wait", "present")) == presented
    assert len(slices(events, "overlay", "overlay")) == presented
    assert slices(events, "wait", wait)
    assert all(e["args"]["file"].startswith(str(GAMES)) for e in slices(events, "wait", "present"))
    assert_tids_nest(events)


@pytest.mark.parametrize("when", ["early", "late"])
@pytest.mark.parametrize("library", ["glfw", "pyglet", "pygame-gl"])
def test_attach_before_or_after_the_window_exists(start, library, when):
    game = start(*LIBRARIES[library], attach=when)
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    check_input_on_the_overlay(game)
    game.until("bar(WAIT)")
    game.quit()


@pytest.mark.parametrize("library", ["glfw", "pyglet", "pygame-gl"])
def test_a_grabbed_cursor_is_freed_on_pause_and_given_back_without_a_jump(start, library):
    game = start(*LIBRARIES[library])
    game.move(*BESIDE)
    game.ask("grab()")
    game.frames()
    before = game.ask("look")
    for _ in range(2):
        game.do("mousemove_relative", "--", 7, -115)
    game.ask("take()")
    game.do("click", 1)
    assert "press" in game.ask("take()")
    steered = game.ask("look")
    assert steered != before

    game.do("key", "F4")
    game.move(100, 400)
    game.move(*game.ask("bar('known')"))
    assert game.ask("tooltip()")["title"] == "known"
    game.do("key", "F4")
    game.frames()
    assert game.ask("look") == steered

    for _ in range(2):
        game.do("mousemove_relative", "--", 5, 0)
    assert 0 < np.abs(np.subtract(game.ask("look"), steered)).max() <= 20
    game.quit()


def test_a_pygame_game_that_only_pumps_its_events_can_still_be_paused_and_clicked(start):
    game = start("on_pygame.py", "gl", "pump")
    hold(game, "key", "F4")
    game.move(*game.ask("history_bar(len(view().capture) - 2)"))
    hold(game, "mouse", 1)
    assert game.ask("[view().paused, view().selection is not None, take()]") == [True, True, []]
    game.move(*BESIDE)
    hold(game, "mouse", 1)
    assert game.ask("take()") == ["polled button"]
