"""Drawing in software: the same picture as OpenGL's, on a window's pixels that come back whole."""

import ctypes

import numpy as np
import pytest

from framescope.core.recorder import backend
from framescope.dear_imgui.library import imgui
from framescope.renderers.gl.renderer import GlRenderer
from framescope.renderers.sdl.library import XBGR8888, XRGB8888, SdlSurface
from framescope.renderers.sdl.raster import RasterRenderer
from harness.desk import Desk


class Window:
    """Pixels behind an SDL_Surface, with rows that are longer than they need be."""

    def __init__(self, width, height):
        self.memory = np.random.default_rng(1).integers(0, 256, (height, width + 3, 4), np.uint8)
        self.pixels, self.format = self.memory[:, :width], ctypes.c_uint32(XRGB8888)
        pitch, address = self.memory.strides[0], self.memory.ctypes.data
        self.head = SdlSurface(0, ctypes.pointer(self.format), width, height, pitch, address)
        signature = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
        self._surface_of = signature(lambda _: ctypes.addressof(self.head))
        function = ctypes.cast(self._surface_of, ctypes.c_void_p).value
        self.cover = backend.load_c().native.Cover(function, 0)


@pytest.fixture
def window():
    return Window(53, 6)


def test_blending_on_a_surface_and_taking_it_off(window):
    game, cover = window.memory.copy(), window.cover
    address, pitch = cover.resize(53, 6)
    memory = np.ctypeslib.as_array((ctypes.c_uint8 * (6 * pitch)).from_address(address))
    overlay = memory.reshape(6, -1, 4)[:, :53]
    overlay[:] = np.random.default_rng(2).integers(0, 256, overlay.shape)
    overlay[0], overlay[1], overlay[2], overlay[3, :, 3] = 0, (1, 2, 3, 255), (9, 8, 7, 200), 255
    overlay[..., :3] = np.minimum(overlay[..., :3], overlay[..., 3:])
    for method in (cover.review, cover.show):
        method((-5, -5, 1000, 1000))
    assert cover.put() and cover.put()
    exact = overlay + game[:, :53] * (1 - overlay[..., 3:] / 255)
    assert np.abs(window.pixels - exact).max() < 1.5
    assert np.array_equal(window.memory[0], game[0])
    assert np.array_equal(window.pixels[1:4:2], overlay[1:4:2])
    assert cover.take_off() and not cover.take_off() and np.array_equal(window.memory, game)
    assert (cover.take_touched(), cover.take_touched()) == ((0, 0, 53, 6), None)


def test_a_surface_that_no_longer_fits_is_left_alone(window):
    game, cover = window.memory.copy(), window.cover
    address, pitch = cover.resize(53, 6)
    ctypes.memset(address, 255, 6 * pitch)
    for method in (cover.review, cover.show):
        method((0, 0, 53, 6))
    window.format.value = XBGR8888
    assert not cover.put()
    window.format.value, window.head.height = XRGB8888, 5
    assert not cover.put() and np.array_equal(window.memory, game)
    window.head.height = 6
    assert cover.put()
    other = np.zeros_like(game)
    window.head.pixels = other.ctypes.data
    assert cover.take_off() and not other.any()


@pytest.mark.parametrize("is_paused", [False, True])
def test_the_picture_is_that_of_opengl(play, open_desk, source, monkeypatch, is_paused):
    monkeypatch.setattr(GlRenderer, "is_software", True)  # for the same square corners
    play(40)
    on_gl, window = open_desk((803, 600)), Window(803, 600)
    desk = Desk(source, (803, 600))

    def draw():
        desk.refresher.draw(desk.surface, lambda: RasterRenderer(window.cover, lambda: True))

    window.pixels[:] = (153, 102, 51, 255)
    for _ in range(4):
        draw()
    if is_paused:
        on_gl.press("f4")
        on_gl.move(point := on_gl.bar("update"))
        desk.input.mouse_move(point)
        for _ in range(8):
            draw()
    else:
        play(3)
        desk.refresher._tick(0)
        assert desk.refresher.standing().paste()
    differences = np.abs(window.pixels[..., 2::-1].astype(int) - on_gl.picture()).max(axis=2)
    if not is_paused:
        differences = differences[: round(desk.dashboard.frame_panel.history.area.bottom)]
    assert (differences > 6).mean() < 0.001
    desk.refresher.release()
    assert (window.pixels == (153, 102, 51, 255)).all() and imgui.get_current_context() is None
