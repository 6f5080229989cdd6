"""What the panes under the timeline share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas, Pointer
from framescope.widgets.table import Buttons

_T = TypeVar("_T")


class Cached(Generic[_T]):
    """Panes are drawn again at each move of the pointer, and their figures are costly."""

    def __init__(self) -> None:
        self._kept: tuple[object, _T] | None = None

    def get(self, key: object, make: Callable[[], _T]) -> _T:
        if self._kept is None or self._kept[0] != key:
            self._kept = key, make()
        return self._kept[1]


class Pane(ABC):
    title: str
    hint: str

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self.view, self._buttons = view, buttons

    @property
    def badge(self) -> int:
        """A count to show beside its title."""
        return 0

    @abstractmethod
    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        """Returns a tooltip."""

    def split(self, canvas: Canvas, area: Area) -> tuple[Buttons, Area]:
        """A row for controls, and the rest."""
        bottom = area.top + imgui.get_frame_height()
        row = Buttons(canvas, area._replace(bottom=bottom), self._buttons)
        return row, area._replace(top=bottom + canvas.px(0.25))


def say_why_empty(canvas: Canvas, area: Area, words: str, colour: int = theme.DIM) -> None:
    at = (area.left + canvas.px(0.35), area.top + canvas.px(0.4))
    canvas.list.add_text(imgui.get_font(), canvas.em, at, colour, words, area.width - canvas.em)


def hint_of(row: Buttons) -> Details | None:
    return Details(row.hint) if row.hint else None
