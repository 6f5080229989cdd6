"""Fills in the templates. Whatever a capture says is escaped, and none of it reaches a script."""

import base64
import hashlib
import os
from typing import Any

import jinja2

from framescope.core import text

MAX_TEXT = 600  # characters of one value
_TEMPLATES = os.path.join(os.path.dirname(__file__), "templates")


def _as_text(value: Any) -> Any:
    """Return a value with escapes for what has no glyph, which UTF-8 may not even hold."""
    if type(value) is not str:  # the templates' own markup is of a subclass
        return value
    return text.printable(value if len(value) <= MAX_TEXT else value[:MAX_TEXT] + "…")


def _ms(value: float | None) -> str:
    return "–" if value is None else text.milliseconds(value * 1e6)


def _place(row: dict[str, Any]) -> str:
    """Return a row's line with only its file's name: a page is for other people."""
    return text.short_place(row["file"], row["line"]) if row["file"] else ""


def render(template: str, **values: Any) -> bytes:
    """Return a whole page."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(ms=_ms, place=_place, size=text.size, counted=text.counted)
    # The page's policy lets this one script run, and nothing be fetched.
    script = environment.get_template("flame.js").render()
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment.get_template(template).render(script_digest=digest, **values).encode()
