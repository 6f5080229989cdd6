"""Keeps the picture of a wgpu canvas, whose every present brings a new texture."""

from collections.abc import Callable
from typing import Any

COPYING = 1 | 2  # COPY_SRC and COPY_DST, the usages that the canvas needs for this


class WgpuBackdrop:
    def __init__(self, device: Any, texture: Callable[[], Any]) -> None:
        self._device, self._canvas_texture = device, texture
        self._kept: Any = None

    def keep(self, pixel_size: tuple[int, int], /) -> None:
        source, self._kept = self._canvas_texture(), None
        if source.usage & COPYING == COPYING:
            create = self._device.create_texture
            self._kept = create(size=source.size, format=source.format, usage=COPYING)
            self._copy(source, self._kept)

    def restore(self) -> bool:
        if self._kept:
            self._copy(self._kept, self._canvas_texture())
        return bool(self._kept)

    def _copy(self, source: Any, target: Any) -> None:
        size = tuple(map(min, source.size, target.size))
        encoder = self._device.create_command_encoder(label="framescope")
        encoder.copy_texture_to_texture({"texture": source}, {"texture": target}, size)
        self._device.queue.submit([encoder.finish()])

    def close(self) -> None:
        self._kept = None
