"""Reads a trace's JSON one event at a time, so that size and a missing end are no obstacle."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from framescope.core.formats.limits import CaptureError

PIECE = 1 << 20
MAX_VALUE = 256 << 20  # characters in one event, or in one other value of the outer object
EVENTS = "traceEvents"

_GAP = re.compile(r"[\s,]*")
_NEAR_THE_END = 16  # an error this close to the end of the text may be a cut token


class BrokenError(Exception):
    """The file cannot be read past this point."""


class Scanner:
    def __init__(self, file: "io.BufferedReader[Any]") -> None:
        encoding = json.detect_encoding(file.peek(4)[:4])
        self._file = io.TextIOWrapper(file, encoding, "replace", newline="")
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._text, self._at, self._lines = "", 0, 1

    def _more(self, count: int = PIECE) -> bool:
        self._lines += self._text.count("\n", 0, self._at)
        added = self._file.read(count)
        self._text, self._at = self._text[self._at :] + added, 0
        return bool(added)

    def _next(self) -> str:
        """The next character that is no space or comma, or none at the end."""
        while True:
            self._at = _GAP.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._more():
                return self._text[self._at : self._at + 1]

    def _broken(self, at: int, why: str) -> BrokenError:
        line = self._lines + self._text.count("\n", 0, at)
        return BrokenError(f"is not valid JSON at line {line:,} ({why})")

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decode(self._text, self._at)
            except RecursionError:
                raise CaptureError(
                    "its JSON is nested deeper than the limit, some hundreds of levels"
                ) from None
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self._text) - _NEAR_THE_END or "Unterminated" in error.msg
                if not is_cut:
                    raise self._broken(error.pos, error.msg.removesuffix(" at")) from None
                if len(self._text) - self._at > MAX_VALUE:
                    raise CaptureError(
                        f"one of its values is over the limit of {MAX_VALUE >> 20} MB"
                    ) from None
                if not self._more(max(PIECE, len(self._text) - self._at)):
                    raise BrokenError("was cut short") from None
            except ValueError:  # an integer of thousands of digits
                raise self._broken(self._at, "a number is too long") from None
            else:
                # A number may go on in the next piece.
                is_whole = end < len(self._text) - _NEAR_THE_END or isinstance(
                    value, dict | list | str
                )
                length = end - self._at
                if is_whole or not self._more():
                    self._at += length
                    return value

    def _items(self) -> Iterator[Any]:
        self._at += 1
        while (first := self._next()) not in ("]", ""):
            yield self._value()
        if not first:
            raise BrokenError("was cut short")
        self._at += 1

    def parts(self) -> Iterator[tuple[str, Any]]:
        """Each event under EVENTS, and the outer object's other keys with their values."""
        first = self._next()
        if first == "[":
            try:
                yield from ((EVENTS, event) for event in self._items())
            except BrokenError:
                if self._next():  # the format lets a bare array go unclosed
                    raise
        elif first == "{":
            yield from self._members()
            self._more()  # as far as gzip's checksum
        else:
            raise CaptureError(
                "it is neither an .fscope file nor Trace Event JSON" if first else "it is empty"
            )

    def _members(self) -> Iterator[tuple[str, Any]]:
        self._at += 1
        while (first := self._next()) != "}":
            if not first:
                raise BrokenError("was cut short")
            key = self._value()
            if not isinstance(key, str) or self._next() not in (":", ""):
                raise self._broken(self._at, "expected a key and a colon")
            self._at += bool(self._next())
            if self._next() == "[" and key in (EVENTS, "keptHitches"):
                yield from ((key, item) for item in self._items())
                yield f"{key} end", None
            elif key == EVENTS:
                raise (
                    CaptureError(f"its {EVENTS} is not a list")
                    if self._next()
                    else BrokenError("was cut short")
                )
            else:
                yield key, self._value()
