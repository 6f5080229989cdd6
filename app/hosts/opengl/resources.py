"""Follows the GL calls that make, size and delete resources.

An allocation asks the driver what is bound, so that binds need no work of ours.
"""

import ctypes
import math
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from framescope.core.gpu.gl.entry_points import Gl, current_context
from framescope.core.gpu.live_resources import LiveResources, shape_of
from framescope.core.model.gpu_resources import ResourceKind
from framescope.hosts.opengl.rules import is_number, number
from framescope.hosts.opengl.texel_sizes import TEXEL_BITS
from framescope.stage.draw_calls import size_of

_CUBE, _VOLUME, _ROWS, _RENDERBUFFER_BINDING = 0x8513, 0x806F, 0x8C18, 0x8CA7
# What to ask for the object that is bound to each target. Proxy targets have none.
_TEXTURE_BINDINGS = {
    0x0DE0: 0x8068,
    0x0DE1: 0x8069,
    _VOLUME: 0x806A,
    0x84F5: 0x84F6,
    _ROWS: 0x8C1C,
    0x8C1A: 0x8C1D,
    0x9009: 0x900A,
    0x9100: 0x9104,
    0x9102: 0x9105,
    **dict.fromkeys((_CUBE, *range(0x8515, 0x851B)), 0x8514),
}
_BUFFER_BINDINGS = {
    0x8892: 0x8894,
    0x8893: 0x8895,
    0x88EB: 0x88ED,
    0x88EC: 0x88EF,
    0x8A11: 0x8A28,
    0x8C2A: 0x8C2A,
    0x8C8E: 0x8C8F,
    0x8F36: 0x8F36,
    0x8F37: 0x8F37,
    0x8F3F: 0x8F43,
    0x90D2: 0x90D3,
    0x90EE: 0x90EF,
    0x9192: 0x9193,
    0x92C0: 0x92C1,
}
_KIND = "(Texture|Buffer|Renderbuffer)"


