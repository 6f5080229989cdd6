"""The C extension, loaded once.

`native` is None where it is missing. Then `why_not` says why, and `remedy` what the user can do.
"""

import importlib
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["native", "remedy", "why_not"]

_COMPILERS = {
    "win32": 'Visual Studio Build Tools with "Desktop development with C++"',
    "darwin": "Apple's compiler (xcode-select --install)",
}
_LINUX_COMPILER = "gcc and Python's headers (Debian and Ubuntu: apt install gcc python3-dev)"


def _load() -> tuple[ModuleType | None, str, str]:
    if os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python":
        return None, "FRAMESCOPE_RECORDER=python is set", "unset FRAMESCOPE_RECORDER"
    if "free-threading" in sys.version:  # loading it would turn the GIL on, or crash without it
        why_not = "this is a free-threaded Python, and the C recorder relies on the GIL"
        return None, why_not, "use an ordinary Python"
    try:
        return importlib.import_module("framescope.core._native"), "", ""
    except ImportError as error:
        compiler = _COMPILERS.get(sys.platform, _LINUX_COMPILER)
        reinstall = "reinstall framescope with --force-reinstall --no-cache-dir"
        return None, str(error), f"install {compiler}, then {reinstall}"


_loaded, why_not, remedy = _load()
if TYPE_CHECKING:  # mypy has no type for "this module or None", so test `native` before each use
    from framescope.core import _native as native
else:
    native = _loaded
