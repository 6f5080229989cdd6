"""Copies frames from a wgpu canvas."""

from collections.abc import Callable
from typing import Any

from framescope.core.notices import UnsupportedError
from framescope.renderers.picture import Picture


class WgpuCamera:
    """The copy stays on the GPU until it is asked for, so taking it does not wait."""

    def __init__(self, device: Any, texture: Callable[[], Any]) -> None:
        self._device, self._source = device, texture
        self._copy: Any = None

    def is_usable(self) -> bool:
        return True

    def expose(self, pixel_size: tuple[int, int], /) -> None:
        source, device = self._source(), self._device
        if "8unorm" not in source.format:
            raise UnsupportedError(f"it needs a canvas of 8 bits a channel, not {source.format}")
        if not self._copy or (self._copy.size, self._copy.format) != (source.size, source.format):
            usage = "COPY_SRC|COPY_DST"
            self._copy = device.create_texture(size=source.size, format=source.format, usage=usage)
        encoder = device.create_command_encoder(label="framescope")
        encoder.copy_texture_to_texture({"texture": source}, {"texture": self._copy}, source.size)
        device.queue.submit([encoder.finish()])

    def close(self) -> Picture:
        copy, layout = self._copy, {"bytes_per_row": 4 * self._copy.width}
        pixels = bytearray(self._device.queue.read_texture({"texture": copy}, layout, copy.size))
        if copy.format.startswith("bgra"):
            pixels[0::4], pixels[2::4] = pixels[2::4], pixels[0::4]
        return Picture(copy.width, copy.height, bytes(pixels))
