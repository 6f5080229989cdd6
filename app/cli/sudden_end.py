"""A last call before the process ends with no exit handlers: by a signal, os._exit or os.exec*."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

from framescope.core import extension, interrupts, real_threads
from framescope.core.live.profiler import Profiler
from framescope.core.notices import Boundary
from framescope.core.recorder.measurement import FrameDraft
from framescope.patching.patches import Patches

WATCH_PERIOD_NS = 1_000_000_000  # C code may give a signal back at any time, as SDL_Quit() does


@contextlib.contextmanager
def _let_go(lock: Any) -> Iterator[None]:
    """Release an RLock that a signal handler found us holding, since a saver's thread needs it."""
    state = lock._release_save() if lock._is_owned() else None  # as threading.Condition does
    try:
        yield
    finally:
        if state:
            lock._acquire_restore(state)


class SuddenEnd:
    """Calls `last_call`, and then lets the process end as it would have.

    The call may come on any thread. Its argument says whether that thread may use the window.
    """

    def __init__(self, profiler: Profiler, last_call: Callable[[bool], None]) -> None:
        self._profiler, self._last_call = profiler, last_call
        self._pid = os.getpid()
        self._due_ns = 0
        self._is_over = False
        self._calling = real_threads.RLock()
        self._frames_thread = 0
        patches = Patches()  # never undone: fs.detach() does not take --save back
        patches.hook(os, "_exit", self._exit)
        for name in ("execv", "execve"):  # the other os.exec* call these
            takes_descriptors = getattr(os, name) in os.supports_fd
            patches.hook(os, name, self._exec)
            if takes_descriptors:
                os.supports_fd.add(getattr(os, name))
        patches.rebind_imported_names()  # pickle finds them in the module that made them
        profiler.closer.add(self, "watching for signals", is_occasional=True)
        if sys.platform == "win32":  # now, so that the game's console handlers come before ours
            self._watch()
        else:  # until the next frame: Python warns of a fork beside the watcher's thread
            os.register_at_fork(before=self._unwatch)

    def watch_again(self) -> None:
        """Call when the game has given a signal back, perhaps to send it to itself."""
        if self._profiler.frame_number:
            self._watch()

    def finish(self) -> None:
        """Make the last call for an ordinary end, which a signal then cannot cut short."""
        self._call(is_final=True, may_use_window=False)
        self._unwatch()

    def before_exit(self) -> None:
        """Make the last call for native code that is about to end the process."""
        self._call(is_final=True)

    def cancel(self) -> None:
        self._is_over = True
        self._unwatch()

    def add_to(self, frame: FrameDraft) -> None:
        """Watch for signals again, now and then, at the end of a frame."""
        # Not before the first: SDL makes a quit event of SIGTERM only if it finds no handler.
        if frame.end_ns >= self._due_ns:
            self._due_ns = frame.end_ns + WATCH_PERIOD_NS
            self._frames_thread = real_threads.get_ident()
            self._watch()

    def _watch(self) -> None:
        if extension.native and os.getpid() == self._pid and not self._is_over:
            extension.native.watch_endings(self._on_signal)

    def _unwatch(self) -> None:
        self._due_ns = 0
        self._profiler.closer.measurements.wake(self)
        if extension.native and extension.native.unwatch_endings():
            self._end_by_signal()

    def _on_signal(self) -> None:
        interrupts.when_outside(self._end_by_signal)

    def _end_by_signal(self) -> None:
        try:
            self._call(is_final=True)
        finally:
            extension.native.end_as_asked()

    def _call(self, is_final: bool, may_use_window: bool = True) -> None:
        if os.getpid() != self._pid:
            return
        with Boundary("saving at the end"), _let_go(self._profiler.lock), self._calling:
            if not self._is_over:
                self._is_over = is_final
                self._last_call(may_use_window and real_threads.get_ident() == self._frames_thread)

    def _exit(self, real: Callable[..., None], *args: Any, **keywords: Any) -> None:
        self._call(is_final=False)
        real(*args, **keywords)

    def _exec(self, real: Callable[..., None], *args: Any, **keywords: Any) -> None:
        path = args[0] if args else keywords.get("path", "")
        # execvp() tries each folder of the PATH. Windows adds ".exe" by itself.
        if os.path.exists(path) or os.path.exists(f"{path}.exe"):
            self._call(is_final=False)
        real(*args, **keywords)
