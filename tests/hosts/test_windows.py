"""What games do to their windows, and the overlay living through it."""

import numpy as np
import pytest
from PIL import Image

from harness.contract import ACCELERATED, BESIDE, check_the_overlay_shows, covered
from harness.desktops import desktop
from harness.desktops.x11 import xvfb
from harness.driver import complaints, framescope, run
from harness.spans import load_events, slices
from harness.systems import needs_acceleration

pytestmark = pytest.mark.usefixtures("display")


def accelerated(arguments):
    return pytest.param(f"{arguments} {ACCELERATED}", marks=needs_acceleration)


def hovers_a_bar(game):
    game.do("key", "F4")
    game.move(*game.until("bar('known')"))
    assert game.until("tooltip()")["title"] == "known"
    game.do("key", "F4")


@pytest.mark.parametrize("drawing", ["gl", "surface", accelerated("surface")])
def test_resize_minimise_fullscreen_and_a_second_set_mode(start, drawing):
    game = start("on_pygame.py", *drawing.split())
    game.do("windowsize", game.window, 800, 500)
    game.do("windowunmap", game.window)
    game.do("windowmap", game.window)
    game.wait_for_window()
    assert game.picture().shape == (500, 800, 3)
    check_the_overlay_shows(game)
    assert game.ask("refresher().dashboard.frame_panel.history.area.right") > 760

    game.ask("open_window((700, 600))")
    game.wait_for_window()
    check_the_overlay_shows(game)
    hovers_a_bar(game)
    game.ask("open_window((0, 0), pygame.FULLSCREEN)")
    game.until("refresher().dashboard.frame_panel.history.area.right > 1800")
    game.quit()
    assert not complaints(game.stderr)


def test_a_letterboxed_game_has_a_sharp_overlay_and_both_pointers_right(start):
    game = start("on_pygame.py", "scaled")
    game.do("windowsize", game.window, 1000, 480)
    game.wait_for_window()
    picture = game.picture()
    assert not picture[400, :170].any() and covered(picture[400:, 185:815]) == 0
    assert picture[20, 20:170].max() > 200, "the overlay reaches into the letterbox"
    assert (picture[10:34, 14:96:2] != picture[10:34, 15:96:2]).any(), "pixels are doubled"
    game.move(501, 19)
    assert game.ask("refresher().input.pointer") == [501, 19]
    game.move(500, 440)
    assert game.ask("pointer") == list(BESIDE)
    hovers_a_bar(game)


@pytest.mark.parametrize(
    "drawing", ["dirty", accelerated("dirty"), "scaled SDL_RENDER_DRIVER=software"]
)
def test_the_games_pixels_stay_its_own_and_the_overlay_leaves_no_trail(start, drawing):
    game = start("on_pygame.py", *drawing.split())
    check_the_overlay_shows(game)
    assert game.ask("colours()") == 1
    game.do("key", "F3")
    assert 0.01 < covered(game.picture()) < 0.1
    game.do("key", "F3")
    assert covered(game.picture()) == 0
    assert game.ask("view().why_no_gpu").startswith("this game draws through SDL")


@pytest.mark.parametrize("library", ["glfw", "pygame-wait", "pygame-get", "pygame-renderer"])
def test_a_game_that_presents_only_on_change_has_a_live_overlay(start, library):
    game = start("on_change.py", library)
    game.do("type", "--delay", 30, "abc")
    game.until("len(fs.snapshot()) == 4")
    for least, most in ((0.01, 0.1), (0, 0), (0.2, 0.6)):
        desktop.do("key", "F3")
        game.until_it_shows(lambda picture, a=least, b=most: a <= covered(picture) <= b)
    assert game.ask("len(fs.snapshot())") == 4
    game.quit()
    assert not complaints(game.stderr)


SEVERAL = """
import pygame, framescope as fs
pygame.init()
windows = [pygame.Window("w", (320, 240), opengl=GL) for _ in range(3)]
for frame in range(30):
    pygame.event.get()
    if frame == 10:
        windows.pop(0).destroy()
    if frame == 20:
        windows.pop(0)  # destroyed with its last reference
    for index in range(len(windows)):
        GL or windows[index].get_surface().fill("red")
        windows[index].flip()
    fs.counter("own", frame)
"""


@pytest.mark.parametrize("uses_gl", [False, True])
def test_several_windows_make_one_frame_and_the_overlay_moves_on(tmp_path, uses_gl):
    (tmp_path / "game.py").write_text(f"GL = {uses_gl}{SEVERAL}")
    done = framescope("run", "--save", "run.json", "game.py", cwd=tmp_path)
    assert (done.returncode, complaints(done.stderr), "saved 30" in done.stderr) == (0, [], True), (
        done.stderr
    )
    assert len(slices(load_events(tmp_path / "run.json"), "overlay", "overlay")) == 30


