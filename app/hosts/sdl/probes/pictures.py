"""Reads pygame's surfaces, and times remedies on copies. It never changes the game's own."""

from collections.abc import Generator
from typing import Any, NamedTuple

from framescope.core import extension, real_time

MAX_SCANNED_BYTES = 9 << 20  # a frame: a 1080p picture, or about a millisecond
WHOLLY_DIGESTED_BYTES, LARGE_ROW_STEP = 1 << 20, 4
MAX_TRIAL_SIDE = 128
MAX_TRIAL_BLITS, TRIAL_NS = 8, 100_000
_FOREIGN_PIXELS = 0x01000000  # pygame.PREALLOC


class Trial(NamedTuple):
    remedied_permille: int
    is_whole: bool


def pixel_format(surface: Any) -> tuple[int, ...]:
    return surface.get_bitsize(), *surface.get_masks()[:3]


class Pictures:
    def __init__(self, pygame: Any) -> None:
        self._pygame = pygame
        self._scanned_bytes = 0
        self._digests: dict[int, int | None] = {}

    def next_frame(self) -> None:
        self._scanned_bytes = 0
        self._digests.clear()

    def is_plain(self, surface: Any) -> bool:
        """Return whether it is safe to read and copy, and only pygame's calls can change it.

        A subclass may run the game's code, and copying would unpack run-length encoding.
        """
        pygame = self._pygame
        if type(surface) is not pygame.Surface:
            return False
        try:
            root = surface.get_abs_parent()
            odd_flags = pygame.RLEACCEL | pygame.RLEACCELOK
            is_odd = surface.get_flags() & odd_flags or root.get_flags() & (
                odd_flags | _FOREIGN_PIXELS
            )
            return not (is_odd or root.get_locked() or root is pygame.display.get_surface())
        except pygame.error:  # its display has quit
            return False

    def is_usable(self, target: Any) -> bool:
        """Return whether it still exists, and has colours rather than a palette."""
        try:
            return target is not None and target.get_bitsize() > 8
        except self._pygame.error:
            return False

    def has_alpha(self, surface: Any) -> bool:
        return bool(surface.get_flags() & self._pygame.SRCALPHA and surface.get_masks()[3])

    def _scan(self, surface: Any, row_step: int = 1) -> tuple[int, int] | None:
        width, height = surface.get_width(), -(-surface.get_height() // row_step)
        row_bytes = width * surface.get_bytesize()
        address = surface._pixels_address
        if not address or self._scanned_bytes + row_bytes * height > MAX_SCANNED_BYTES:
            return None
        self._scanned_bytes += row_bytes * height
        pitch = surface.get_pitch() * row_step
        return extension.native.scan_pixels(address, pitch, row_bytes, height)

    def digest(self, surface: Any) -> int | None:
        """Return a number that changes with its pixels, or None if this frame has read enough."""
        if id(surface) not in self._digests:
            # Spies see most ways of drawing, so of a large picture some rows are enough.
            is_large = surface.get_pitch() * surface.get_height() > WHOLLY_DIGESTED_BYTES
            digest, _ = self._scan(surface, LARGE_ROW_STEP if is_large else 1) or (None, 0)
            self._digests[id(surface)] = digest
        return self._digests[id(surface)]

    def is_opaque(self, surface: Any) -> bool:
        """Return whether it is known to have an alpha channel that hides nothing."""
        alpha_mask = surface.get_masks()[3] & 0xFFFFFFFF
        if surface.get_bitsize() != 32 or surface.get_alpha() != 255 or surface.get_colorkey():
            return False
        _, common_bits = self._scan(surface) or (0, 0)
        return bool(alpha_mask) and common_bits & alpha_mask == alpha_mask

    def try_converting(
        self, source: Any, target: Any, keeps_alpha: bool
    ) -> Generator[None, None, Trial | None]:
        """Time blits of a copy before and after converting it, over two frames."""
        pygame, whole = self._pygame, source.get_rect()
        part = pygame.Rect(0, 0, MAX_TRIAL_SIDE, MAX_TRIAL_SIDE).clamp(whole).clip(whole)
        try:
            copy = source.subsurface(part).copy()
            converted = copy.convert_alpha() if keeps_alpha else copy.convert()
            scratch = pygame.Surface(part.size, target.get_flags() & pygame.SRCALPHA, target)
            is_faithful = self.has_alpha(copy) == self.has_alpha(source)
            del source, target  # they must not live on into the next frame
            scratch.fill((90, 90, 90))
            yield
            before_ns, after_ns = _blit_ns(copy, scratch), _blit_ns(converted, scratch)
        except (pygame.error, ValueError):  # such as no display to convert for
            return None
        return Trial(1000 * after_ns // max(1, before_ns), part == whole) if is_faithful else None


def _blit_ns(source: Any, target: Any) -> int:
    """Return the shortest of a few blits. Taking turns with another would spoil the cache."""
    times_ns: list[int] = []
    while len(times_ns) < 2 or len(times_ns) < min(
        MAX_TRIAL_BLITS, TRIAL_NS // (min(times_ns) + 1)
    ):
        start_ns = real_time.perf_counter_ns()
        target.blit(source, (0, 0))
        times_ns.append(real_time.perf_counter_ns() - start_ns)
    return min(times_ns)
