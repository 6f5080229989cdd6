"""A fault of ours is logged once, and the game goes on."""

import pytest

from harness.contract import BESIDE, ON_OVERLAY, check_the_overlay_shows, covered, hold
from harness.driver import complaints

FAULTS = {
    "widget": "widgets.tracks.paint",
    "SDL renderer": "renderers.sdl.renderer.SdlRenderer._take",
    "rasteriser": "renderers.sdl.raster.RasterRenderer.prepare",
    "GL renderer": "renderers.gl.renderer.GlRenderer.render",
    "input": "view.input_router.InputRouter.mouse_move",
    "present hook": "hosts.sdl.open_windows.SdlWindows.get",
    "hook, after its call": "stage.stage.Stage.end_frame",
    "event hook": "hosts.sdl.open_windows.SdlWindows.events_read",
}
DRAWING = {"SDL renderer": "renderer", "GL renderer": "gl", "present hook": "window"}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault(start, fault):
    game = start("on_pygame.py", DRAWING.get(fault, "surface"))
    check_the_overlay_shows(game)
    game.ask(f"sabotage('framescope.{FAULTS[fault]}')")
    game.move(*BESIDE)
    game.move(*ON_OVERLAY)  # which takes the general path
    game.until("bool(__import__('framescope.core.notices').core.notices.said)")
    game.frames(20)
    if "hook" not in fault:
        assert covered(game.picture()) == 0
        hold(game, "mouse", 1)
        assert "press" in game.ask("take()")
    game.ask("stop()")
    assert game.process.wait(60) == 0
    assert game.stderr.count("the game goes on") == game.stderr.count("Traceback") == 1
    assert "ZeroDivisionError" in game.stderr


def test_a_games_own_mistake_in_a_hooked_call_is_its_own(start):
    game = start("on_pygame.py", "surface")
    for call in (
        "display.flip(1)",
        "display.update('x')",
        "mouse.set_pos(None)",
        "event.wait('x')",
    ):
        assert game.ask(f"error_of(lambda: pygame.{call})") in ("TypeError", "ValueError")
    check_the_overlay_shows(game)
    game.quit()
    assert not complaints(game.stderr)
