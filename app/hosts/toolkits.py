"""Toolkits whose windows give no frames. --children has to know of those windows all the same."""

from collections.abc import Callable
from typing import Any

from framescope.stage.stage import Stage

_QT = "QWidget", ("show", "showFullScreen", "showMaximized")
# For each module, a class and those of its methods that show a window.
_OPENERS = {
    "tkinter": ("Tk", ("_loadtk",)),  # and so turtle. A bare Tcl() never calls it
    "PyQt6.QtWidgets": _QT,
    "PySide6.QtWidgets": _QT,
}


def watch_for_window(stage: Stage, module: Any, on_window: Callable[[], None]) -> None:
    def watched(real: Callable[[Any], None]) -> Callable[[Any], None]:
        def show(window: Any) -> None:  # with *args, Qt would pass it a signal's arguments
            real(window)
            on_window()

        return show

    name, methods = _OPENERS.get(module.__name__, ("", ()))
    if kind := getattr(module, name, None):  # else it may be the game's own tkinter.py
        for method in methods:
            # As a proxy: PySide warns if it is asked for a docstring before its import has ended.
            stage.patches.replace(kind, method, watched, is_proxy=True)
