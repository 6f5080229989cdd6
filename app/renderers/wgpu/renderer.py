"""Draws on a wgpu canvas, in one more pass after the game's."""

import ctypes
import itertools
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from framescope.dear_imgui.library import imgui
from framescope.renderers.draw_copy import Patch
from framescope.renderers.renderer import Renderer

_SHADER = """
struct Screen { scale: vec2f, gamma: f32 }
struct Corner { @builtin(position) at: vec4f, @location(0) uv: vec2f, @location(1) colour: vec4f }
@group(0) @binding(0) var<uniform> screen: Screen;
@group(0) @binding(1) var filtering: sampler;
@group(0) @binding(2) var picture: texture_2d<f32>;

@vertex
fn place(@location(0) at: vec2f, @location(1) uv: vec2f, @location(2) colour: vec4f) -> Corner {
    return Corner(vec4f(at * screen.scale + vec2f(-1.0, 1.0), 0.0, 1.0), uv, colour);
}

@fragment
fn paint(corner: Corner) -> @location(0) vec4f {
    let colour = corner.colour * textureSample(picture, filtering, corner.uv);
    // An sRGB target blends in linear light, where the game would shine through a dark panel.
    let is_dark = f32(max(colour.r, max(colour.g, colour.b)) < 0.2);
    let alpha = mix(pow(colour.a, screen.gamma), 1.0 - pow(1.0 - colour.a, screen.gamma), is_dark);
    return vec4f(pow(colour.rgb, vec3f(screen.gamma)), alpha);
}
"""
_ATTRIBUTES = (("float32x2", 0), ("float32x2", 8), ("unorm8x4", 16))
_BLEND = {
    "color": {"src_factor": "src-alpha", "dst_factor": "one-minus-src-alpha", "operation": "add"},
    "alpha": {"src_factor": "one", "dst_factor": "one-minus-src-alpha", "operation": "add"},
}


class _Texture(NamedTuple):
    texture: Any
    bind_group: Any


class _Command(NamedTuple):
    texture_id: int
    clip: tuple[float, float, float, float]  # left, top, right, bottom
    index_count: int
    first_index: int
    base_vertex: int


