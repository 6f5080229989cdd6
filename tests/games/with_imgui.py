"""Draws our panels in its own ImGui frame."""

import probe

# isort: split
from imgui_bundle import hello_imgui, imgui, immapp


def panels():
    return probe.runtime.embedded


def gui():
    style = imgui.get_style()
    before = style.window_rounding, tuple(style.window_padding)
    colour = imgui.get_color_u32(probe.BACKGROUND_GL)
    imgui.get_window_draw_list().add_rect_filled((0, 0), probe.SIZE, colour)
    probe.update()
    probe.fs.draw_panels()
    assert (style.window_rounding, tuple(style.window_padding)) == before
    probe.fs.frame()
    hello_imgui.get_runner_params().app_shall_exit = not probe.running


probe.refresher = panels
immapp.run(gui, window_size=probe.SIZE, fps_idle=60)
