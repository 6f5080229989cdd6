"""JSON text that Perfetto accepts.

Perfetto refuses a whole file for one escaped surrogate, so emoji are written as UTF-8. All else is
ASCII, which a script reads rightly in any code page. UTF-8 has no place for a lone surrogate, as in
a file name that could not be decoded. That becomes U+FFFD and its four hex digits, with the escape
in capitals so that restore_surrogates() can tell.
"""

import json
import re

SURROGATE_MARK = "\\uFFFD"

_HAS_ESCAPE = re.compile("[\x80-\ud7ff\ue000-\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_MARKED = re.compile(r"(\\\\)|\\uFFFD(d[89a-f][0-9a-f]{2})")
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False, ensure_ascii=False).encode


def dumps(value: object) -> str:
    """Return `value` as compact JSON that can be encoded as UTF-8."""
    text = _encode(value)
    if text.isascii():
        return text
    text = _HAS_ESCAPE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    return _SURROGATE.sub(lambda found: f"{SURROGATE_MARK}{ord(found[0]):x}", text)


def restore_surrogates(text: str) -> str:
    """Return JSON from dumps() with its lone surrogates as ordinary escapes."""
    return _MARKED.sub(lambda found: found[1] or f"\\u{found[2]}", text)
