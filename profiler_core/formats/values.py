"""Parts of a capture as JSON values, for both full formats. What comes back in is checked."""

import struct
from typing import Any

from framescope.core.formats.limits import MAX_TIME_NS
from framescope.core.model.capture import DEFAULT_BUDGET_NS, Capture
from framescope.core.model.frames import Track, TrackKind
from framescope.core.model.records import DETACHED, MAX_DEPTH, MAX_TAGS, OpenSpan, Tags
from framescope.core.model.sites import Kind, Site, shorten

# What a malformed value leads to, in code that expects a well-formed one.
MALFORMED = (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, struct.error)
MAX_ROW = 2 * MAX_DEPTH


def integer(value: Any) -> Any:
    """Return 3 for 3.0, as some tools write it, and anything else as it is."""
    return int(value) if type(value) is float and value.is_integer() else value


def whole(value: Any, least: int = -MAX_TIME_NS, most: int = MAX_TIME_NS) -> int:
    """Return `value` if it is a whole number in the range, or else raise ValueError."""
    if type(value) is float:
        value = integer(value)
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{str(value)[:40]} is out of range")
    return value


def int64(value: Any) -> int:
    """Return `value` if it is a whole number that 64 bits hold, or else raise ValueError."""
    return whole(value, -(1 << 63), (1 << 63) - 1)


def site_from(name: Any, kind: Any, file: Any, line: Any) -> Site:
    return Site(shorten(str(name)), Kind(kind), str(file), whole(line, 0, 1 << 31))


def track_from(number: Any, name: Any, kind: Any, warning: Any, note: Any) -> Track:
    """Return a track. A kind that only a later release knows is shown as a thread."""
    known = TrackKind(kind) if kind in list(TrackKind) else TrackKind.THREAD
    return Track(whole(number, 0), shorten(str(name)), known, str(warning), str(note))


def tags_from(values: dict[str, Any]) -> Tags:
    """Return tags of a bounded number and length. Anything nested becomes text."""
    return {
        shorten(key): shorten(str(value)) if isinstance(value, str | list | dict) else value
        for key, value in list(values.items())[: 8 * MAX_TAGS]
    }


def open_span_from(start_ns: Any, site: int, depth: Any, tags: Any) -> OpenSpan:
    own = None if tags is None else tags_from(tags)
    return OpenSpan(whole(start_ns), site, whole(depth, DETACHED, MAX_DEPTH), own, 0, False)


def head_of(capture: Capture) -> dict[str, Any]:
    """Return what a file says of `capture` ahead of its frames."""
    return {
        "budget_ns": capture.budget_ns,
        "refresh_ns": capture.refresh_ns,
        "has_frames": capture.has_frames,
        "machine": dict(capture.machine),
        "dropped": dict(capture.drops),
        "cut_short": capture.is_cut_short,
    }


def tail_of(capture: Capture) -> dict[str, Any]:
    """Return what a file says of `capture` after its frames."""
    return {
        **head_of(capture),
        "sources": dict(capture.sources),
        "attachments": dict(capture.attachments),
    }


def capture_fields(values: dict[str, Any]) -> dict[str, Any]:
    """Return the arguments of Capture that a head gives, once updated by its tail."""
    texts = {
        name: {str(key): str(text) for key, text in values.get(name, {}).items()}
        for name in ("machine", "sources")
    }
    return {
        **texts,
        "attachments": dict(values.get("attachments", {}).items()),
        "budget_ns": whole(values.get("budget_ns", DEFAULT_BUDGET_NS), 1),
        "refresh_ns": whole(values.get("refresh_ns", 0), 0),
        "has_frames": bool(values.get("has_frames", True)),
        "is_cut_short": bool(values.get("cut_short")),
        "drops": {str(what): whole(count, 0) for what, count in values.get("dropped", {}).items()},
    }
