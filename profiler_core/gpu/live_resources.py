"""Keeps the list of the game's GPU resources, as hosts report them."""

import math
from collections.abc import Hashable, Sequence

from framescope.core.model import gpu_resources
from framescope.core.model.gpu_resources import ResourceKind, StoredResource
from framescope.core.model.sites import Kind
from framescope.core.recorder.state import RecordingState


def shape_of(extent: Sequence[int], samples: int = 0) -> str:
    """Return a texture's dimensions in words."""
    return "x".join(map(str, extent)) + (f", {samples} samples" if samples > 1 else "")


def texel_count(extent: Sequence[int], most_levels: int) -> int:
    """Return the texels of an image and its mipmaps, up to `most_levels` of them in all."""
    levels = range(min(most_levels, max(extent).bit_length()))
    return sum(math.prod(max(1, length >> level) for length in extent) for level in levels)


class LiveResources:
    """Resources by a key of the host's choice. It takes no lock, since finalisers release them."""

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._changed_in: int | None = None  # the frame of the latest change
        self._live: dict[Hashable, StoredResource] = {}
        self._total_bytes = 0
        # What each changed resource was as the frame began. A game frees all after its last frame.
        self._before: dict[Hashable, StoredResource | None] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._live

    def keys(self) -> list[Hashable]:
        return list(self._live)

    def add(
        self, key: Hashable, kind: ResourceKind, name: str, size_bytes: int | None, shape: str = ""
    ) -> None:
        """List a resource that the game's running line has just made."""
        state = self._state
        if len(self._live) >= gpu_resources.MAX_RESOURCES and key not in self._live:
            state.drops[gpu_resources.UNLISTED] += 1
            return
        site = state.recorder.caller_site("", Kind.LIBRARY)
        self._put(key, StoredResource(kind, name, shape, size_bytes, site, state.frame_number))

    def resize(self, key: Hashable, size_bytes: int | None, shape: str | None = None) -> None:
        """Give a listed resource another size, and with `shape` other dimensions."""
        old = self._live.get(key)
        if old and (size_bytes != old.size_bytes or shape not in (None, old.shape)):
            self._put(key, old._replace(size_bytes=size_bytes, shape=shape or old.shape))

    def remove(self, key: Hashable) -> None:
        if key in self._live:
            self._put(key, None)

    def _put(self, key: Hashable, new: StoredResource | None) -> None:
        state = self._state
        if self._changed_in != state.frame_number:
            self._changed_in, self._before = state.frame_number, {}
        if old := self._live.pop(key, None):
            self._total_bytes -= old.size_bytes or 0
        before = self._before.setdefault(key, old)
        if new:
            self._live[key] = new
            self._total_bytes += new.size_bytes or 0
        elif not before:  # it came and went, as very many may in a program that ends no frame
            self._before.pop(key, None)
        state.columns = {**state.columns, gpu_resources.BYTES_COLUMN: self._total_bytes}

    def attachments(self) -> dict[str, object]:
        """Return the capture's attachment: the resources as the last frame left them, if any."""
        if self._changed_in is None:
            return {}
        is_midway = self._changed_in == self._state.frame_number > 0
        rows = self._live | self._before if is_midway else self._live.copy()
        return {gpu_resources.ATTACHMENT: list(filter(None, rows.values()))}
