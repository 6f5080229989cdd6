"""What the tracer knows of calls that get no spans. Samples give their time, and this their count.

A frame's attachment holds a MUTED_CALL for each site that had calls without spans lately. A site
is not listed in every frame, and the less often the more calls it has. So a count also stands for
the frames since that site's previous count.

- `site` is a game function's, or a library call's. A library call's site has the game's file and
  line, which is how samples are matched to it. A site that is listed counts as muted.
- `calls` is how many calls of that site had no span in this frame. 0 is a count like any other,
  and UNCOUNTED says that nobody counted.
- `mean_ns` is the length of one call when it was last timed, or 0. With no count to go by, the
  count is the sampled time over this.
"""

import struct
from collections.abc import Iterable
from typing import NamedTuple

ATTACHMENT = "muted_calls"  # the key in Frame.attachments
MUTED_CALL = struct.Struct("=iiq")
UNCOUNTED = -1


class MutedCall(NamedTuple):
    site: int
    calls: int = UNCOUNTED
    mean_ns: int = 0


def pack(calls: Iterable[MutedCall]) -> bytes:
    """Return the attachment that lists `calls`."""
    return b"".join([MUTED_CALL.pack(*call) for call in calls])
