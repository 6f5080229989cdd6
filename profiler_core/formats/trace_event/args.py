"""Tags and render statistics as the `args` of an event, and back."""

import math
from typing import Any, NamedTuple

from framescope.core.formats import values
from framescope.core.model import render_counts
from framescope.core.model.records import Tags

PLACE = {"file", "line", "frame"}
FOREIGN_PLACE = {*PLACE, "filename"}  # as py-spy writes it
_RESERVED = {*PLACE, "open", *render_counts.NAMES}
_PREFIX = "tag."


class TagArgs(NamedTuple):
    args: dict[str, Any]
    as_text: list[str]  # the keys whose values became text, because JSON has no NaN


def from_tags(tags: Tags) -> TagArgs:
    """Return `tags` under keys that no other arg has."""
    args = {
        _PREFIX + key if key in _RESERVED or key.startswith(_PREFIX) else key: value
        for key, value in tags.items()
    }
    as_text = [
        key for key, value in args.items() if isinstance(value, float) and not math.isfinite(value)
    ]
    return TagArgs(args | {key: str(args[key]) for key in as_text}, as_text)


def own_tags(args: dict[str, Any], as_text: list[str]) -> Tags:
    """Return the tags that from_tags() was given."""
    return values.tags_from(
        {
            key.removeprefix(_PREFIX): float(value) if key in as_text else value
            for key, value in args.items()
            if key not in _RESERVED
        }
    )


def foreign_tags(args: dict[str, Any]) -> Tags:
    """Return the tags of another tool's event, to which our reserved names are like any other."""
    return values.tags_from({key: value for key, value in args.items() if key not in FOREIGN_PLACE})


def counts_in(args: dict[str, Any]) -> bytes:
    """Return the render statistics in `args` as a COUNTS record, or nothing if it has none."""
    if not args.keys() >= set(render_counts.NAMES):
        return b""
    counts = (values.integer(args[name]) for name in render_counts.NAMES)
    return render_counts.COUNTS.pack(*(render_counts.UNKNOWN if n is None else n for n in counts))
