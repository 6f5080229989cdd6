"""The steps of the contract that every host keeps."""

import os

import numpy as np

from harness.desktops import desktop
from harness.driver import GAMES
from harness.waiting import PATIENCE_S

ON_OVERLAY, BESIDE = (330, 18), (320, 440)
ACCELERATED = "SDL_FRAMEBUFFER_ACCELERATION=1"  # SDL shows a surface through a renderer
BACKGROUND = (51, 102, 153)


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
    assert game.ask("view().settings.is_at_bottom"), "that drag docks the panel"
    game.ask("setattr(view().settings, 'is_at_bottom', False)")
    game.until("refresher().input.areas[0].top < 50")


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
    assert (tooltip["title"], tooltip["Source"]) == ("known", f"games{os.sep}probe.py:{line}")
    assert tooltip["Frame"] == str(picked - 1)

    width_ns = game.ask("view().viewport.width_ns")
    game.do("click", 4)
    assert game.ask("view().viewport.width_ns") < width_ns


def check_typing(game):
    game.move(*game.ask("refresher().dashboard.frame_panel.filter_area[:2]") + np.array([9, 9]))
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


def freeze(game):
    """Press the key, and return the number of the frame that the game has stopped after."""
    game.ask("answer_while_frozen()")
    desktop.do("key", "F6")
    game.until("is_waiting()")
    return game.ask("frames")


def point_at_the_known_bar(game):
    """Needs no frames of the game's."""
    game.until("view().paused and not refresher().is_unsettled")
    x, y = game.until("bar('known')")
    desktop.do("mousemove", game.placement.x + round(x), game.placement.y + round(y))
    game.until("(tooltip() or {}).get('title') == 'known'")


def check_freeze_and_step(game):
    game.move(*BESIDE)
    game.do("keydown", "space")
    before = game.ask("clocks()")
    stopped_after = freeze(game)
    began_s, *_ = game.ask("[real_time.perf_counter(), take()]")
    desktop.do("keyup", "space")
    desktop.do("key", "w")
    desktop.do("click", 1)
    game.until(
        "view().paused and view().capture.frames[-1].number == fs.snapshot().frames[-1].number"
    )
    game.until_it_shows(lambda picture: covered(picture[-20:]) == 0 and covered(picture) > 0.2)
    point_at_the_known_bar(game)
    game.until(f"real_time.perf_counter() > {began_s + 0.3}")
    frozen_s = game.ask("real_time.perf_counter()") - began_s
    assert game.ask("[frames, take()]") == [stopped_after, []]

    desktop.do("key", "F5")
    game.until(f"frames > {stopped_after} and is_waiting()")
    assert game.ask("frames") == stopped_after + 1
    game.until("view().selection == (len(fs.snapshot()) - 1,) * 2")
    game.do("key", "F6")
    seen = set(game.ask("take()"))
    assert "key w" in seen and not seen & {"press", "key other"}
    game.frames(2)
    assert game.ask("[view().paused, 'polled space' in take()]") == [False, False]
    real_s, *games_s = np.subtract(game.ask("clocks()"), before)
    assert all(0 < each < real_s - 0.7 * frozen_s for each in games_s), (real_s, games_s, frozen_s)
    numbers, starts_ns, ends_ns = np.array(game.ask("[f[:3] for f in fs.snapshot().frames]")).T
    assert (np.diff(numbers) == 1).all()
    assert (starts_ns[1:] - ends_ns[:-1]).sum() > 1e9 * frozen_s, "the freeze is in no frame"


def check_closing_while_frozen(game):
    freeze(game)
    desktop.request_close(game.window)
    assert (game.process.wait(PATIENCE_S), "Traceback" in game.stderr) == (0, False), game.stderr


def check_detach(game):
    game.move(*ON_OVERLAY)
    game.ask("fs.detach()")
    game.frames()
    assert covered(game.picture()) == 0
    recorded = game.ask("len(fs.snapshot())")
    hold(game, "mouse", 1)
    assert {"press", "release", "polled button"} <= set(game.ask("take()"))
    assert game.ask("len(fs.snapshot())") == recorded
