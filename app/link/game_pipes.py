"""The window's ends of the two pipes. It imports little, so that reading can begin at once."""

import contextlib
import os
from collections import deque
from collections.abc import Iterator

from framescope.core import real_threads
from framescope.link.messages import SIZES, Command, Message, Packet

MAX_UNREAD_BYTES = 256 << 20  # then the pipe fills up, and the game drops frames
_FULL_REST_S = 0.05


class GamePipes:
    def __init__(self, from_game: int, to_game: int) -> None:
        self._from_game, self._to_game = from_game, to_game
        self._unread: deque[Packet] = deque()
        self._bytes_in = self._bytes_out = 0  # apart, since two threads count them
        self._is_closed = False
        real_threads.Thread("framescope receiver", self._read_all).start()

    @classmethod
    def inherited(cls) -> "GamePipes":
        """Return the pipes that this process was started with."""
        from_game, to_game = os.dup(0), os.dup(1)
        # On Windows, loading a library can hang while a thread is reading the standard input.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        return cls(from_game, to_game)

    @property
    def has_ended(self) -> bool:
        """Whether the game has gone, and all its messages have been taken."""
        return self._is_closed and not self._unread

    def take(self) -> Iterator[Message]:
        """Yield the messages that have come."""
        for _ in range(len(self._unread)):
            packet = self._unread.popleft()
            self._bytes_out += sum(map(len, packet))
            yield Message(*packet.value())

    def send(self, name: str, *arguments: object) -> None:
        with contextlib.suppress(OSError):  # the game has ended, as the other pipe will say
            os.write(self._to_game, Command(name, list(arguments)).line())

    def _read_all(self) -> None:
        with contextlib.suppress(OSError, EOFError):
            while True:
                packet = Packet(*map(self._read, SIZES.unpack(self._read(SIZES.size))))
                self._bytes_in += sum(map(len, packet))
                self._unread.append(packet)
                while self._bytes_in - self._bytes_out > MAX_UNREAD_BYTES:
                    real_threads.sleep(_FULL_REST_S)
        os.close(self._from_game)
        self._is_closed = True

    def _read(self, size: int) -> bytes:
        pieces = []
        while size:
            if not (piece := os.read(self._from_game, size)):
                raise EOFError
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)
