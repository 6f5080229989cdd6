"""The events that Kivy's window reads, less what the overlay took. Each is a tuple."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from framescope.stage.sdl.event_filter import EventFilter
from framescope.view.key_names import sdl_key_name

if TYPE_CHECKING:
    from framescope.view.input_router import InputRouter

Event: TypeAlias = tuple[Any, ...]


class KivyEvents(EventFilter[Event]):
    poll_sdl: Callable[[], Any]  # gives False at the queue's end, and None for an unknown event

    def read(self) -> Event | None:
        while (event := self.poll_sdl()) is None:
            pass
        return event or None

    def is_quit(self, event: Event) -> bool:
        return event == ("quit",)

    def route(self, router: "InputRouter", event: Event) -> bool:
        match event:
            case "mousemotion", x, y:
                return router.mouse_move((x, y))
            case ("mousebuttondown" | "mousebuttonup") as action, x, y, number:
                router.mouse_move((x, y))
                post_click = partial(self._post_click, x, y, number)
                return self.button(router, number, action == "mousebuttondown", post_click)
            case action, x, y, _ if action.startswith("mousewheel"):
                return router.mouse_wheel(-x, y)
            case ("keydown" | "keyup") as action, _, code, *_:
                return router.key(sdl_key_name(code), action == "keydown")
            case "textinput", text:
                return router.text(text)
            case "textedit", *_:
                return router.is_typing
            case ("windowleave",):
                router.mouse_move(None)
            case (("windowfocusgained" | "windowfocuslost") as action,):
                self.change_focus(router, action == "windowfocusgained")
        return False

    def _post_click(self, *where_and_which: int) -> None:
        self.held += [("mousebuttondown", *where_and_which), ("mousebuttonup", *where_and_which)]
