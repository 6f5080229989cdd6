"""A window's pixels, and their PNG file. Pillow would be one more import in the game."""

import struct
import zlib
from typing import NamedTuple, Protocol


class Picture(NamedTuple):
    width: int
    height: int
    rgba: bytes
    bottom_up: bool = False

    def png(self) -> bytes:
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


class Camera(Protocol):
    """Keeps a copy of the latest frame, since nobody knows which will be the last."""

    def is_usable(self) -> bool: ...

    def expose(self, pixel_size: tuple[int, int], /) -> None: ...

    def close(self) -> Picture: ...


class Backdrop(Protocol):
    """The game's last picture without the overlay, for presenting it again."""

    def keep(self, pixel_size: tuple[int, int], /) -> None: ...

    def restore(self) -> bool:
        """False if it cannot."""

    def close(self) -> None: ...
