"""Reads a trace's JSON one event at a time, so that size and a missing end are no obstacle."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any

from framescope.core.formats.limits import CaptureError
from framescope.core.formats.trace_event.json_text import SURROGATE_MARK, restore_surrogates
from framescope.core.formats.trace_event.times import EXACT_US

PIECE = 1 << 20
MAX_VALUE = 256 << 20  # characters in one event, or in one other value of the outer object
EVENTS, KEPT = "traceEvents", "keptHitches"  # the lists that are read item by item

_GAP = re.compile(r"[\s,]*")
_NEAR_THE_END = 16  # an error this close to the end of the text may be a cut token


class BrokenError(Exception):
    """The file cannot be read past this point."""


class Scanner:
    """Reads UTF-8, UTF-16 or UTF-32, and puts up with stray commas."""

    def __init__(self, file: "io.BufferedReader[Any]") -> None:
        encoding = json.detect_encoding(file.peek(4)[:4])
        self._file = io.TextIOWrapper(file, encoding, "replace", newline="")
        self._decode = json.JSONDecoder(strict=False).raw_decode
        self._decode_digits = json.JSONDecoder(strict=False, parse_float=str).raw_decode
        self._text, self._at, self._lines = "", 0, 1
        self._has_surrogates = False

    def _more(self, count: int = PIECE) -> bool:
        """Read on, and return whether the file had more."""
        self._lines += self._text.count("\n", 0, self._at)
        added = self._file.read(count)
        self._text, self._at = self._text[self._at :] + added, 0
        self._has_surrogates = SURROGATE_MARK in self._text
        return bool(added)

    def _next(self) -> str:
        """Return the next character that is no space or comma, or none at the end."""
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
                is_closed = isinstance(value, dict | list | str)
                is_whole = is_closed or end < len(self._text) - _NEAR_THE_END
                length = end - self._at
                if is_whole or not self._more():
                    self._at += length
                    return self._exact(value, length)

    def _exact(self, value: Any, length: int) -> Any:
        """Return the value just read, with its lone surrogates and every digit of its time."""
        if self._has_surrogates:
            value, _ = self._decode(restore_surrogates(self._text[self._at - length : self._at]))
        if type(value) is dict and type(time := value.get("ts")) is float and abs(time) > EXACT_US:
            with_digits, _ = self._decode_digits(self._text, self._at - length)
            value["ts"] = with_digits["ts"]
        return value

    def _items(self) -> Iterator[Any]:
        self._at += 1
        while (first := self._next()) not in ("]", ""):
            yield self._value()
        if not first:
            raise BrokenError("was cut short")
        self._at += 1

    def parts(self) -> Iterator[tuple[str, Any]]:
        """Yield each event under EVENTS, and the outer object's other keys with their values."""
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
            if self._next():
                self._at += 1
            if self._next() == "[" and key in (EVENTS, KEPT):
                yield from ((key, item) for item in self._items())
                yield f"{key} end", None
            elif key == EVENTS:
                if self._next():
                    raise CaptureError(f"its {EVENTS} is not a list")
                raise BrokenError("was cut short")
            else:
                yield key, self._value()
