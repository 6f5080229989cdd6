"""Picks the C recorder, or its Python twin where that was not built."""

import importlib
import os
from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from framescope.core.recorder.fallback import recorder


class Backend(NamedTuple):
    """The C types have the twin's interface, so the twin's annotations serve for both."""

    name: str
    Recorder: type[recorder.Recorder]
    Log: type[recorder.Log]
    GlQueries: type[recorder.GlQueries]
    Stamps: type[recorder.Stamps]
    kind_times_ns: Callable[[bytes, bytearray, int, int], tuple[int, ...]]
    longest_ns: Callable[[bytes, bytearray], int]
    native: ModuleType | None = None  # for what has no twin, since Python would be too slow at it
    why_not_c: str = ""


def _of(name: str, module: ModuleType) -> Backend:
    return Backend(name, *(getattr(module, part) for part in Backend._fields[1:-2]))


PYTHON = _of("Python", recorder)


def load_c() -> Backend:
    native = importlib.import_module("framescope.core._native")
    return _of("C", native)._replace(native=native)


def best() -> Backend:
    if os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python":
        return PYTHON._replace(why_not_c="FRAMESCOPE_RECORDER=python is set")
    try:
        return load_c()
    except ImportError as error:
        return PYTHON._replace(why_not_c=str(error))
