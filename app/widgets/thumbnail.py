"""Paints a frame's thumbnail. It is copied into ImGui's font atlas, which every renderer has."""

import numpy as np

from framescope.core.model.thumbnails import MAX_SIDE, Thumbnail
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.widgets.canvas import Canvas

_CHANNELS = ((11, 31), (5, 63), (0, 31))  # the shift and the greatest value of red, green and blue
_NO_ROOM = -1


def paint(canvas: Canvas, area: Area, thumbnail: Thumbnail) -> None:
    """Paint it in the current window, which can show one at a time."""
    # The window's storage goes with its context, as the atlas does.
    atlas, storage = imgui.get_io().fonts, imgui.get_state_storage()
    room_key, held_key = imgui.get_id("thumbnail's room"), imgui.get_id("thumbnail held")
    if (number := storage.get_int(room_key, _NO_ROOM)) == _NO_ROOM:
        storage.set_int(room_key, number := atlas.add_custom_rect(MAX_SIDE, MAX_SIDE))
    if not atlas.get_custom_rect(number, room := imgui.ImFontAtlasRect()):
        return
    texture = atlas.tex_data
    if storage.get_int(held_key, -1) != (stamp := hash(thumbnail.pixels) % (1 << 31)):
        storage.set_int(held_key, stamp)
        whole = texture.get_pixels_array().reshape(texture.height, texture.width, 4)
        pixels = whole[room.y : room.y + thumbnail.height, room.x : room.x + thumbnail.width]
        packed = np.frombuffer(thumbnail.pixels, "<u2").reshape(thumbnail.height, thumbnail.width)
        for channel, (shift, greatest) in enumerate(_CHANNELS):
            pixels[..., channel] = (packed >> shift & greatest) * 255 // greatest
        pixels[..., 3] = 255
        box = room.x, room.y, thumbnail.width, thumbnail.height
        imgui.internal.im_font_atlas_texture_block_queue_upload(atlas, texture, *box)

    def place(x: float, y: float) -> tuple[float, float]:
        return (room.x + x) / texture.width, (room.y + y) / texture.height

    # From and to the middles of the outer pixels, so that nothing beyond them is blended in.
    source = place(0.5, 0.5), place(thumbnail.width - 0.5, thumbnail.height - 0.5)
    canvas.list.add_image(texture.get_tex_ref(), area.top_left, (area.right, area.bottom), *source)
