"""The events that pyxel reads from SDL, less what the overlay took."""

import ctypes
from functools import partial
from typing import TYPE_CHECKING

from framescope.stage.sdl import unread_events
from framescope.stage.sdl.event_filter import EventFilter
from framescope.stage.sdl.unread_events import RawEvent
from framescope.view.key_names import sdl_key_name

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

_LEAVE, _FOCUS_GAINED, _FOCUS_LOST = 11, 12, 13


class PyxelEvents(EventFilter[RawEvent]):
    def read(self) -> RawEvent | None:
        event = RawEvent()
        return event if self.sdl.PollEvent(ctypes.byref(event)) else None

    def is_quit(self, event: RawEvent) -> bool:
        return bool(event.type == unread_events.QUIT)

    def route(self, router: "InputRouter", event: RawEvent) -> bool:
        match event.type:
            case unread_events.MOUSE_MOTION:  # its position is where a button's is
                return router.mouse_move((event.button.x, event.button.y))
            case unread_events.BUTTON_DOWN | unread_events.BUTTON_UP:
                router.mouse_move((event.button.x, event.button.y))
                down = event.type == unread_events.BUTTON_DOWN
                return self.button(router, event.button.number, down, partial(self._click, event))
            case unread_events.WHEEL:
                return router.mouse_wheel(-event.wheel.x, event.wheel.y)
            case unread_events.KEY_DOWN | unread_events.KEY_UP:
                down = event.type == unread_events.KEY_DOWN
                return router.key(sdl_key_name(event.key.code), down)
            case unread_events.TEXT:
                return router.text(event.text.decode(errors="replace"))
            case unread_events.WINDOW_EVENT if event.window_event == _LEAVE:
                router.mouse_move(None)
            case unread_events.WINDOW_EVENT if event.window_event in (_FOCUS_GAINED, _FOCUS_LOST):
                self.change_focus(router, event.window_event == _FOCUS_GAINED)
        return False

    def _click(self, release: RawEvent) -> None:
        press = RawEvent.from_buffer_copy(release)
        press.type = unread_events.BUTTON_DOWN
        self.held += [press, release]
