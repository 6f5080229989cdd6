"""Frees a grabbed cursor for the length of a pause, and any cursor for that of a freeze."""

from typing import TYPE_CHECKING

from framescope.stage.window import Cursor, GameWindow

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

# Grabbing warps the pointer, and the events of that arrive in the next frames.
SETTLE_FRAMES = 2


class CursorLoan:
    def __init__(self) -> None:
        self.is_open = False  # the cursor is lent, or has just been given back
        self._is_lent = False
        self._settling = 0
        self._seen: tuple[Cursor, bool, bool] | None = None

    def update(self, window: GameWindow, router: "InputRouter", paused: bool, frozen: bool) -> None:
        cursor = window.cursor()
        if (cursor, paused, frozen) == self._seen and not self._settling:
            return
        self._seen = cursor, paused, frozen
        wanted = frozen or (paused and cursor == Cursor.GRABBED)
        if wanted != self._is_lent:
            self._is_lent = wanted
            self._settling = SETTLE_FRAMES if cursor == Cursor.GRABBED and not wanted else 0
            window.lend_cursor(wanted)
        elif self._settling:
            self._settling -= 1
            if not self._settling and cursor == Cursor.GRABBED:
                window.restore_pointer()
        router.cursor_is_grabbed = cursor == Cursor.GRABBED and not wanted
        self.is_open = router.cursor_is_borrowed = wanted or self._settling > 0
        router.cursor_is_hidden = cursor == Cursor.HIDDEN and not wanted
        router.sync_pointer()

    def end(self, window: GameWindow, router: "InputRouter") -> None:
        if self._is_lent:
            window.lend_cursor(False)
            if window.cursor() == Cursor.GRABBED:
                window.restore_pointer()
        self._is_lent, self._settling, self._seen = False, 0, None
        self.is_open = router.cursor_is_borrowed = False
