"""The table of pygame's functions that get a spy."""

import sys
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

SELF = -1  # in place of an argument's position


class Job(Enum):
    """What a function does, as far as a probe cares."""

    BLIT = auto()
    BLIT_MANY = auto()
    LOAD_IMAGE = auto()
    LOAD_OTHER = auto()
    RENDER = auto()
    DERIVE = auto()  # a module's function, which makes something from a picture
    MAKE_SURFACE = auto()
    FILL = auto()
    OTHER = auto()  # it is only counted and timed


class Target(NamedTuple):
    module: str  # within pygame
    path: str
    job: Job
    writes: int | None = None  # the argument that it draws on
    keeps_origin: bool = False  # its result is the same picture in another form

    @property
    def name(self) -> str:
        is_in_class = self.path[0].isupper()
        return self.path if is_in_class else f"{self.module}.{self.path}"


def _transforms(writes: int | None, *names: str) -> list[Target]:
    return [Target("transform", name, Job.DERIVE, writes, keeps_origin=True) for name in names]


TARGETS = (
    Target("surface", "Surface", Job.MAKE_SURFACE),
    Target("surface", "Surface.blit", Job.BLIT, SELF),
    Target("surface", "Surface.blits", Job.BLIT_MANY, SELF),
    Target("surface", "Surface.fblits", Job.BLIT_MANY, SELF),
    Target("surface", "Surface.fill", Job.FILL, SELF),
    Target("surface", "Surface.get_at", Job.OTHER),
    *(
        Target("surface", f"Surface.{name}", Job.OTHER, SELF)
        for name in ("set_at", "scroll", "get_view", "get_buffer", "set_palette", "set_palette_at")
    ),
    *(
        Target("surface", f"Surface.{name}", Job.OTHER, keeps_origin=True)
        for name in ("convert", "convert_alpha", "copy")
    ),
    Target("image", "load", Job.LOAD_IMAGE),
    Target("font", "Font", Job.LOAD_OTHER),
    Target("mixer", "Sound", Job.LOAD_OTHER),
    Target("font", "Font.render", Job.RENDER),
    *_transforms(2, "scale", "smoothscale", "scale_by", "smoothscale_by"),
    *_transforms(1, "scale2x", "grayscale"),
    *_transforms(None, "rotate", "rotozoom", "flip", "gaussian_blur", "box_blur"),
    Target("mask", "from_surface", Job.DERIVE),
    Target("rect", "Rect.colliderect", Job.OTHER),
    Target("rect", "FRect.colliderect", Job.OTHER),
    *(
        Target("draw", name, Job.OTHER, 0)
        for name in ("rect", "line", "lines", "aaline", "circle", "ellipse", "polygon")
    ),
    Target("pixelcopy", "array_to_surface", Job.OTHER, 0),
)


def present_targets() -> Iterator[tuple[Target, Any]]:
    """Yield the targets that this build of pygame has, each with its object."""
    for target in TARGETS:
        found: Any = sys.modules.get(f"pygame.{target.module}")
        for name in target.path.split("."):
            found = getattr(found, name, None)
        if found is not None:
            yield target, found
