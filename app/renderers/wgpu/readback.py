"""Copies frames from a wgpu canvas."""

from collections.abc import Callable
from typing import Any

from framescope.core.notices import UnsupportedError
from framescope.renderers.picture import Picture


class WgpuFrameCopier:
    """The copy stays on the GPU until it is asked for, so taking it does not wait."""

    def __init__(self, device: Any, texture: Callable[[], Any]) -> None:
        self._device, self._source = device, texture
        self._kept: Any = None

    def is_usable(self) -> bool:
        return True

    def copy(self, pixel_size: tuple[int, int], /) -> None:
        source, device = self._source(), self._device
        if "8unorm" not in source.format:
            raise UnsupportedError(f"it needs a canvas of 8 bits a channel, not {source.format}")
        if not self._kept or (self._kept.size, self._kept.format) != (source.size, source.format):
            usage = "COPY_SRC|COPY_DST"
            self._kept = device.create_texture(size=source.size, format=source.format, usage=usage)
        encoder = device.create_command_encoder(label="framescope")
        encoder.copy_texture_to_texture({"texture": source}, {"texture": self._kept}, source.size)
        device.queue.submit([encoder.finish()])

    def fetch(self) -> Picture:
        copy, layout = self._kept, {"bytes_per_row": 4 * self._kept.width}
        pixels = bytearray(self._device.queue.read_texture({"texture": copy}, layout, copy.size))
        if copy.format.startswith("bgra"):
            pixels[0::4], pixels[2::4] = pixels[2::4], pixels[0::4]
        return Picture(copy.width, copy.height, bytes(pixels))
