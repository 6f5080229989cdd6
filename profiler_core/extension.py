"""The C extension, loaded once. `native` is None where it is missing, and `why_not` says why."""

import importlib
import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["native", "why_not"]


def _load() -> tuple[ModuleType | None, str]:
    if os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python":
        return None, "FRAMESCOPE_RECORDER=python is set"
    if "free-threading" in sys.version:  # loading it would turn the GIL on, or crash without it
        return None, "this is a free-threaded Python, and the C recorder relies on the GIL"
    try:
        return importlib.import_module("framescope.core._native"), ""
    except ImportError as error:
        return None, str(error)


_loaded, why_not = _load()
if TYPE_CHECKING:  # mypy has no type for "this module or None", so test `native` before each use
    from framescope.core import _native as native
else:
    native = _loaded
