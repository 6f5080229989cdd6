"""Decides, as each event arrives, whether it is the overlay's or the game's.

ImGui's own want-capture flags are a frame late, which would leak the first click.
"""

from collections import deque
from collections.abc import Callable
from typing import Any

from framescope.core import real_time
from framescope.layout.area import Area
from framescope.options import MODIFIERS
from framescope.view import actions
from framescope.view.state import ViewState

STEP_KEYS = {"left": -1, "right": 1}
REPEAT_DELAY_S, REPEAT_PERIOD_S = 0.35, 0.05
MAX_QUEUED = 256


class InputRouter:
    """Each event method returns True if the game must not see the event."""

    def __init__(self, view: ViewState) -> None:
        self._view = view
        self._mode_key = view.options.mode_key.lower()
        self._pause_key = view.options.pause_key.lower()
        self.areas: list[Area] = []  # what is on screen, in the pointer's coordinates
        self.cursor_is_grabbed = False  # the game steers with it, so it points at nothing
        self.cursor_is_borrowed = False  # freed for a pause: the game must not steer
        self.cursor_is_hidden = False
        self.is_typing = False
        self.changed = False
        self.before_change: Callable[[], None] = lambda: None  # a key is about to act on the view
        self.events: deque[tuple[Any, ...]] = deque(maxlen=MAX_QUEUED)  # for ImGui
        self.pointer: tuple[float, float] | None = None
        self._buttons: dict[int, bool] = {}  # held, and whether we got the press
        self._keys: dict[str, bool] = {}
        self.modifiers: dict[str, bool] = {}
        self._text_is_ours = False
        self._imgui_has_pointer = False
        self._repeat_at_s = 0.0

    @property
    def has_pointer(self) -> bool:
        """Whether the pointer is ours. A drag stays with whoever got its press."""
        if self._buttons:
            return self.is_dragging
        if self.cursor_is_grabbed or self.pointer is None or self._view.mode == "hidden":
            return False
        return any(area.contains(*self.pointer) for area in self.areas)

    @property
    def is_dragging(self) -> bool:
        return any(self._buttons.values())

    @property
    def hides_pointer(self) -> bool:
        return self.has_pointer or self.cursor_is_borrowed

    def hides_button(self, button: int) -> bool:
        """Return whether a game that polls must see `button` as released."""
        return self._buttons.get(button, self.hides_pointer)

    def hidden_keys(self) -> list[str]:
        return [name for name, is_ours in self._keys.items() if is_ours]

    @property
    def has_queued_press(self) -> bool:
        """Whether ImGui has yet to see a button or a turn of the wheel."""
        return any(kind in ("button", "wheel") for kind, *_ in self.events)

    def _queue(self, kind: str, *values: Any) -> None:
        if kind == "move" and self.events:
            last_kind, *_ = self.events[-1]
            if last_kind == "move":
                self.events.pop()
        self.events.append((kind, *values))

    def sync_pointer(self) -> None:
        """Tell ImGui if the pointer came or went, as it does when we move under a resting one."""
        if self.has_pointer != self._imgui_has_pointer:
            self._imgui_has_pointer = self.has_pointer
            self._queue("move", self.pointer if self._imgui_has_pointer else None)
            for name, down in self.modifiers.items():
                self._queue("key", name, down)

    def mouse_move(self, position: tuple[float, float] | None) -> bool:
        if position != self.pointer and (position or not self._buttons):
            self.pointer = position
            self.sync_pointer()
            if self._imgui_has_pointer:
                self._queue("move", position)
        return self.hides_pointer

    def mouse_button(self, button: int, down: bool) -> bool:
        if down:
            self.sync_pointer()
            is_ours = self._buttons[button] = self.hides_pointer
            if not is_ours and (self.is_typing or self._view.popup):
                self.is_typing, self._view.popup = False, ""
                self._queue("blur")
        else:
            # pyglet 1.5 follows a turn of the wheel with a release.
            is_ours = self._buttons.pop(button, button > 4 and self.hides_pointer)
        if is_ours and 0 <= button < 3:
            self._queue("button", button, down)
        self.sync_pointer()
        return is_ours

    def mouse_wheel(self, right: float, up: float) -> bool:
        self.sync_pointer()
        if self.has_pointer:
            self._queue("wheel", right, up)
        return self.hides_pointer

    def key(self, name: str, down: bool) -> bool:
        if name in MODIFIERS:  # shared: a game must not miss the release of its run key
            self.modifiers[name] = down
            if self._imgui_has_pointer or self.is_typing:
                self._queue("key", name, down)
            return False
        if not down:
            is_ours = self._keys.pop(name, False)
            if is_ours:
                self._queue("key", name, False)
            return is_ours
        if name not in self._keys:  # not the system's auto-repeat
            self._keys[name] = self._press(name)
        self._text_is_ours = self._keys[name]
        return self._keys[name]

    def _press(self, name: str) -> bool:
        view = self._view
        types_a_character = len(name) == 1 or name == "grave"
        works_anywhere = name in (self._mode_key, self._pause_key, *actions.freezing_by_key(view))
        if self.is_typing and (types_a_character or not works_anywhere):
            self._queue("key", name, True)
            return True
        if self.has_pointer or name in (self._mode_key, self._pause_key):
            self.before_change()
        if view.is_file and name in (self._mode_key, self._pause_key, "space"):
            return True
        if name == self._mode_key and not view.is_over_game:
            return True
        if name == self._mode_key:
            view.cycle_mode()
            self.is_typing = False
            self._queue("blur")
        elif name == self._pause_key or (name == "space" and self.has_pointer):
            view.toggle_pause()
        elif action := actions.by_key(view).get(name):
            action()
        elif not self.has_pointer or view.mode != "full":
            return False
        elif name in STEP_KEYS and view.paused:
            view.step(STEP_KEYS[name])
            self._repeat_at_s = real_time.perf_counter() + REPEAT_DELAY_S
        elif name == "home" and view.paused:
            view.fit_all()
        elif name == "escape" and view.popup:
            view.popup = ""
        else:
            return False
        self.changed = True
        return True

    def repeat_keys(self) -> None:
        """Repeat a held arrow key, since some libraries send no repeats."""
        for name, frames in STEP_KEYS.items():
            if self._keys.get(name) and self._view.paused and not self.is_typing:
                now_s = real_time.perf_counter()
                if now_s >= self._repeat_at_s:
                    self._repeat_at_s = now_s + REPEAT_PERIOD_S
                    self._view.step(frames)
                    self.changed = True

    def text(self, characters: str) -> bool:
        if self.is_typing and characters.isprintable():
            self._queue("text", characters)
        # The Space that paused must not reach the game's chat box.
        return self.is_typing or (self._text_is_ours and any(self._keys.values()))

    def release_all(self) -> None:
        """Let go of all buttons and keys: the window lost focus, and no releases will come."""
        for button in list(self._buttons):
            self.mouse_button(button, False)
        for name in [*self._keys, *self.modifiers]:
            self.key(name, False)
