"""Notices a game that presents only on change, and so would freeze the overlay."""

from framescope.core import real_time

IDLE_S = 0.1
FIRST_COPIES, MOST_COPIES = 16, 1000


class Idleness:
    """Presenting again takes a copy of the game's picture. Other games must not pay for copies,
    so each spell of idleness earns some for the frames after it."""

    def __init__(self) -> None:
        self._allowance = self._copies_left = FIRST_COPIES
        self._presented_s = real_time.game_s()
        self._is_idle = False

    @property
    def wants_copies(self) -> bool:
        return self._copies_left > 0

    def presents(self) -> bool:
        """Returns whether to keep a copy of this picture."""
        self._presented_s, self._is_idle = real_time.game_s(), False
        self._copies_left -= 1
        return self._copies_left >= 0

    def polls(self, will_block: bool, age_s: float) -> bool:
        """Returns whether the game is idle. It has looked at its events again, or will block.

        `age_s` is the time since the last present of which presents() was not told.
        """
        has_lingered = min(real_time.game_s() - self._presented_s, age_s) > IDLE_S
        if not self._is_idle and (will_block or has_lingered):
            self._is_idle = True
            self._allowance = self._copies_left = min(2 * self._allowance, MOST_COPIES)
        return self._is_idle
