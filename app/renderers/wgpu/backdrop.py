"""Keeps the picture of a wgpu canvas, whose every present brings a new texture."""

from collections.abc import Callable
from typing import Any

COPY_SRC = 1  # the usage that the canvas needs for this

# Not every canvas can be copied to, so the picture goes back on one triangle that covers it.
_SHADER = """
@group(0) @binding(0) var picture: texture_2d<f32>;

@vertex
fn place(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1u) * 4.0 - 1.0, f32(corner >> 1u) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment
fn paint(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return textureLoad(picture, min(vec2u(at.xy), textureDimensions(picture) - 1u), 0);
}
"""


class WgpuBackdrop:
    """`configuration` and `texture` give the canvas's."""

    def __init__(self, configuration: Callable[[], Any], texture: Callable[[], Any]) -> None:
        self._configuration, self._canvas_texture = configuration, texture
        self._device: Any = None
        self._kept: Any = None
        self._pipeline: Any = None

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        source, device = self._canvas_texture(), self._configuration()["device"]
        if not source.usage & COPY_SRC:
            self.close()
            return
        kept = self._kept
        if device is not self._device or (kept.size, kept.format) != (source.size, source.format):
            usage = "COPY_DST|TEXTURE_BINDING"
            self._kept = device.create_texture(size=source.size, format=source.format, usage=usage)
            self._device, self._pipeline = device, None
        encoder = device.create_command_encoder(label="framescope")
        encoder.copy_texture_to_texture({"texture": source}, {"texture": self._kept}, source.size)
        device.queue.submit([encoder.finish()])

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        if not self._kept:
            return False
        device, pipeline = self._device, self._pipeline or self._make_pipeline()
        entry = {"binding": 0, "resource": self._kept.create_view()}
        group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=[entry])
        view = self._canvas_texture().create_view()
        encoder = device.create_command_encoder(label="framescope")
        attachment = {"view": view, "load_op": "clear", "store_op": "store"}
        drawing = encoder.begin_render_pass(color_attachments=[attachment])
        drawing.set_pipeline(pipeline)
        drawing.set_bind_group(0, group)
        drawing.draw(3)
        drawing.end()
        device.queue.submit([encoder.finish()])
        return True

    def _make_pipeline(self) -> Any:
        module, target = self._device.create_shader_module(code=_SHADER), self._kept.format
        self._pipeline = self._device.create_render_pipeline(
            layout="auto",
            vertex={"module": module, "entry_point": "place"},
            fragment={"module": module, "entry_point": "paint", "targets": [{"format": target}]},
        )
        return self._pipeline

    def close(self) -> None:
        self._device = self._kept = self._pipeline = None
