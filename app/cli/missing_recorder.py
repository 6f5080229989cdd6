"""What to tell a user whose framescope runs without its C recorder."""

import os
import sys
import sysconfig

from framescope.core import extension

_COMPILERS = {
    "win32": 'Visual Studio Build Tools with "Desktop development with C++"',
    "darwin": "Apple's compiler with `xcode-select --install`",
}
_LINUX_COMPILER = "gcc and Python's headers (Debian and Ubuntu: apt install gcc python3-dev)"


def _is_by_choice() -> bool:
    return os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python"


def remedy() -> str:
    """Return the step that brings the C recorder on this system, to follow "To get it,"."""
    if _is_by_choice():
        return "unset FRAMESCOPE_RECORDER"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "use an ordinary Python, not a free-threaded one"
    compiler = _COMPILERS.get(sys.platform, _LINUX_COMPILER)
    return f"install {compiler}, then reinstall framescope with pip's --force-reinstall --no-cache-dir"


def warning() -> str:
    """Return the line that `run` says, or "" if the C recorder serves or the user turned it off."""
    if not extension.why_not or _is_by_choice():
        return ""
    return f"without the C recorder, your functions are not timed. To get it, {remedy()}."
