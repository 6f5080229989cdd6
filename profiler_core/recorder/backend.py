"""Picks the C recorder, or the Python fallback where that was not built."""

from collections.abc import Callable
from types import ModuleType
from typing import NamedTuple

from framescope.core import extension
from framescope.core.model import span_times
from framescope.core.model.frames import Frame
from framescope.core.recorder import protocols
from framescope.core.recorder.fallback import log, recorder, stamps


class Backend(NamedTuple):
    """The types and functions that exist both in C and in Python."""

    name: str
    Recorder: Callable[..., protocols.Recorder]
    Log: Callable[..., protocols.Log]
    GlQueries: Callable[[int], protocols.GlQueries]
    Stamps: Callable[..., protocols.Stamps]
    kind_times_ns: Callable[[bytes, bytearray, int, int], tuple[int, ...]]
    longest_ns: Callable[[bytes, bytearray], int]
    frame_summary: Callable[[Frame], bytes]
    frame_size: Callable[[Frame], int]
    native: ModuleType | None = None  # for what has no fallback


PYTHON = Backend(
    "Python",
    recorder.Recorder,
    log.Log,
    stamps.GlQueries,
    stamps.Stamps,
    span_times.kind_times_ns,
    span_times.longest_ns,
    Frame.summary,
    lambda frame: frame.size_bytes,
)


def load_c() -> Backend:
    """Return the C recorder. Raises ImportError, with the reason, where it cannot be had."""
    native = extension.native
    if native is None:
        raise ImportError(extension.why_not)
    return Backend(
        "C",
        native.Recorder,
        native.Log,
        native.GlQueries,
        native.Stamps,
        native.kind_times_ns,
        native.longest_ns,
        native.frame_summary,
        native.frame_size,
        native,
    )


def best() -> Backend:
    """Return the C recorder, or else the fallback."""
    return load_c() if extension.native else PYTHON
