"""The cursor of a Qt program. One that steers with it hides it, and keeps putting it back."""

import math
from collections.abc import Callable
from typing import Any

from framescope.core import real_time
from framescope.hosts.qt.binding import Binding, replace
from framescope.patching.hook import Hook
from framescope.patching.patches import Patches
from framescope.stage.window import Cursor, classify_cursor


class QtCursor:
    def __init__(self, qt: Binding, patches: Patches) -> None:
        self._qt, self._shapes = qt, qt.core.Qt.CursorShape
        self._recentred_s = -math.inf
        self._recentre: Callable[[], object] = lambda: None
        self._is_lent = False
        self._seen = Cursor.VISIBLE
        replace(patches, qt.gui.QCursor, "setPos", lambda real: Hook("setPos", self._move, real))

    def _move(self, real: Callable[..., None], *place: Any) -> None:
        self._recentred_s, self._recentre = real_time.game_s(), lambda: real(*place)
        if not self._is_lent:
            real(*place)

    def of(self, view: Any) -> Cursor:
        if not self._is_lent:
            shape = (self._qt.app.overrideCursor() or view.cursor()).shape()
            is_visible = shape != self._shapes.BlankCursor
            # It may be put back only when it moves, so a resting one stays grabbed.
            was_grabbed = self._seen == Cursor.GRABBED
            self._seen = classify_cursor(self._recentred_s, is_visible, was_grabbed, False)
        return self._seen

    def lend(self, lent: bool) -> None:
        if lent and not self._is_lent:
            self._qt.app.setOverrideCursor(self._qt.gui.QCursor(self._shapes.ArrowCursor))
        elif self._is_lent and not lent:
            self._qt.app.restoreOverrideCursor()
        self._is_lent = lent

    def restore_pointer(self) -> None:
        self._recentre()
