"""Picks the C recorder, or its Python twin where that was not built."""

import importlib
import os
from collections.abc import Callable
from typing import NamedTuple

from framescope.core import twin


class Backend(NamedTuple):
    """The C types have the twin's interface, so the twin's annotations serve for both."""

    name: str
    Recorder: type[twin.Recorder]
    Log: type[twin.Log]
    GlQueries: type[twin.GlQueries]
    covered_ns: Callable[[bytes, bytearray, int, int], int]
    why_not_c: str = ""


PYTHON = Backend("Python", twin.Recorder, twin.Log, twin.GlQueries, twin.covered_ns)


def load_c() -> Backend:
    native = importlib.import_module("framescope.core._native")
    return Backend("C", native.Recorder, native.Log, native.GlQueries, native.covered_ns)


def best() -> Backend:
    if os.environ.get("FRAMESCOPE_RECORDER", "").lower() == "python":
        return PYTHON._replace(why_not_c="FRAMESCOPE_RECORDER=python is set")
    try:
        return load_c()
    except ImportError as error:
        return PYTHON._replace(why_not_c=str(error))
