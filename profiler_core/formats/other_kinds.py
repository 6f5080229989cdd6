"""Names the kinds of file that people try to open, and that framescope does not read."""

import re

SPEEDSCOPE = (
    "a speedscope profile, which framescope does not read. Record Trace Event JSON instead, as "
    "with py-spy's `--format chrometrace`"
)
_PERFETTO = (
    "a Perfetto protobuf trace, which framescope does not read. Convert it first, with "
    "Perfetto's `traceconv json`"
)
_BY_MAGIC = {
    b"PK\x03\x04": "a zip file. Unpack it first",
    b"\x89PNG": "a PNG picture",
    b"\x28\xb5\x2f\xfd": "a Zstandard file. Unpack it first",
}
_PACKET_HEAD = re.compile(rb"\x0a([\x80-\xff]{0,4}[\x00-\x7f])")  # field 1, and its length
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def describe(start: bytes) -> str | None:
    """Return what a file that begins with `start` is, or None if it may be a capture."""
    for magic, kind in _BY_MAGIC.items():
        if start.startswith(magic):
            return kind
    return _PERFETTO if _is_packets(start) else None


def _is_packets(start: bytes) -> bool:
    """A Perfetto trace has no magic number: it is packets that each begin with a newline's byte."""
    at = 0
    while head := _PACKET_HEAD.match(start, at):
        length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(head[1]))
        at = head.end() + length
    is_all_packets = at > 0 and (at >= len(start) or start[at:].startswith(b"\x0a"))
    return is_all_packets and bool(_NOT_TEXT.search(start.replace(b"\0", b"")))
