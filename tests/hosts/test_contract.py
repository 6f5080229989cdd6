"""What holds in every library, checked against the real one with real X input."""

from functools import partial

import numpy as np
import pytest

from harness.contract import (
    ACCELERATED,
    BESIDE,
    check_a_release_follows_its_press,
    check_closing_while_frozen,
    check_detach,
    check_freeze_and_step,
    check_input_beside_the_overlay,
    check_input_on_the_overlay,
    check_pause_and_hover,
    check_the_overlay_shows,
    check_typing,
    freeze,
    hold,
    point_at_the_known_bar,
)
from harness.desktops import desktop
from harness.driver import GAMES, complaints
from harness.spans import assert_tids_nest, load_events, slices
from harness.systems import needs_acceleration, needs_wgpu

LIBRARIES = {
    "glfw": "on_glfw.py",
    "glfw-pyopengl3": "on_glfw.py version=pyopengl3",
    "pyglet": "on_pyglet.py",
    "pyglet1": "on_pyglet.py version=pyglet1",
    "pyglet3": "on_pyglet.py version=pyglet3",
    "arcade": "on_arcade.py",
    "moderngl-window": "on_moderngl_window.py",
    "pygame-gl": "on_pygame.py gl",
    "pygame-surface": "on_pygame.py surface poll",
    "pygame-accelerated": f"on_pygame.py dirty {ACCELERATED}",
    "pygame-dirty": "on_pygame.py dirty",
    "pygame-scaled": "on_pygame.py scaled",
    "pygame-window": "on_pygame.py window",
    "pygame-window-gl": "on_pygame.py window-gl",
    "pygame-renderer": "on_pygame.py renderer",
    "pygame-render": "on_pygame.py render",
    "pygame2.6": "on_pygame.py surface version=pygame",
    "pysdl2-gl": "on_pysdl2.py gl",
    "pysdl2-surface": f"on_pysdl2.py surface peep {ACCELERATED}",
    "pysdl2-renderer": "on_pysdl2.py renderer",
    "pysdl2-software": "on_pysdl2.py software peep",
    "raylib": "on_raylib.py rl",
    "pyray": "on_raylib.py pyray",
    "panda3d": "on_panda.py panda3d",
    "ursina": "on_panda.py ursina",
    "hello_imgui": "on_hello_imgui.py hello_imgui",
    "immapp": "on_hello_imgui.py immapp",
    "wgpu": "on_wgpu.py",
    "kivy": "on_kivy.py plain",
    "pyxel": "on_pyxel.py run",
    "glut": "on_glut.py timer",
    "pyside6": "on_qt.py PySide6 window",
    "pyqt6": "on_qt.py PyQt6 widget",
}
ONE_OF_EACH = ["glfw", "pyglet", "pygame-surface", "pysdl2-renderer", "pyray", "panda3d"]
# Each of the rest gets its input as one of these does.
OWN_INPUT_PATHS = [
    *ONE_OF_EACH,
    "pyglet1",
    "pyglet3",
    "pygame-scaled",
    "pysdl2-surface",
    "immapp",
    "wgpu",
    "kivy",
    "pyxel",
    "glut",
    "pyside6",
]
RARE = [
    *("kivy", "pyxel", "glut", "pyside6", "pyqt6"),
    *("pysdl2-renderer", "pyray", "panda3d", "immapp", "wgpu"),
    # Each of these shares its host with another.
    *("glfw-pyopengl3", "pyglet1", "pyglet3", "moderngl-window", "pygame-window-gl"),
    *("pysdl2-gl", "pysdl2-surface", "pysdl2-software", "raylib", "ursina", "hello_imgui"),
    *("pygame-render", "arcade"),
]
BLACK = pytest.mark.not_under_wine("pyglet's window stays black")
WINE_GAPS = dict.fromkeys(("pyglet", "pyglet1", "pyglet3", "arcade", "moderngl-window"), BLACK)
WINE_GAPS |= {"wgpu": needs_wgpu, "pygame-accelerated": needs_acceleration}


def case(library, *more):
    marks = [WINE_GAPS[library]] if library in WINE_GAPS else []
    if library in RARE:
        marks.append(pytest.mark.rare_host)
    return pytest.param(library, *more, marks=marks)