class _Image(NamedTuple):
    """One level of a texture, or of a face of it."""

    target: int
    extent: tuple[int, ...]
    texel_bits: int | None  # of all its samples

    def halved(self) -> "_Image":
        """Return the next mipmap. An array keeps its number of layers."""
        halves = {_VOLUME: 3, _ROWS: 1}.get(self.target, 2)
        extent = [max(1, n // 2) if axis < halves else n for axis, n in enumerate(self.extent)]
        return self._replace(extent=tuple(extent))

    @property
    def size_bytes(self) -> int | None:
        faces = 6 if self.target == _CUBE else 1
        return self.texel_bits and faces * math.prod(self.extent) * self.texel_bits // 8


def _image(target: int, stored: Any, extent: Sequence[Any], samples: int = 0) -> _Image:
    bits = TEXEL_BITS.get(number(stored))
    return _Image(target, tuple(map(number, extent)), bits and bits * max(1, samples))


def _names(given: Any, count: int | None = None) -> list[int]:
    """Return the GL names in an argument or a result, in any of the forms that bindings take."""
    if type(given).__name__ == "CArgObject":  # from byref()
        given = given._obj
    if isinstance(given, ctypes._Pointer):
        given = given[: count or 1]
    return [number(given)] if is_number(given) else [number(name) for name in given[:count]]


class GlResources:
    """Each method that is a watcher gets a call's result, and then its arguments."""

    def __init__(self, live: LiveResources) -> None:
        self._live = live
        self._gl: Gl | None = None
        self._images: dict[int, dict[tuple[int, int], _Image]] = {}  # by texture; target and level
        self._targets: dict[int, int] = {}  # of the textures from glCreateTextures
        watchers: dict[str, Callable[..., None]] = {
            f"(?:Gen|Create){_KIND}s": self._generated,
            f"Delete{_KIND}s": self._deleted,
            "Create(?:Program|ShaderProgramv)": self._program_made,
            "DeleteProgram": self._program_deleted,
            "(Named)?Buffer(?:Data|Storage)": self._buffer_sized,
            "(Named)?RenderbufferStorage(Multisample)?": self._renderbuffer_sized,
            "(?:Compressed)?TexImage([123])D": self._image_sized,
            "Tex(ture)?Storage([123])D": self._levels_sized,
            "Tex(ture)?(?:Image|Storage)([23])DMultisample": self._samples_sized,
            "Generate(Texture)?Mipmap": self._mipmaps_made,
        }
        self._watchers = {re.compile(f"gl{name}(?:ARB|EXT)?"): w for name, w in watchers.items()}
        self._any = re.compile(f"gl(?:{'|'.join(watchers)})(?:ARB|EXT)?")

    def watcher_for(self, name: str) -> Callable[..., None] | None:
        """Return what to call after the GL function `name`. Its groups are the first arguments."""
        for pattern, watcher in self._watchers.items() if self._any.fullmatch(name) else ():
            if found := pattern.fullmatch(name):
                return partial(watcher, *found.groups())
        return None

    def _bound(self, binding: int | None) -> int:
        if not self._gl and current_context():
            self._gl = Gl()
        return self._gl.integer(binding) if self._gl and binding else 0

    def _resize(self, kind: ResourceKind, name: int, size: int | None, shape: str = "") -> None:
        if (kind, name) in self._live:
            self._live.resize((kind, name), size, shape)
        elif name:  # it is older than our hooks, or the game chose the name itself
            self._live.add((kind, name), kind, str(name), size, shape)

    def _generated(self, noun: str, result: Any, *args: Any) -> None:
        """PyOpenGL returns the names, unless it is given room for them as C is."""
        kind = ResourceKind(noun.lower())
        *counts, room = args if result is None or not is_number(args[-1]) else (*args, result)
        for name in _names(room, number(counts[-1])):
            self._forget(kind, name)
            self._live.add((kind, name), kind, str(name), 0)
            if len(counts) == 2 and (kind, name) in self._live:
                self._targets[name] = number(counts[0])

    def _deleted(self, noun: str, result: Any, *args: Any) -> None:
        count = number(args[0]) if len(args) == 2 else None
        for name in _names(args[-1], count):
            self._forget(ResourceKind(noun.lower()), name)

    def _forget(self, kind: ResourceKind, name: int) -> None:
        self._live.remove((kind, name))
        if kind == ResourceKind.TEXTURE:
            self._images.pop(name, None)
            self._targets.pop(name, None)

    def _program_made(self, result: Any, *_: Any) -> None:
        if name := number(result):
            self._live.add((ResourceKind.PROGRAM, name), ResourceKind.PROGRAM, str(name), None)

    def _program_deleted(self, result: Any, program: Any) -> None:
        self._forget(ResourceKind.PROGRAM, number(program))

    def _buffer_sized(
        self, is_named: str, result: Any, target: Any, size: Any = None, *rest: Any, **named: Any
    ) -> None:
        """PyOpenGL lets the size be left out."""
        if size is None:
            size = rest[0] if rest else named["data"]
        size_bytes = number(size) if is_number(size) else size_of(size)
        name = number(target) if is_named else self._bound(_BUFFER_BINDINGS.get(number(target)))
        self._resize(ResourceKind.BUFFER, name, size_bytes if size_bytes >= 0 else None)

    def _renderbuffer_sized(
        self, is_named: str, has_samples: str, result: Any, target: Any, *args: Any
    ) -> None:
        samples, stored, *extent = args if has_samples else (0, *args)
        image = _image(0, stored, extent, number(samples))
        name = number(target) if is_named else self._bound(_RENDERBUFFER_BINDING)
        shape = shape_of(image.extent, number(samples))
        self._resize(ResourceKind.RENDERBUFFER, name, image.size_bytes, shape)

    def _texture(self, is_named: str, target: Any) -> tuple[int, int]:
        """Return the name and the target of the texture that a call's first argument means."""
        if is_named:
            return number(target), self._targets.get(number(target), 0)
        return self._bound(_TEXTURE_BINDINGS.get(number(target))), number(target)

    def _image_sized(
        self, axes: str, result: Any, target: Any, level: Any, stored: Any, *args: Any
    ) -> None:
        name, target = self._texture("", target)
        self._store(name, {(target, number(level)): _image(target, stored, args[: int(axes)])})

    def _levels_sized(
        self, is_named: str, axes: str, result: Any, target: Any, levels: Any, *args: Any
    ) -> None:
        name, target = self._texture(is_named, target)
        stored, *extent = args
        self._store(name, _mipmaps(_image(target, stored, extent), number(levels)))

    def _samples_sized(
        self, is_named: str, axes: str, result: Any, target: Any, samples: Any, *args: Any
    ) -> None:
        name, target = self._texture(is_named, target)
        stored, *extent, _has_fixed_places = args
        image = _image(target, stored, extent, number(samples))
        self._store(name, {(target, 0): image}, number(samples))

    def _mipmaps_made(self, is_named: str, result: Any, target: Any) -> None:
        name, _ = self._texture(is_named, target)
        images = self._images.get(name, {})
        for (face, level), image in list(images.items()):
            if not level and (face, 1) not in images:
                self._store(name, _mipmaps(image, max(image.extent).bit_length()))

    def _store(self, name: int, new: dict[tuple[int, int], _Image], samples: int = 0) -> None:
        images = self._images.get(name, {}) | new
        sizes = [image.size_bytes for image in images.values()]
        size_bytes = None if None in sizes else sum(filter(None, sizes))
        largest = max((image.extent for image in images.values()), key=math.prod)
        self._resize(ResourceKind.TEXTURE, name, size_bytes, shape_of(largest, samples))
        if (ResourceKind.TEXTURE, name) in self._live:
            self._images[name] = images


def _mipmaps(image: _Image, most: int) -> dict[tuple[int, int], _Image]:
    """Return `image` and its smaller copies, by target and level."""
    levels = [image]
    while len(levels) < most and (smaller := levels[-1].halved()) != levels[-1]:
        levels.append(smaller)
    return {(image.target, level): each for level, each in enumerate(levels)}
