"""The keys and clicks in SDL's queue, for a game that reads only some events, or none.

The state that such a game polls would miss the wheel, text, and a tap within one frame.
"""

import ctypes
from collections.abc import Callable
from ctypes import c_float, c_int32, c_uint8, c_uint32

from framescope.renderers.sdl.library import Sdl

KEY_DOWN, KEY_UP, TEXT = 0x300, 0x301, 0x303
BUTTON_DOWN, BUTTON_UP, WHEEL = 0x401, 0x402, 0x403
# Without motion: unread, it piles up by the thousand, and the pointer's place can be polled.
_RANGES = ((KEY_DOWN, TEXT), (BUTTON_DOWN, WHEEL))
SIFTED_TYPES = frozenset(kind for first, last in _RANGES for kind in range(first, last + 1))
_ALL = (0, 0xFFFF)
QUIT, WINDOW_EVENT, _CLOSE = 0x100, 0x200, 14
MOUSE_MOTION = 0x400
_OTHER_MOTION = (0x600, 0x601, 0x650, 0x657, 0x659, 0x702, 0x1200)  # sticks, fingers and sensors
_CROWDED = 32768  # half of what the queue holds
_ADD, _PEEK, _GET = range(3)


class _Key(ctypes.Structure):
    _fields_ = (("state", c_uint32), ("scancode", c_int32), ("code", c_int32))


class _Button(ctypes.Structure):
    _fields_ = (("mouse", c_uint32), ("number", c_uint8), ("x", c_int32), ("y", c_int32))


class _Wheel(ctypes.Structure):
    _fields_ = (("mouse_and_notches", c_int32 * 4), ("x", c_float), ("y", c_float))


class _Details(ctypes.Union):
    _fields_ = (
        *(("key", _Key), ("button", _Button), ("wheel", _Wheel)),
        ("window_event", c_uint8),
        ("text", ctypes.c_char * 44),  # which pads the event to SDL's 56 bytes
    )


class RawEvent(ctypes.Structure):
    """SDL_Event, with the fields of input."""

    _anonymous_ = ("details",)
    _fields_ = (
        *(("type", c_uint32), ("time_ms", c_uint32), ("window", c_uint32)),
        ("details", _Details),
    )


def close_requests(sdl: Sdl) -> int:
    """Return how many events in the queue ask to quit, or to close a window."""
    count = max(0, sdl.PeepEvents(None, 0, _PEEK, WINDOW_EVENT, WINDOW_EVENT))
    events = (RawEvent * count)()
    sdl.PeepEvents(events, count, _PEEK, WINDOW_EVENT, WINDOW_EVENT)
    quits: int = max(0, sdl.PeepEvents(None, 0, _PEEK, QUIT, QUIT))
    return quits + len([event for event in events if event.window_event == _CLOSE])


def drop_motion(sdl: Sdl) -> None:
    """Drop the mouse's motion, which a frozen game must not see, and any that crowds keys out."""
    sdl.FlushEvent(MOUSE_MOTION)
    if sdl.PeepEvents(None, 0, _PEEK, *_ALL) > _CROWDED:
        for kind in _OTHER_MOTION:
            sdl.FlushEvent(kind)


class UnreadEvents:
    """Each event is shown once. Those that were shown are the oldest of their range of types."""

    def __init__(self, sdl: Sdl) -> None:
        self._sdl = sdl
        self._shown = dict.fromkeys(_RANGES, 0)  # how many of them are still in the queue

    def sift(self, is_ours: Callable[[RawEvent], object]) -> None:
        """Show `is_ours` the new events, and take those that it claims out of the queue."""
        new: list[RawEvent] = []
        for types, shown in self._shown.items():
            if (count := self._count(types)) > shown:
                new += self._read(_PEEK, types, count)[shown:]
            self._shown[types] = count
        new.sort(key=lambda event: event.time_ms)
        if claimed := [bytes(event) for event in new if is_ours(event)]:
            self._remove(claimed)
            self.recount()

    def recount(self) -> None:
        """Call after sift(), once the game has removed some events without pumping."""
        self._shown = {types: self._count(types) for types in _RANGES}

    def was_shown(self, event_type: int) -> bool:
        """Return whether sift() has shown the event that the game is reading, in queue order."""
        for (first, last), shown in self._shown.items():
            if shown and first <= event_type <= last:
                self._shown[first, last] -= 1
                return True
        return False

    def _count(self, types: tuple[int, int]) -> int:
        return max(0, int(self._sdl.PeepEvents(None, 0, _PEEK, *types)))

    def _read(self, action: int, types: tuple[int, int], count: int) -> list[RawEvent]:
        events = (RawEvent * count)()
        return events[: max(0, self._sdl.PeepEvents(events, count, action, *types))]

    def _remove(self, claimed: list[bytes]) -> None:
        """SDL removes events only by type, so all come out, and the others go back in order."""
        count = self._count(_ALL)
        events = (RawEvent * count)()
        count = max(0, self._sdl.PeepEvents(events, count, _GET, *_ALL))
        packed, size = bytearray(events)[: count * ctypes.sizeof(RawEvent)], ctypes.sizeof(RawEvent)
        for event in claimed:
            if (at := packed.rfind(event)) >= 0 and not at % size:
                del packed[at : at + size]
        self._sdl.PeepEvents(bytes(packed), len(packed) // size, _ADD, *_ALL)
