"""Runs our code around a view's own painting. Qt has no signal for that.

The hook is an attribute of the object, which both bindings prefer to its class's method. PyQt never
looks again for a method that it once found missing, so we stand in for one that the game has.
"""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import BuiltinFunctionType
from typing import Any

from framescope.core import interrupts

_LAST_FIRST = ("paintOverGL", "paintEvent", "paintGL")  # the second calls the third


class PaintHook:
    def __init__(self, view: Any, around: Callable[[], AbstractContextManager[object]]) -> None:
        self.name = ""  # of the method that it stands in for, if any
        self._view, self._around = weakref.ref(view), around
        self._assigned: Callable[..., Any] | None = None  # by the game, to the object itself
        self._hook: Callable[..., Any] | None = None

    def put_in_place(self) -> None:
        """Before each paint, since a game may assign its method at any time."""
        view = self._view()
        if self._hook and vars(view).get(self.name) is self._hook:
            return
        for name in _LAST_FIRST:
            if not isinstance(getattr(view, name, len), BuiltinFunctionType):
                self.name, self._assigned = name, vars(view).get(name)
                self._hook = self._make()
                setattr(view, name, self._hook)
                return

    def _make(self) -> Callable[..., Any]:
        name, assigned, view, around = self.name, self._assigned, self._view, self._around

        @interrupts.cannot_raise
        def paint(*args: Any, **keywords: Any) -> Any:
            with around():
                try:
                    if assigned:
                        return assigned(*args, **keywords)
                    return getattr(type(view()), name)(view(), *args, **keywords)
                except BaseException as error:
                    if error.__traceback__:  # Qt prints it, and we are no part of it
                        error.__traceback__ = error.__traceback__.tb_next
                    raise

        return paint

    def remove(self) -> None:
        view = self._view()
        if view is not None and self._hook and vars(view).get(self.name) is self._hook:
            if self._assigned:
                setattr(view, self.name, self._assigned)
            else:
                delattr(view, self.name)