@pytest.mark.parametrize("library", list(map(case, LIBRARIES)))
def test_the_contract(start, library, tmp_path):
    game = start(*LIBRARIES[library].split(), options=["--save", "run.json", "--history", 99999])
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    check_input_on_the_overlay(game)
    if library in OWN_INPUT_PATHS:
        check_a_release_follows_its_press(game)
        check_pause_and_hover(game)
        check_typing(game)
    check_freeze_and_step(game)
    wait, counts = game.ask("WAIT"), [game.ask("[frames, len(fs.snapshot())]") for _ in range(2)]
    game.frames(20)
    counts.append(game.ask("[frames, len(fs.snapshot())]"))
    assert len({own - ours for own, ours in counts}) == 1 and abs(np.subtract(*counts[0])) <= 3
    check_detach(game)
    game.quit()
    assert not complaints(game.stderr)

    events = load_events(tmp_path / "run.json")
    frames = slices(events, "frame")
    for kind, name in (("wait", "present"), ("wait", wait), ("overlay", "overlay")):
        # raylib's present and its limiter are one call.
        names = (name, f"{name} and frame limiter")
        seen_in = {e["args"].get("frame") for each in names for e in slices(events, kind, each)}
        # Neither asyncio nor Kivy sleeps in a late frame.
        may_skip = library in ("wgpu", "kivy") and name == "idle"
        assert len(seen_in) > (0 if may_skip else 0.9 * len(frames)), name
    assert all(e["args"]["file"].startswith(str(GAMES)) for e in slices(events, "wait", "present"))
    assert_tids_nest(events)


@pytest.mark.parametrize(
    ("library", "when"),
    [
        *(case(name, "late") for name in (*ONE_OF_EACH, "immapp")),
        ("glfw", "early"),
        case("pyglet", "early"),
    ],
)
def test_attach_before_or_after_the_window_exists(start, library, when):
    game = start(*LIBRARIES[library].split(), attach=when)
    check_the_overlay_shows(game)
    check_input_beside_the_overlay(game)
    check_input_on_the_overlay(game)
    game.until("has_spans(WAIT)")
    check_closing_while_frozen(game)


@pytest.mark.parametrize("library", list(map(case, [*ONE_OF_EACH, "glut"])))
def test_a_grabbed_cursor_is_freed_on_pause_and_given_back_without_a_jump(start, library):
    game = start(*LIBRARIES[library].split())
    game.move(*BESIDE)
    game.ask("grab()")
    game.frames()
    before = game.ask("look")
    for _ in range(2):
        game.do("mousemove_relative", "--", 7, -115)
    game.ask("take()")
    hold(game, "mouse", 1)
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

    freeze(game)
    desktop.do("mousemove", game.placement.x + 100, game.placement.y + 440)
    point_at_the_known_bar(game)
    game.do("key", "F6")
    game.frames()
    assert game.ask("look") == steered

    for _ in range(2):
        game.do("mousemove_relative", "--", 5, 0)
    assert 0 < np.abs(np.subtract(game.ask("look"), steered)).max() <= 20
    game.quit()


@pytest.mark.parametrize("reading", ["pump", "peek", "filter", "clear", "blocked"])
def test_the_overlay_gets_its_input_however_a_pygame_game_reads_events(start, reading):
    game = start("on_pygame.py", "surface", reading)
    # Blocked events never reach the queue, so a press must last until it is polled.
    tap = partial(hold, game, "key") if reading == "blocked" else partial(game.do, "key")
    tap("F4")
    game.move(*game.ask("history_bar(len(view().capture) - 2)"))
    hold(game, "mouse", 1) if reading == "blocked" else game.do("click", 1)
    assert game.ask("[view().paused, view().selection is not None, take()]") == [True, True, []]
    tap("w")
    tap("F4")
    assert game.ask("[view().paused, take()]") == [False, ["key w"] if reading == "filter" else []]
    game.move(*BESIDE)
    hold(game, "mouse", 1)
    assert "polled button" in game.ask("take()")


def test_unread_input_is_routed_once_and_what_is_the_games_waits_for_it(start):
    game = start("on_pygame.py", "surface", "pump")
    game.move(*BESIDE)
    game.do("key", "space", "F4")
    game.move(*game.ask("bar('known')"))
    width_ns = game.ask("view().viewport.width_ns")
    game.do("click", 4)
    assert game.ask("view().viewport.width_ns") < width_ns
    game.ask("vars(sys.modules['__main__']).update(EVENTS='get')")
    game.frames()
    assert game.ask("view().paused")
    assert {"key space", "wheel", "key other"} & set(game.ask("take()")) == {"key space"}


def test_a_pysdl2_game_that_only_pumps_its_events_can_be_paused_by_a_tap(start):
    game = start("on_pysdl2.py", "renderer", "pump")
    game.do("key", "F4")
    assert game.ask("view().paused")
