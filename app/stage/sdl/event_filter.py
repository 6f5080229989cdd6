"""Input for a library that reads SDL's queue itself, one event at a time, and keeps its own state.

A host's subclass knows how to read and route one event, in whatever form the library has them.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from framescope.core import real_time
from framescope.renderers.sdl.library import Sdl
from framescope.stage.sdl.stranded_buttons import StrandedButtons
from framescope.stage.sdl.window import SdlWindow
from framescope.stage.stage import Stage
from framescope.stage.window import RECENTRING_S, Cursor, classify_cursor

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_E = TypeVar("_E")

MAX_HELD = 65535  # as many as SDL's own queue takes
_BUTTONS = {1: 0, 2: 2, 3: 1, 4: 3, 5: 4}  # SDL counts left, middle, right


class EventFilter(ABC, Generic[_E]):
    """Takes the overlay's events out of what the library reads, and lends the cursor."""

    is_quiet = False

    def __init__(self, stage: Stage, sdl: Sdl) -> None:
        self.stage, self.sdl = stage, sdl
        self.window: SdlWindow | None = None
        self.held: deque[_E] = deque(maxlen=MAX_HELD)  # the game's, which it has yet to read
        self.has_seen_quit = False  # in the latest pump_frozen()
        self._recentred_s = -RECENTRING_S
        self.lent: dict[str, bool] | None = None  # the game's settings, while we have the cursor
        self._stranded = StrandedButtons(sdl)
        self._has_started_text = False

    @abstractmethod
    def read(self) -> _E | None:
        """Return SDL's next event, if it has one."""

    @abstractmethod
    def route(self, router: "InputRouter", event: _E) -> bool:
        """Return whether the game must not see `event`."""

    @abstractmethod
    def is_quit(self, event: _E) -> bool: ...

    def next_for_game(self) -> _E | None:
        """Return the next event that is not the overlay's, if there is one."""
        while not self.held:
            if (event := self.read()) is None:
                return None
            self._sort(event)
        return self.held.popleft()

    def pump_frozen(self) -> None:
        """Read all events, and keep the game's for later."""
        self.has_seen_quit = False
        while (event := self.read()) is not None:
            self._sort(event)
            self.has_seen_quit |= self.is_quit(event)

    def _sort(self, event: _E) -> None:
        if not self.stage.ask(self.window, self._route, event):
            self.held.append(event)

    def _route(self, router: "InputRouter", event: _E) -> bool:
        is_ours = self.route(router, event)
        self.poll(router)  # before the game sees a click, at which it may ask for text itself
        return is_ours

    def button(
        self, router: "InputRouter", number: int, down: bool, post_click: Callable[[], object]
    ) -> bool:
        """Route SDL's button `number`. `post_click` gives the game a whole click of it."""
        button = _BUTTONS.get(number, number)
        if self._stranded.swallows(button, down, post_click):
            return True
        return router.mouse_button(button, down)

    def change_focus(self, router: "InputRouter", has_focus: bool) -> None:
        if has_focus:
            self._stranded.regain_focus()
            return
        if router.is_dragging:
            self._stranded.strand(_BUTTONS[number] for number in self.held_buttons())
        router.release_all()

    def hides_pointer(self, router: "InputRouter") -> bool:
        return router.hides_pointer

    def held_buttons(self) -> list[int]:
        """Return SDL's numbers for the buttons that are down."""
        bits = self.sdl.GetMouseState(None, None)
        return [number for number in _BUTTONS if bits >> (number - 1) & 1]

    def poll(self, router: "InputRouter") -> None:
        """Have SDL send text while the overlay is typed into, even if the game wants none."""
        if router.is_typing and not self.sdl.IsTextInputActive():
            self._has_started_text = True
            self.sdl.StartTextInput()
        elif self._has_started_text and not router.is_typing:
            self._has_started_text = False
            self.sdl.StopTextInput()

    def _settings(self) -> dict[str, bool]:
        return self.lent or {
            "visible": bool(self.sdl.ShowCursor(-1)),
            "grab": bool(self.window and self.sdl.GetWindowGrab(self.window.handle)),
        }

    def cursor(self) -> Cursor:
        return classify_cursor(self._recentred_s, relative=False, **self._settings())

    def note_warp(self) -> None:
        """Call when the game puts the pointer somewhere."""
        self._recentred_s = real_time.game_s()

    def lend_cursor(self, lent: bool) -> None:
        settings = self._settings()
        self.lent = settings if lent else None
        self.sdl.ShowCursor(settings["visible"] or lent)
        if self.window:
            self.sdl.SetWindowGrab(self.window.handle, settings["grab"] and not lent)

    def restore_pointer(self) -> None:
        """These libraries report no relative motion, so there is none to undo."""


class FilteredWindow(SdlWindow):
    """The window whose GL context is current, with its input from an EventFilter."""

    def __init__(self, events: EventFilter[Any]) -> None:
        super().__init__(events.sdl, events.sdl.GL_GetCurrentWindow(), events)
        self.events = events
        events.window = self

    def pump_frozen(self) -> bool:
        self.events.pump_frozen()
        return self.events.has_seen_quit
