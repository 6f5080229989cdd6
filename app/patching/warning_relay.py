"""Points a hooked function's warnings at the line that called it, and not at our hook.

Python blames a warning on a frame, and filters it by that frame's module. So those that fall on a
hook pass the filters, and are then issued again from the frame that they would have fallen on.
"""

import itertools
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import Any

from framescope.patching.patches import Patches

_HOOKS = r"framescope\.patching\."
_OURS = r"framescope\.(?!demo\b)"


def relay_warnings(patches: Patches) -> None:
    """Relay warnings until `patches` is undone."""
    warnings.filterwarnings("always", module=_HOOKS)
    patches.cleanups.append(partial(_remove_filter, warnings.filters[0]))
    patches.replace(warnings, "_showwarnmsg", lambda show: partial(_relay, show))


def _remove_filter(ours: object) -> None:
    filters: Any = warnings.filters
    filters[:] = [each for each in filters if each != ours]


def _relay(show: Callable[[Any], None], warning: warnings.WarningMessage) -> None:
    caller = _true_caller(warning.filename, sys._getframe(1))
    if not caller:
        show(warning)
        return
    names = caller.f_globals
    warnings.warn_explicit(
        warning.message,
        warning.category,
        caller.f_code.co_filename,
        caller.f_lineno,
        names.get("__name__", "<string>"),
        names.setdefault("__warningregistry__", {}),
        source=warning.source,
    )


def _true_caller(blamed_file: str, innermost: FrameType) -> FrameType | None:
    """Return the frame to blame in place of a hook's, or None if no hook was blamed."""
    levels = 0  # how many of our frames the warning's stacklevel has counted
    frames = (frame for frame, _ in traceback.walk_stack(innermost))
    for frame in frames:
        # Our frames count from a hook's call of the real function on. Other calls are our own.
        is_counted = _is_in(_OURS if levels else _HOOKS, frame)
        levels = levels + 1 if is_counted else 0
        if levels and frame.f_code.co_filename == blamed_file:
            # Or the same warning, from another of the game's lines, would pass for a repeat.
            frame.f_globals.pop("__warningregistry__", None)
            callers = (each for each in frames if not (_is_in(_OURS, each) or _is_importlib(each)))
            return next(itertools.islice(callers, levels - 1, None), None)
    return None


def _is_in(modules: str, frame: FrameType) -> bool:
    return bool(re.match(modules, str(frame.f_globals.get("__name__"))))


def _is_importlib(frame: FrameType) -> bool:
    """Python skips these frames too."""
    return "importlib" in frame.f_code.co_filename and "_bootstrap" in frame.f_code.co_filename