STALE_SURFACE = """
import sdl2, framescope as fs
from framescope.runtime import runtime
sdl2.SDL_Init(sdl2.SDL_INIT_VIDEO)
window = sdl2.SDL_CreateWindow(b"", 0, 0, 640, 480, sdl2.SDL_WINDOW_RESIZABLE)
refresher = lambda: runtime.attachment.stage.window_overlay.refresher

def play(frames):
    for _ in range(frames):
        sdl2.SDL_PumpEvents()
        sdl2.SDL_FillRect(surface, None, 0x336699)
        status = sdl2.SDL_UpdateWindowSurface(window)
    return status, surface.contents.w

for width in (700, 800):
    surface = sdl2.SDL_GetWindowSurface(window)
    print(*play(20), bool(refresher().input.areas))
    sdl2.SDL_SetWindowSize(window, width, 500)
    print(*play(14))
fs.detach()
print(*play(1))
"""


@pytest.mark.parametrize("hints", ["", accelerated("")], ids=["software", "accelerated"])
def test_a_game_keeps_its_old_surface_until_it_asks_for_the_new_one(tmp_path, hints):
    (tmp_path / "game.py").write_text(STALE_SURFACE)
    done = framescope(
        "run", "game.py", cwd=tmp_path, **dict(hint.split("=") for hint in hints.split())
    )
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr
    assert done.stdout.splitlines() == ["0 640 True", "-1 640", "0 700 True", "-1 700", "-1 700"]


REOPENED = """
import glfw, framescope as fs
from OpenGL import GL
for _ in range(3):
    glfw.init()
    window = glfw.create_window(640, 480, "", None, None)
    glfw.make_context_current(window)
    for _ in range(8):
        with fs.gpu_scope("clear"):
            GL.glClearColor(0.2, 0.4, 0.6, 1)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        glfw.swap_buffers(window)
    with fs.gpu_scope("pending"):
        pass
    glfw.destroy_window(window)
"""


def test_a_window_destroyed_with_queries_pending_and_then_another(tmp_path):
    (tmp_path / "game.py").write_text(REOPENED)
    files = ["--save", "run.json", "--screenshot", "shot.png"]
    done = framescope("run", *files, "game.py", cwd=tmp_path)
    assert done.returncode == 0 and "Traceback" not in done.stderr
    timed = {e["args"]["frame"] for e in slices(load_events(tmp_path / "run.json"), "gpu", "clear")}
    assert timed >= {*range(6), *range(8, 14), *range(16, 22)}
    assert 0.2 < covered(np.asarray(Image.open(tmp_path / "shot.png")).astype(int)) < 0.7


BOTH = """
import pygame
from framescope.hosts.sdl import open_windows
open_windows.SAME_FRAME_GAP_S = open_windows.SAME_FRAME_LIMIT_S = 60  # the machine may be busy
pygame.init()
pygame.display.set_mode((320, 240))
for _ in range(20):
    pygame.event.get()
    pygame.display.flip()
    pygame.display.update()
for _ in range(10):
    pygame.display.flip()
"""


def test_flip_and_update_in_one_turn_of_the_loop_are_one_frame(tmp_path):
    (tmp_path / "game.py").write_text(BOTH)
    done = framescope("run", "--overlay", "off", "--save", "run.json", "game.py", cwd=tmp_path)
    assert "saved 30 frames" in done.stderr


SHALLOW = """
import pygame, warnings
warnings.simplefilter("ignore")
pygame.init()
screen = pygame.display.set_mode((640, 480), depth=DEPTH)
assert screen.get_bytesize() == {16: 2, 24: 4}[SCREEN]
canvas = pygame.Surface((640, 480), depth=DEPTH)
canvas.fill((51, 102, 153))
screen.blit(canvas, (0, 0))
before = screen.get_buffer().raw
for _ in range(20):
    pygame.display.flip()
assert screen.get_buffer().raw == before
"""


@pytest.mark.parametrize(("depth", "screen"), [(8, 24), (8, 16), (16, 16)])
@pytest.mark.linux_only("a screen of 16 bits")
def test_shallow_surfaces(tmp_path, depth, screen):
    """A window has the depth of its screen whatever is asked, and SDL opens none of 8 bits."""
    (tmp_path / "game.py").write_text(f"DEPTH, SCREEN = {depth}, {screen}{SHALLOW}")
    with xvfb(screen) as name:
        run(["xdotool", "mousemove", 1900, 1060], DISPLAY=name)  # or a tooltip would show
        command = ["run", "--frames", 20, "--screenshot", "shot.png", "game.py"]
        done = framescope(*command, cwd=tmp_path, DISPLAY=name)
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr
    picture = np.asarray(Image.open(tmp_path / "shot.png")).astype(int)
    assert 0.15 < (picture != picture[-1, -1]).any(axis=2).mean() < 0.6
    assert picture[14:32, 14:96].min(axis=2).max() > 180


