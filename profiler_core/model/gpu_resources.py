"""The textures, buffers, renderbuffers and programs that the game has on the GPU.

The capture's ATTACHMENT lists those that were live at the end of its newest frame, as rows of a
StoredResource. Each frame's BYTES_COLUMN is the total of the known sizes at its end.
"""

import contextlib
from enum import StrEnum
from typing import NamedTuple

from framescope.core.model.capture import Capture
from framescope.core.model.sites import Site

ATTACHMENT, BYTES_COLUMN = "gpu_resources", "gpu_resource_bytes"
UNLISTED = "GPU resources"  # a key of the capture's `drops`
MAX_RESOURCES = 16384

SIZE_NOTE = "Sizes follow from dimensions and formats. A driver may pad or compress."


class ResourceKind(StrEnum):
    """Saved files rely on these values."""

    TEXTURE = "texture"
    BUFFER = "buffer"
    RENDERBUFFER = "renderbuffer"
    PROGRAM = "program"


class StoredResource(NamedTuple):
    """A Resource as plain JSON data."""

    kind: ResourceKind
    name: str
    shape: str
    size_bytes: int | None
    site: int
    frame: int


class Resource(NamedTuple):
    kind: ResourceKind
    name: str  # its GL name or its label, if it has either
    shape: str  # such as "512x512"
    size_bytes: int | None  # None is for unknown, as a program's is
    site: Site  # the game's function, and its line that made it
    frame: int  # in which it was made


def resources_of(capture: Capture) -> list[Resource]:
    """Return the live resources, the largest first."""
    rows, found = capture.attachments.get(ATTACHMENT), []
    for row in rows if isinstance(rows, list) else ():
        with contextlib.suppress(KeyError, TypeError, ValueError, OverflowError):  # a damaged file
            kind, name, shape, size_bytes, site, frame = row
            size_bytes = None if size_bytes is None else min(max(0, int(size_bytes)), 1 << 62)
            facts = str(name), str(shape), size_bytes, capture.sites[site], int(frame)
            found.append(Resource(ResourceKind(kind), *facts))
    return sorted(found, key=lambda resource: -(resource.size_bytes or 0))
