"""The argument is the runner: hello_imgui with full parameters, or immapp with a function."""

import sys

import probe

# isort: split
from imgui_bundle import hello_imgui, imgui, immapp

WAIT = "idle"


def library_clock_s():
    return imgui.get_time()


def gui():
    io, params = imgui.get_io(), hello_imgui.get_runner_params()
    colour = imgui.get_color_u32(probe.BACKGROUND_GL)
    imgui.get_foreground_draw_list().add_rect_filled((0, 0), io.display_size, colour)
    happened = {
        "move": io.mouse_delta.x or io.mouse_delta.y,
        "press": imgui.is_mouse_clicked(0),
        "release": imgui.is_mouse_released(0),
        "wheel": io.mouse_wheel,
        "key space": imgui.is_key_pressed(imgui.Key.space, False),
        "key w": imgui.is_key_pressed(imgui.Key.w, False),
        "key other": imgui.is_key_pressed(imgui.Key.f4, False),
    }
    probe.seen.extend(name for name, did in happened.items() if did)
    probe.seen.extend(f"text {chr(code)}" for code in io.input_queue_characters)
    probe.polled(imgui.is_mouse_down(0), imgui.is_key_down(imgui.Key.space), io.mouse_pos)
    probe.update()
    params.app_shall_exit |= not probe.running


if sys.argv[1] == "immapp":
    immapp.run(gui, window_size=probe.SIZE, fps_idle=60)
else:
    params = hello_imgui.RunnerParams()
    params.app_window_params.window_geometry.size = probe.SIZE
    params.fps_idling.fps_idle = 60
    params.callbacks.show_gui = gui
    hello_imgui.run(params)
print("frames", probe.frames)