RENDERER_STATE = """
import time, pygame
from pygame._sdl2 import video
from framescope.runtime import runtime
pygame.init()
renderer = video.Renderer(video.Window("w", (640, 480)))
renderer.logical_size, renderer.draw_color = (320, 200), (1, 2, 3, 4)
renderer.set_viewport((5, 6, 100, 90))
def state():
    return renderer.logical_size, renderer.scale, renderer.get_viewport(), renderer.draw_color
before, refresher = state(), runtime.attachment.stage.window_overlay.load_ui()
deadline = time.monotonic() + 20
while not (refresher._target and refresher._target[1]._is_in_layer):
    renderer.present()
    assert state() == before and time.monotonic() < deadline
renderer.present()
assert state() == before and renderer.target is None
"""


def test_keeping_the_picture_in_a_texture_leaves_the_games_renderer_as_it_was(tmp_path):
    (tmp_path / "game.py").write_text(RENDERER_STATE)
    done = framescope("run", "game.py", cwd=tmp_path)
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr


def test_the_software_renderer_leaves_no_ghost_of_a_tooltip(start):
    game = start("on_pygame.py", "surface")
    game.until("bar('known')")
    game.move(*BESIDE)
    game.do("key", "F4")
    game.frames(8)
    before = game.picture()
    game.move(*game.ask("bar('known')"))
    assert game.ask("tooltip()") and not np.array_equal(game.picture(), before)
    game.move(*BESIDE)
    game.until_it_shows(lambda picture: np.array_equal(picture, before))


DIRTY_RECTANGLES = """
import time, pygame
time.monotonic = iter(range(10**9)).__next__  # on Windows it may jump between any two calls
from framescope.hosts.sdl import open_windows
open_windows.SAME_FRAME_GAP_S = open_windows.SAME_FRAME_LIMIT_S = 0.9  # the machine may be busy
pygame.display.set_mode((64, 64))
for _ in range(20):
    pygame.event.get()
    for part in range(3):
        pygame.display.update((part, 0, 1, 1))
"""


def test_a_coarse_monotonic_clock_makes_no_extra_frames(tmp_path):
    (tmp_path / "game.py").write_text(DIRTY_RECTANGLES)
    done = framescope("run", "--overlay", "off", "--save", "run.json", "game.py", cwd=tmp_path)
    assert "saved 20 frames" in done.stderr


SLOW_RECTANGLES = """
import pygame
from framescope.hosts.sdl import open_windows
open_windows.SAME_FRAME_GAP_S, open_windows.SAME_FRAME_LIMIT_S = 0, 60  # every gap is too long
pygame.display.set_mode((64, 64))
clock = pygame.time.Clock()
for _ in range(20):
    clock.tick()
    pygame.event.get()
    for part in range(3):
        pygame.display.update((part, 0, 1, 1))
"""


def test_rectangles_between_two_ticks_are_one_frame_however_slow(tmp_path):
    (tmp_path / "game.py").write_text(SLOW_RECTANGLES)
    done = framescope("run", "--overlay", "off", "--save", "run.json", "game.py", cwd=tmp_path)
    assert "saved 20 frames" in done.stderr


MANY_RECTANGLES = """
import gc, pygame
from framescope.runtime import runtime
pygame.display.set_mode((64, 64))
rects = [None, *(pygame.Rect(n % 60, 5 + n % 40, 2, 2) for n in range(20_000))]
def play(frames):
    for _ in range(frames):
        pygame.event.get()
        pygame.display.update(rects)
    return gc.get_stats()[0]["collections"]
collections = play(3)
print(runtime.attachment.stage.window.dirty, play(10) - collections < 5)
for each in ([], None, [(1, 2, 3, 4), [(0, 9), (1, 1)]], iter([pygame.FRect(0, 7, 1, 1)])):
    pygame.display.update(each)
    print(runtime.attachment.stage.window.dirty)
"""


def test_thousands_of_rectangles_do_not_set_the_collector_off(tmp_path):
    (tmp_path / "game.py").write_text(MANY_RECTANGLES)
    done = framescope("run", "--overlay", "off", "game.py", cwd=tmp_path)
    expected = ["range(5, 46) True", "range(0, 0)", "range(0, 0)", "range(2, 10)", "range(7, 8)"]
    assert done.stdout.splitlines() == expected, done.stderr
