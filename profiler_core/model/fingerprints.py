"""Fingerprints of the game's source files, which tell whether a file is still the one that ran."""

import zlib

from framescope.core.model.capture import Capture

FINGERPRINTS = "fingerprints"  # a capture's attachment: each file's fingerprint, by its path
EDITED = -1  # in place of one: the file was written between the game's start and our first look


def fingerprint(source: str) -> int:
    """Return the checksum of a file's text, as Python decodes it."""
    return zlib.crc32(source.encode(errors="replace"))


def has_changed(capture: Capture, file: str, source: str) -> bool:
    """Return whether `source` is known to differ from the text that `file` had when it ran."""
    recorded = capture.attachments.get(FINGERPRINTS)
    return isinstance(recorded, dict) and recorded.get(file) not in (None, fingerprint(source))
