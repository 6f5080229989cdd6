"""Lists wgpu's buffers, textures and pipelines, until they are destroyed or collected."""

import weakref
from collections.abc import Callable
from typing import Any

from wgpu._diagnostics import texture_format_to_bpp

from framescope.core import interrupts
from framescope.core.gpu.live_resources import LiveResources, shape_of, texel_count
from framescope.core.model.gpu_resources import ResourceKind
from framescope.hosts.wgpu.pass_names import pipeline_name


class WgpuResources:
    def __init__(self, live: LiveResources) -> None:
        self._live = live

    def watchers(self) -> dict[str, Callable[..., None]]:
        """Return what to call after each method, by its name."""
        return {
            "create_buffer": self._buffer_made,
            "create_texture": self._texture_made,
            "create_render_pipeline": self._pipeline_made,
            "create_compute_pipeline": self._pipeline_made,
            "destroy": self._destroyed,
        }

    def _key(self, made: Any) -> "weakref.ref[Any]":
        return weakref.ref(made, self._collected)

    @interrupts.cannot_raise
    def _collected(self, key: "weakref.ref[Any]") -> None:
        self._live.remove(key)

    def _destroyed(self, _: Any, destroyed: Any) -> None:
        self._live.remove(weakref.ref(destroyed))

    def _buffer_made(self, buffer: Any, *_: Any, **__: Any) -> None:
        self._live.add(self._key(buffer), ResourceKind.BUFFER, buffer.label, buffer.size)

    def _texture_made(self, texture: Any, *_: Any, **__: Any) -> None:
        width, height, depth = texture.size
        is_volume = texture.dimension == "3d"
        texels = texel_count(
            texture.size if is_volume else (width, height), texture.mip_level_count
        )
        texels *= texture.sample_count * (1 if is_volume else depth)
        bits = texture_format_to_bpp.get(texture.format)
        size_bytes = int(texels * bits // 8) if bits else None
        shape = shape_of(texture.size if depth > 1 else (width, height), texture.sample_count)
        self._live.add(self._key(texture), ResourceKind.TEXTURE, texture.label, size_bytes, shape)

    def _pipeline_made(self, pipeline: Any, *_: Any, **__: Any) -> None:
        self._live.add(self._key(pipeline), ResourceKind.PROGRAM, pipeline_name(pipeline), None)
