"""A pane: one tab's worth of the overlay or the viewer. registry.py lists them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Generic, TypeVar

from framescope.core.stepwise import Steps
from framescope.dear_imgui.library import imgui
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.view.state import ViewState
from framescope.widgets import theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas, Pointer

_T = TypeVar("_T")


class Cached(Generic[_T]):
    """The last value made, and its key: panes are drawn at each move of the pointer."""

    _value: _T

    def __init__(self) -> None:
        self._key = object()

    def get(self, key: object, make: Callable[[], _T]) -> _T:
        """Return what `make` returns, without calling it if `key` is the same as last time."""
        if key != self._key:
            self._value, self._key = make(), key
        return self._value


class Pane(ABC):
    title: str
    hint: str  # the tooltip of its tab
    is_setting = False  # in the overlay it is behind the settings button
    stands_beside = False  # where there is room it has a place of its own, beside the others

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self.view, self._buttons = view, buttons

    @property
    def has_tab(self) -> bool:
        """Whether the pane has anything to show. If not, it is absent and is never drawn."""
        return True

    @property
    def why_absent(self) -> str:
        """Why it has no tab, for the help. Empty if nobody would miss it."""
        return ""

    @property
    def badge(self) -> int | None:
        """A count to show beside its title, or None if the pane never has one."""
        return None

    @property
    def is_urgent(self) -> bool:
        """Whether its tab should catch the eye."""
        return False

    def remark(self) -> tuple[str, int] | None:
        """Return words for the status line and their colour, even while the pane is closed."""
        return None

    def prepare(self) -> Steps[None]:
        """Do the costly work for the next draw(), in steps of about a millisecond."""
        yield from ()

    @abstractmethod
    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        """Draw the pane in `area`, and return a tooltip."""

    def split(self, canvas: Canvas, area: Area) -> tuple[Buttons, Area]:
        """Return a row for buttons at the top of `area`, and the rest of it."""
        bottom = area.top + imgui.get_frame_height()
        row = Buttons(canvas, area._replace(bottom=bottom), self._buttons)
        return row, area._replace(top=bottom + canvas.px(0.25))


def say_why_empty(canvas: Canvas, area: Area, words: str, colour: int = theme.DIM) -> None:
    at = (area.left + canvas.px(0.35), area.top + canvas.px(0.4))
    canvas.list.add_text(imgui.get_font(), canvas.em, at, colour, words, area.width - canvas.em)
