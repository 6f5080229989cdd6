"""A window's pixels, and their PNG file. Pillow would be one more import in the game."""

import struct
import zlib
from typing import NamedTuple, Protocol

from framescope.core.model.thumbnails import Thumbnail


class Picture(NamedTuple):
    """A window's pixels, row after row."""

    width: int
    height: int
    rgba: bytes
    bottom_up: bool = False

    def png(self) -> bytes:
        """Return the contents of a PNG file."""
        rgb = bytearray(self.rgba)
        del rgb[3::4]  # a window's alpha is whatever blending left there
        stride = self.width * 3
        rows = [b"\0" + rgb[y * stride : (y + 1) * stride] for y in range(self.height)]
        pixels = zlib.compress(b"".join(rows[::-1] if self.bottom_up else rows))
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 2, 0, 0, 0)
        chunks = ((b"IHDR", header), (b"IDAT", pixels), (b"IEND", b""))
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
            for name, data in chunks
        )


class FrameCopier(Protocol):
    """Keeps a copy of the latest frame, since nobody knows which will be the last."""

    def is_usable(self) -> bool:
        """Return False once the window's context is gone, or is not current."""

    def copy(self, pixel_size: tuple[int, int], /) -> None:
        """Copy the frame that is about to be presented, in place of the last."""

    def fetch(self) -> Picture:
        """Return the latest copy, and free what held it."""


class Thumbnailer(Protocol):
    """Fills thumbnails in, without waiting for a GPU."""

    usual_period: int  # in frames, so that its cost for each stays small

    def is_usable(self) -> bool:
        """Return False once the window's context is gone, or is not current."""

    def expose(self, thumbnail: Thumbnail, window_size: tuple[int, int], /) -> None:
        """Begin to give `thumbnail` the frame that is about to be presented, and develop()."""

    def develop(self) -> None:
        """Fill in the earlier thumbnails whose pixels have come."""

    def close(self) -> None: ...


class Backdrop(Protocol):
    """The game's last picture without the overlay, for presenting it again."""

    def keep(self, pixel_size: tuple[int, int], /, insists: bool = False) -> None:
        """Copy the frame that is about to be presented. With `insists`, try even what may fail."""

    def restore(self, pixel_size: tuple[int, int], /) -> bool:
        """Draw the kept picture on the window, now of that size. Returns whether it could."""

    def close(self) -> None: ...
