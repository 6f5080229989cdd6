"""An ImGui context of our own, which a game that uses ImGui never notices."""

from collections.abc import Iterable
from typing import Any

from framescope.dear_imgui import fonts
from framescope.dear_imgui.library import imgui

_KEYS = {
    "left": imgui.Key.left_arrow,
    "right": imgui.Key.right_arrow,
    "shift": imgui.Key.mod_shift,
    "ctrl": imgui.Key.mod_ctrl,
    "alt": imgui.Key.mod_alt,
    "super": imgui.Key.mod_super,
    **{name: getattr(imgui.Key, name) for name in ("home", "end", "backspace", "delete")},
    **{name: getattr(imgui.Key, name) for name in ("enter", "escape", *"acvxyz")},
}


class ImGuiContext:
    """Current only inside `with`."""

    def __init__(self) -> None:
        self._outer: Any = imgui.get_current_context()
        self._context = imgui.create_context()
        self._has_fallback_fonts = False
        imgui.set_current_context(self._context)
        try:
            io = imgui.get_io()
            io.set_ini_filename("")  # no files in the game's folder
            io.set_log_filename("")
            io.config_input_text_cursor_blink = False  # we do not redraw every frame
            fonts.add_ours()
        finally:
            self.__exit__()

    def __enter__(self) -> None:
        self._outer = imgui.get_current_context()
        imgui.set_current_context(self._context)

    def __exit__(self, *exception: object) -> None:
        if self._outer is not None:
            imgui.set_current_context(self._outer)
            return
        # Left current, ours would be adopted by the game's create_context(). The binding takes
        # no null pointer, but destroying the current context sets one, in 2 µs.
        scratch = imgui.create_context()
        imgui.set_current_context(scratch)
        imgui.destroy_context(scratch)

    def destroy(self) -> None:
        """Outside `with`, and after its renderer was closed."""
        imgui.destroy_context(self._context)

    def load_fallback_fonts(self) -> None:
        if not self._has_fallback_fonts:
            self._has_fallback_fonts = True
            fonts.add_fallbacks()

    def feed(self, events: Iterable[tuple[Any, ...]], scale_x: float, scale_y: float) -> None:
        """Give ImGui an InputRouter's events. The scales turn its coordinates into pixels."""
        io = imgui.get_io()
        for event in events:
            match event:
                case "move", position if position:
                    x, y = position
                    io.add_mouse_pos_event(x * scale_x, y * scale_y)
                case "move", _:
                    io.add_mouse_pos_event(-imgui.FLT_MAX, -imgui.FLT_MAX)
                case "button", button, is_down:
                    io.add_mouse_button_event(button, is_down)
                case "wheel", right, up:
                    io.add_mouse_wheel_event(right, up)
                case "key", name, is_down if name in _KEYS:
                    io.add_key_event(_KEYS[name], is_down)
                case "text", typed:
                    io.add_input_characters_utf8(typed)
                case "blur", *_:
                    imgui.internal.clear_active_id()
