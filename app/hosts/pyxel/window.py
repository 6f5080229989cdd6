"""pyxel's window, as the stage sees it."""

import contextlib
import ctypes
import sys
from collections.abc import Iterator
from ctypes import c_int, c_void_p

from framescope.core import real_threads
from framescope.stage.sdl.event_filter import FilteredWindow

_signal = sys.modules["_signal"]
_get_native_handler = ctypes.PYFUNCTYPE(c_void_p, c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_native_handler = ctypes.PYFUNCTYPE(c_void_p, c_int, c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)


class PyxelWindow(FilteredWindow):
    why_no_gpu = "pyxel draws on the CPU"
    owns_context = True
    may_go_idle = False
    _was_interrupted = False

    @contextlib.contextmanager
    def events_held(self) -> Iterator[None]:
        """pyxel's own handler for Ctrl+C only sets a flag, which a frozen game would not read."""
        number, self._was_interrupted = _signal.SIGINT, False
        python_handler, native_handler = _signal.getsignal(number), _get_native_handler(number)
        if python_handler is None or not real_threads.is_main():
            yield
            return
        _signal.signal(number, self._note_interrupt)
        try:
            yield
        finally:
            _signal.signal(number, python_handler)
            _set_native_handler(number, native_handler)
            if self._was_interrupted:
                _signal.raise_signal(number)

    def _note_interrupt(self, number: int, frame: object) -> None:
        self._was_interrupted = True

    def pump_frozen(self) -> bool:
        return super().pump_frozen() or self._was_interrupted
