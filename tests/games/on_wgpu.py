import asyncio

import probe

# isort: split
import wgpu
from rendercanvas.glfw import RenderCanvas, loop

WAIT = "idle"
NAMES = {"pointer_down": "press", "pointer_up": "release", "pointer_move": "move", "wheel": "wheel"}
held, position = set(), (0, 0)

canvas = RenderCanvas(size=probe.SIZE, update_mode="continuous", max_fps=60, vsync=False)
device = wgpu.gpu.request_adapter_sync().request_device_sync()
context = canvas.get_context("wgpu")
context.configure(device=device, format="bgra8unorm")


@canvas.add_event_handler("*")
def note(event):
    global position
    kind = event["event_type"]
    position = (event["x"], event["y"]) if "x" in event else position
    if kind in NAMES:
        probe.seen.append(NAMES[kind])
    elif kind == "char":
        probe.seen.append(f"text {event['data']}")
    elif kind == "key_down":
        probe.pressed(event["key"], " ", "w")
    if kind.endswith(("_down", "_up")):
        (held.add if kind.endswith("_down") else held.discard)(event.get("key", "button"))


def library_clock_s():
    return asyncio.get_running_loop().time()


def draw():
    probe.polled("button" in held, " " in held, position)
    probe.update()
    encoder = device.create_command_encoder()
    view = context.get_current_texture().create_view()
    clear = {"load_op": "clear", "store_op": "store", "clear_value": probe.BACKGROUND_GL}
    encoder.begin_render_pass(color_attachments=[{"view": view, **clear}]).end()
    device.queue.submit([encoder.finish()])
    if not probe.running:
        loop.call_soon(canvas.close)


canvas.request_draw(draw)
loop.run()
print("frames", probe.frames)