class WgpuRenderer(Renderer):
    """`configuration` and `texture` give the canvas's. `wait(function, *args)` times a wait."""

    def __init__(
        self,
        configuration: Callable[[], Any],
        texture: Callable[[], Any],
        wait: Callable[..., None],
    ) -> None:
        self._configuration, self._target, self._wait = configuration, texture, wait
        self._device, self._format = device, pixel_format = self._made_for()
        self._screen = device.create_buffer(size=16, usage="UNIFORM|COPY_DST")
        self._sampler = device.create_sampler(min_filter="linear", mag_filter="linear")
        self._buffers: dict[str, Any] = {}
        self._textures: dict[int, _Texture] = {}
        self._ids = itertools.count(1)
        self._commands: list[_Command] = []
        self._is_patched = False
        module = device.create_shader_module(code=_SHADER)
        attributes = [
            {"format": name, "offset": offset, "shader_location": location}
            for location, (name, offset) in enumerate(_ATTRIBUTES)
        ]
        layout = {
            "array_stride": imgui.VERTEX_SIZE,
            "step_mode": "vertex",
            "attributes": attributes,
        }
        target = {"format": pixel_format, "blend": _BLEND}
        self._pipeline = device.create_render_pipeline(
            layout="auto",
            vertex={"module": module, "entry_point": "place", "buffers": [layout]},
            fragment={"module": module, "entry_point": "paint", "targets": [target]},
        )
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def _made_for(self) -> tuple[Any, Any]:
        configuration = self._configuration() or {}
        return configuration.get("device"), configuration.get("format")

    def is_usable(self) -> bool:
        return self._made_for() == (self._device, self._format)

    def render(self, data: imgui.ImDrawData, is_new: bool, /) -> None:
        if is_new:
            for texture in imgui.get_platform_io().textures:
                self._update(texture)
        if is_new or self._is_patched:
            self._upload(data)
            self._is_patched = False
        if not self._commands:
            return
        target, encoder = self._target(), self._device.create_command_encoder(label="framescope")
        attachment = {"view": target.create_view(), "load_op": "load", "store_op": "store"}
        drawing = encoder.begin_render_pass(color_attachments=[attachment])
        drawing.set_pipeline(self._pipeline)
        drawing.set_vertex_buffer(0, self._buffers["VERTEX"])
        drawing.set_index_buffer(self._buffers["INDEX"], "uint32")
        for texture_id, (left, top, right, bottom), count, first, base in self._commands:
            x, y = max(0, int(left)), max(0, int(top))
            width, height = min(int(right), target.width) - x, min(int(bottom), target.height) - y
            if width > 0 and height > 0:
                drawing.set_bind_group(0, self._textures[texture_id].bind_group)
                drawing.set_scissor_rect(x, y, width, height)
                drawing.draw_indexed(count, 1, first, base)
        drawing.end()
        self._wait(self._device.queue.submit, [encoder.finish()])  # for the game's passes, at times

    def patch(self, data: imgui.ImDrawData, patch: Patch, /) -> bool:
        self._is_patched = True
        return True

    def _upload(self, data: imgui.ImDrawData) -> None:
        vertices, indices, self._commands = bytearray(), bytearray(), []
        for part in data.cmd_lists:
            first, base = len(indices) // imgui.INDEX_SIZE, len(vertices) // imgui.VERTEX_SIZE
            for command in part.cmd_buffer:
                if count := command.elem_count:
                    clip, start = command.clip_rect, first + command.idx_offset
                    box = clip.x, clip.y, clip.z, clip.w
                    self._commands.append(_Command(command.get_tex_id(), box, count, start, base))
            vertices += _contents(part.vtx_buffer, imgui.VERTEX_SIZE)
            indices += _contents(part.idx_buffer, imgui.INDEX_SIZE)
        queue, (width, height) = self._device.queue, data.display_size
        gamma = 2.2 if self._format.endswith("srgb") else 1.0
        queue.write_buffer(self._screen, 0, struct.pack("4f", 2 / width, -2 / height, gamma, 0))
        if not indices:
            return
        for usage, contents in (("VERTEX", vertices), ("INDEX", indices)):
            if usage not in self._buffers or self._buffers[usage].size < len(contents):
                made = self._device.create_buffer(size=2 * len(contents), usage=f"{usage}|COPY_DST")
                self._buffers[usage] = made
            queue.write_buffer(self._buffers[usage], 0, contents)

    def _update(self, wanted: imgui.ImTextureData) -> None:
        status, size = imgui.ImTextureStatus, (wanted.width, wanted.height, 1)
        if wanted.status == status.want_create:
            usage = "TEXTURE_BINDING|COPY_DST"
            texture = self._device.create_texture(size=size, format="rgba8unorm", usage=usage)
            resources = ({"buffer": self._screen}, self._sampler, texture.create_view())
            group = self._device.create_bind_group(
                layout=self._pipeline.get_bind_group_layout(0),
                entries=[{"binding": n, "resource": each} for n, each in enumerate(resources)],
            )
            wanted.set_tex_id(number := next(self._ids))
            self._textures[number] = _Texture(texture, group)
        if wanted.status in (status.want_create, status.want_updates):
            target, layout = (
                self._textures[wanted.tex_id].texture,
                {"bytes_per_row": 4 * wanted.width},
            )
            pixels = wanted.get_pixels_array()
            self._device.queue.write_texture({"texture": target}, pixels, layout, size)
            wanted.set_status(status.ok)
        elif wanted.status == status.want_destroy and wanted.unused_frames:
            del self._textures[wanted.tex_id]
            wanted.set_tex_id(0)
            wanted.set_status(status.destroyed)

    def close(self) -> None:
        self._textures.clear()
        self._buffers.clear()


def _contents(vector: Any, item_bytes: int) -> bytes:
    return ctypes.string_at(vector.data_address(), len(vector) * item_bytes)
