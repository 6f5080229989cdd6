"""Draws a scene with Panda3D into a buffer and a window, and prints what the game can see of it."""

import zlib

from direct.showbase.ShowBase import ShowBase
from panda3d import core

core.load_prc_file_data("", "audio-library-name null\nwin-size 160 120\nsync-video 0")
base = ShowBase()
calls = []


def card(parent, colour, distance):
    maker = core.CardMaker("card")
    maker.set_frame(-1, 1, -1, 1)
    node = parent.attach_new_node(maker.generate())
    node.set_color(colour)
    node.set_y(distance)
    return node


def own_callback(data):
    calls.append("draw")
    data.upcall()


mirror, elsewhere = base.win.make_texture_buffer("mirror", 64, 64), core.NodePath("elsewhere")
base.makeCamera(mirror, camName="eye").reparent_to(elsewhere)
card(elsewhere, (1, 0, 0, 1), 5)
card(base.render, (1, 1, 1, 1), 6).set_texture(mirror.get_texture())
card(base.render, (0, 1, 0, 1), 7).set_scale(1.5)  # behind it, by the depth test
card(base.render2d, (0, 0, 1, 1), 0).set_scale(0.1)
base.cam2d.node().get_display_region(0).set_draw_callback(core.PythonCallbackObject(own_callback))
for _ in range(6):
    base.taskMgr.step()
regions = [*base.win.get_display_regions(), *mirror.get_display_regions()]
with_cameras = [region for region in regions if region.get_camera()]
print(
    len(calls), [(bool(r.get_cull_callback()), bool(r.get_draw_callback())) for r in with_cameras]
)
picture = bytes(base.win.get_screenshot().get_ram_image())
print(zlib.crc32(picture), len(set(zip(picture[::4], picture[1::4], picture[2::4], strict=True))))
