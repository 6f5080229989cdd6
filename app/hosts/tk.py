"""tkinter, and so turtle. It gives no frames, but --children has to know of its window."""

from collections.abc import Callable
from typing import Any

from framescope.stage.stage import Stage


def watch_for_window(stage: Stage, tkinter: Any, on_window: Callable[[], None]) -> None:
    def load(real: Callable[[Any], None], root: Any) -> None:
        real(root)
        on_window()

    if hasattr(tkinter, "Tk"):  # else it is the game's own tkinter.py
        stage.patches.hook(tkinter.Tk, "_loadtk", load)  # which a bare Tcl() never calls
