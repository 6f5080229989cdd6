"""Real OpenGL ES contexts. The game itself checks its state and its errors after each present."""

import numpy as np
import pytest
from PIL import Image

from harness.contract import BACKGROUND, check_the_overlay_shows, covered, freeze
from harness.desktops import desktop
from harness.driver import complaints

pytestmark = [pytest.mark.linux_only("OpenGL ES, from Mesa"), pytest.mark.rare_host]

ES_30 = "MESA_GLES_VERSION_OVERRIDE=3.0"
LEAST = "MESA_EXTENSION_OVERRIDE=" + " ".join(
    f"-GL_{name}"
    for name in (
        *("OES_draw_buffers_indexed", "EXT_draw_buffers_indexed", "OES_viewport_array"),
        *("EXT_clip_cull_distance", "EXT_clip_control", "EXT_disjoint_timer_query"),
    )
)
BACKGROUND_565 = (0x3333).to_bytes(2, "little").hex()


@pytest.mark.parametrize(
    "words",
    [
        ("glfw", "egl", 3, ES_30, LEAST),
        ("pygame", "glx", 3, "multisampled", "MESA_GLES_VERSION_OVERRIDE=3.1"),
    ],
    ids=lambda words: "-".join(words[:2]),
)
def test_the_overlay_thumbnails_timers_freezing_and_the_screenshot(start, tmp_path, words):
    game = start("on_es.py", *map(str, words), options=["--screenshot", "last.png"])
    check_the_overlay_shows(game)
    assert set(game.until("thumbnail_corners()")) == {BACKGROUND_565}
    if LEAST not in words:
        game.until("fs.latest_gpu_report() is not None")

    freeze(game)
    game.until_it_shows(lambda picture: covered(picture[-20:]) == 0 and covered(picture) > 0.2)
    desktop.do("key", "F3")  # around the HUD, only the kept picture can show
    game.until_it_shows(lambda picture: covered(picture) < 0.1)
    game.do("key", "F6")
    game.quit()

    lacks = ["GL_EXT_disjoint_timer_query" in line for line in complaints(game.stderr)]
    assert lacks == ([True] if LEAST in words else []), game.stderr
    with Image.open(tmp_path / "last.png") as file:
        picture = np.asarray(file).astype(int)
    assert 0.03 < covered(picture) < 0.1 and tuple(picture[-1, 0]) == BACKGROUND


def test_es_2_is_left_alone_and_the_message_names_the_second_window(start):
    game = start("on_es.py", "pygame", "egl", "2", "MESA_GLES_VERSION_OVERRIDE=2.0")
    assert covered(game.picture()) == 0
    game.until("fs.latest_gpu_report() is not None")
    game.quit()
    (said,) = complaints(game.stderr)
    assert "OpenGL ES 2.0" in said and "--window" in said
