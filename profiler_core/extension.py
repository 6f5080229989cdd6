"""The C extension, loaded once. `native` is None where it is missing, and `why_not` says why."""

import importlib
import os
from types import ModuleType


def _load() -> tuple[ModuleType | None, str]:
    if os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python":
        return None, "FRAMESCOPE_RECORDER=python is set"
    try:
        return importlib.import_module("framescope.core._native"), ""
    except ImportError as error:
        return None, str(error)


native, why_not = _load()
