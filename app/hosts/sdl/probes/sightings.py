"""One call as a probe saw it: plain values and weak references, which keep nothing alive."""

import weakref
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from framescope.hosts.sdl.probes.origins import Origin, Origins, path_of
from framescope.hosts.sdl.probes.pictures import Pictures
from framescope.hosts.sdl.probes.targets import Job

MAX_FROZEN_ITEMS = 8
_SCALARS = frozenset([int, float, bool, str, type(None)])


def _nothing() -> None:
    return None


@dataclass(slots=True)
class Sighting:
    duration_ns: int
    picture: Callable[[], Any] = _nothing  # that it read or made, or its font, while that lives
    target: Callable[[], Any] = _nothing  # that it drew on in the ordinary way
    key: Hashable = None  # equal for calls with equal results. None if that is not known
    subject: str = ""
    origin: Origin | None = None
    size_bytes: int = 0
    is_off_screen: bool = False


def size_text(surface: Any) -> str:
    return "{}×{}".format(*surface.get_size())


class Observer:
    """Makes sightings. It reads only pygame's and Python's own types, so no game code runs."""

    def __init__(
        self, pygame: Any, pictures: Pictures, origins: Origins, was_written: Callable[[Any], bool]
    ) -> None:
        self._surface_type, self._rect_type = pygame.Surface, pygame.Rect
        self._pictures, self._origins, self._was_written = pictures, origins, was_written
        float_rect = getattr(pygame, "FRect", pygame.Rect)
        self._sequences = {tuple, list, pygame.Color, pygame.Vector2, pygame.Rect, float_rect}
        self.by_job: dict[Job, Callable[[Sighting, Any, Any, Any, Any], None]] = {
            Job.BLIT: self._blit,
            Job.BLIT_MANY: self._blit_of_many,
            Job.LOAD_IMAGE: self._load,
            Job.LOAD_OTHER: self._load,
            Job.RENDER: self._render,
            Job.DERIVE: self._derive,
            Job.MAKE_SURFACE: self._make_surface,
            Job.FILL: self._fill,
        }

    def _frozen(self, value: Any) -> Any:
        """Return `value` as something hashable, or else something that is equal to nothing."""
        if type(value) in _SCALARS:
            return value
        if type(value) is dict:
            return tuple([(name, self._frozen(each)) for name, each in value.items()])
        if type(value) in self._sequences and len(value) <= MAX_FROZEN_ITEMS:
            return tuple([each if type(each) in _SCALARS else self._inner(each) for each in value])
        return self._inner(value)

    def _inner(self, value: Any) -> Any:
        if type(value) in self._sequences and len(value) <= MAX_FROZEN_ITEMS:
            return tuple([each if type(each) in _SCALARS else object() for each in value])
        if type(value) is self._surface_type:  # where the result is to go
            return id(value)
        return path_of(value) or object()

    def _note_source(self, sighting: Sighting, source: Any, target: Any) -> None:
        if type(source) is type(target) is self._surface_type:
            sighting.picture, sighting.target = weakref.ref(source), weakref.ref(target)

    def _blit(self, sighting: Sighting, target: Any, args: Any, keywords: Any, rect: Any) -> None:
        sighting.is_off_screen = not rect
        if args and self._are_no_flags(args[3:]) and not (keywords and "special_flags" in keywords):
            self._note_source(sighting, args[0], target)

    @staticmethod
    def _are_no_flags(rest: Any) -> bool:
        return not rest or (type(rest[0]) is int and not rest[0])

    def _blit_of_many(
        self, sighting: Sighting, target: Any, args: Any, keywords: None, is_plain: bool
    ) -> None:
        (item,) = args
        if type(item) not in (tuple, list) or len(item) < 2:
            return
        source, corner = item[0], self._frozen(item[1])
        if is_plain and self._are_no_flags(item[3:]):
            self._note_source(sighting, source, target)
        is_point = type(corner) is tuple and all(type(each) in (int, float) for each in corner)
        if is_point and len(corner) >= 2 and type(source) is type(target) is self._surface_type:
            clip, (left, top, *_), (width, height) = target.get_clip(), corner, source.get_size()
            is_across = clip.left - width < left < clip.right
            sighting.is_off_screen = not (is_across and clip.top - height < top < clip.bottom)

    def _load(self, sighting: Sighting, made: Any, args: Any, keywords: Any, result: Any) -> None:
        path = path_of(args[0]) if args else None
        if path or (args and args[0] is None):  # pygame's default font
            sighting.key, sighting.subject = (
                (self._frozen(args), self._frozen(keywords)),
                path or "",
            )

    def _render(self, sighting: Sighting, font: Any, args: Any, keywords: Any, result: Any) -> None:
        if args and type(args[0]) is str:
            sighting.key = id(font), self._frozen(args), self._frozen(keywords)
            sighting.picture, sighting.subject = weakref.ref(font), args[0]

    def _derive(
        self, sighting: Sighting, module: Any, args: Any, keywords: Any, result: Any
    ) -> None:
        source: Any = args[0] if args else None
        pictures = self._pictures
        if not pictures.is_plain(source) or self._was_written(source.get_abs_parent()):
            return
        sighting.picture, sighting.subject = weakref.ref(source), size_text(source)
        sighting.origin = self._origins.loaded.of(source)
        if (digest := pictures.digest(source)) is not None:
            sighting.key = id(source), digest, self._frozen(args[1:]), self._frozen(keywords)

    def _make_surface(self, sighting: Sighting, made: Any, *_: Any) -> None:
        if type(made) is self._surface_type:
            sighting.picture, sighting.subject = weakref.ref(made), size_text(made)
            sighting.key, sighting.size_bytes = (
                sighting.subject,
                made.get_pitch() * made.get_height(),
            )

    def _fill(self, sighting: Sighting, surface: Any, args: Any, keywords: Any, rect: Any) -> None:
        """The system hands new memory over on first use, so making a surface is paid for here."""
        is_plain = len(args) == 1 and not keywords
        if is_plain and (origin := self._origins.made.of(surface)):
            self._make_surface(sighting, surface)
            sighting.origin = origin
