"""pygame's events, less what the overlay took."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from framescope.hosts.sdl.open_windows import SdlWindows
from framescope.hosts.sdl.pygame_cursor import PygameCursor
from framescope.hosts.sdl.pygame_polling import POLLED_BUTTONS, PygamePolling
from framescope.stage.polled_input import PolledInput
from framescope.stage.routine import Habit
from framescope.stage.sdl.stranded_buttons import StrandedButtons
from framescope.stage.sdl.unread_events import (
    BUTTON_DOWN,
    BUTTON_UP,
    KEY_DOWN,
    KEY_UP,
    SIFTED_TYPES,
    TEXT,
    WHEEL,
    RawEvent,
    UnreadEvents,
)
from framescope.stage.sdl.window import SdlWindow
from framescope.stage.stage import Stage
from framescope.stage.window import Cursor
from framescope.view.key_names import SDL_UNUSUAL, key_table

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

# Events number the buttons left, middle, right, and 4 and 5 are the wheel.
_BUTTONS = {1: 0, 3: 1, 2: 2, 6: 3, 7: 4}


class PygameInput:
    def __init__(self, stage: Stage, pygame: Any, windows: SdlWindows) -> None:
        self._stage, self._pygame = stage, pygame
        self._windows = windows
        self._keys = key_table(pygame, "K_", SDL_UNUSUAL)
        self._reads_all = False  # the game has read its whole queue, in this frame or the last
        self._unread = UnreadEvents(windows.sdl)
        self._polled = PolledInput()
        self._input_types = (KEY_DOWN, KEY_UP, BUTTON_DOWN, BUTTON_UP, pygame.MOUSEMOTION)
        self._resized = pygame.WINDOWSIZECHANGED
        self._cursor = PygameCursor(stage.patches, pygame)
        self._stranded = StrandedButtons(windows.sdl)
        event, mouse, key, hook = pygame.event, pygame.mouse, pygame.key, stage.patches.hook
        self._real_mouse, self._real_keys = dict(vars(mouse)), key.get_pressed
        self._real_pump, self._is_blocked = event.pump, event.get_blocked
        self._real_peek = event.peek

        habits = Habit.READS_EVENTS | Habit.READS_ALL_EVENTS
        stage.quick_hooks.look(event, "get", self._get, self._got, habits)
        for name in ("set_allowed", "set_blocked"):
            hook(event, name, self._change_filter)
        hook(event, "peek", self._peek)
        hook(event, "clear", self._read_some)
        hook(event, "poll", self._poll)
        hook(event, "pump", self._pump)
        hook(event, "wait", self._wait)
        polling = PygamePolling(self._router, self._keys, self._cursor, self._stranded)
        polling.install(stage, mouse, key)

    def _note_reading_all(self) -> None:
        self._reads_all = True
        self._stage.routine.habits |= Habit.READS_ALL_EVENTS

    def _change_filter(self, real: Callable[..., None], *args: Any, **keywords: Any) -> None:
        self._stage.routine.close()
        real(*args, **keywords)

    def _ask(self, question: Callable[..., Any], *args: Any) -> Any:
        return self._stage.ask(self._windows.main, question, *args)

    def _route(self, router: "InputRouter", event: Any) -> bool:
        pygame, kind, fields = self._pygame, event.type, event.dict
        if "window" not in fields:
            return False  # posted by the game
        if kind in (pygame.KEYDOWN, pygame.KEYUP):
            name = self._keys.get(event.key) or f"key {event.key}"
            return self._polled.key(router, name, kind == pygame.KEYDOWN)
        if kind == pygame.TEXTINPUT:
            return router.text(event.text)
        if kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button in (4, 5):
            return router.hides_pointer  # made up by pygame, with no window and no scaling
        main = self._windows.main
        if not main or not self._is_in(main, event.window):
            if kind == pygame.MOUSEMOTION:
                router.mouse_move(None)
            return False
        if kind == pygame.MOUSEWHEEL:
            return router.mouse_wheel(
                -fields.get("precise_x", event.x), fields.get("precise_y", event.y)
            )
        if kind == pygame.WINDOWLEAVE:
            router.mouse_move(None)
        if kind == pygame.WINDOWFOCUSLOST:
            if router.is_dragging:
                self._stranded.strand(self._held_buttons())
            router.release_all()
        if kind == pygame.WINDOWFOCUSGAINED:
            self._stranded.regain_focus()
        if kind not in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            return False
        is_ours = router.mouse_move(main.event_position(*event.pos))
        if not is_ours:
            self._cursor.game_pointer = _as_polled(event.pos, main.logical_size())
        if kind == pygame.MOUSEMOTION:
            return is_ours
        button, down = _BUTTONS.get(event.button, event.button), kind == pygame.MOUSEBUTTONDOWN
        if self._stranded.swallows(button, down, partial(self._post_click, event)):
            return True
        return self._polled.button(router, button, down)

    def _post_click(self, release: Any) -> None:
        pygame = self._pygame
        for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            pygame.event.post(pygame.event.Event(kind, release.dict))

    def _is_in(self, main: SdlWindow, window: Any) -> bool:
        """Return whether an event's `window`, which is None for the display, is `main`."""
        if window is None:
            return not main.sdl.GetWindowData(main.handle, b"pg_window")
        return bool(window.id == main.number)

    def _takes(self, event: Any) -> bool:
        """Route an event that the game is reading in turn. Return whether the overlay took it."""
        if event.type == self._resized:
            self._stage.routine.close()
        if "window" in event.dict and self._unread.was_shown(event.type):
            return False
        return bool(self._ask(self._route, event))

    def _route_unread(self, router: "InputRouter", raw: RawEvent) -> bool:
        fields: dict[str, Any] = {"window": SimpleNamespace(id=raw.window)}
        if raw.type in (KEY_DOWN, KEY_UP):
            fields["key"] = raw.key.code
        elif raw.type == TEXT:
            fields["text"] = raw.text.decode(errors="replace")
        elif raw.type == WHEEL:
            fields |= {"x": raw.wheel.x, "y": raw.wheel.y}
        elif raw.type in (BUTTON_DOWN, BUTTON_UP):
            fields |= {"button": raw.button.number, "pos": (raw.button.x, raw.button.y)}
        return self._route(router, self._pygame.event.Event(raw.type, fields))

    def _sift(self, router: "InputRouter") -> None:
        """Take the overlay's input out of the queue, which the game will not read whole."""
        self._follow_pointer(router)
        self._unread.sift(partial(self._route_unread, router))

    def _pump(self, real: Callable[[], None]) -> None:
        real()
        since_ns = self._stage.now_ns()
        if not self._reads_all:
            self._ask(self._sift)
        self._windows.events_read(False, since_ns)

    def _peek(self, real: Callable[..., Any], eventtype: Any = None, pump: bool = True) -> Any:
        if self._reads_all:
            return real(eventtype, pump)
        return self._read_some(real, eventtype, pump)

    def _read_some(
        self,
        real: Callable[..., Any],
        eventtype: Any = None,
        pump: bool = True,
        *args: Any,
        **keywords: Any,
    ) -> Any:
        if pump:
            self._real_pump()
        routine = self._stage.routine
        if routine.is_open and routine.is_quiet and self._real_peek(self._resized, False):
            routine.close()  # the event may leave the queue here, and never reach _takes()
        self._ask(self._sift)
        result = real(eventtype, False, *args, **keywords)
        self._unread.recount()
        if pump:
            self._windows.events_read()
        return result

    def _get(
        self,
        real: Callable[..., Any],
        eventtype: Any = None,
        pump: bool = True,
        exclude: Any = None,
    ) -> Any:
        if eventtype is not None or exclude is not None:
            events = self._read_some(real, eventtype, pump, exclude)
            return [e for e in events if e.type in SIFTED_TYPES or not self._ask(self._route, e)]
        return self._got(real(None, pump), self._stage.now_ns())

    def _got(self, events: list[Any], since_ns: int) -> list[Any]:
        self._note_reading_all()
        if events:
            events = [event for event in events if not self._takes(event)]
        self._windows.events_read(False, since_ns)
        return events

    def _poll(self, real: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
        self._note_reading_all()
        while self._takes(event := real(*args, **keywords)):
            pass
        if event.type == self._pygame.NOEVENT:
            self._windows.events_read()
        return event

    def _wait(self, real: Callable[..., Any], timeout: int = 0) -> Any:
        self._note_reading_all()
        return self._windows.wait_for_event(
            timeout or None, lambda left_ms: real(left_ms or 0), self._takes
        )

    @property
    def is_quiet(self) -> bool:
        """Whether all input, and any change of size, comes to us as events."""
        return self._reads_all and not self._is_blocked((*self._input_types, self._resized))

    def poll(self, router: "InputRouter") -> None:
        """Before each draw: bring in the input that the game has not read, or has blocked."""
        is_blocked, routine = self._is_blocked, self._stage.routine
        self._reads_all = bool(routine.habits & Habit.READS_ALL_EVENTS)
        routine.habits &= ~Habit.READS_ALL_EVENTS
        if not self._reads_all:
            self._stage.gates.close()
            self._catch_up(router)
        elif is_blocked(self._input_types):
            self._stage.gates.close()
            self._follow_pointer(router)
            if is_blocked((KEY_DOWN, KEY_UP)):
                self._poll_keys(router)
            if is_blocked((BUTTON_DOWN, BUTTON_UP)):
                self._poll_buttons(router)

    def pump_frozen(self) -> None:
        self._windows.sdl.PumpEvents()  # pygame's own would also forget what was just pressed
        self._ask(self._catch_up)

    def _catch_up(self, router: "InputRouter") -> None:
        self._sift(router)
        # A full queue takes no more events, but the state still changes.
        self._follow_pointer(router)
        self._poll_keys(router)
        self._poll_buttons(router)

    def _follow_pointer(self, router: "InputRouter") -> None:
        main = self._windows.main
        if not router.mouse_move(main.pointer() if main else None):
            self._cursor.game_pointer = self._real_mouse["get_pos"]()

    def _poll_keys(self, router: "InputRouter") -> None:
        pressed = self._real_keys()
        held = {name for code, name in self._keys.items() if pressed[code]}
        self._polled.feed_keys(router, held)

    def _poll_buttons(self, router: "InputRouter") -> None:
        self._polled.feed_buttons(router, self._held_buttons())

    def _held_buttons(self) -> set[int]:
        buttons = zip(POLLED_BUTTONS, self._real_mouse["get_pressed"](), strict=False)
        return {button for button, down in buttons if down}

    def _router(self) -> "InputRouter | None":
        """Return the router, up to date with what a polling function is about to report."""
        if not self._reads_all:
            self._ask(self._catch_up)
        router: InputRouter | None = self._ask(lambda router: router)
        if not self._stranded.buttons:
            self._stage.gates.open_for(router)
        return router

    def cursor(self) -> Cursor:
        return self._cursor.wanted()

    def lend_cursor(self, lent: bool) -> None:
        self._cursor.lend(lent)

    def restore_pointer(self) -> None:
        self._real_mouse["get_rel"]()


def _as_polled(position: tuple[int, int], logical_size: tuple[int, int]) -> tuple[int, int]:
    """Unlike an event, get_pos() stays out of the letterbox."""
    (x, y), (width, height) = position, logical_size
    return (min(max(x, 0), width - 1), min(max(y, 0), height - 1)) if width else position
