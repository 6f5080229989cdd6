"""How often the busiest sites are called in a frame, over the whole run.

A capture's attachment CALL_LOG is a list of readings, each [time_ms, sites, calls]. The last two
are lists of equal length, and a site that is absent is unknown. The readings are thinned as the run
goes on, so they reach back to its start, however short the history is.
"""

from typing import NamedTuple

from framescope.core.model.capture import Capture

CALL_LOG = "call_log"


class CallReading(NamedTuple):
    time_ms: int  # since the first frame
    calls: dict[int, int]  # in one frame, by the site's number


def readings_of(capture: Capture) -> list[CallReading]:
    """Return the capture's readings in order of time. A damaged log has none."""
    try:
        readings = {
            int(time_ms): {int(site): int(count) for site, count in zip(sites, calls, strict=True)}
            for time_ms, sites, calls in capture.attachments.get(CALL_LOG, ())
        }
    except (TypeError, ValueError, OverflowError):
        return []
    return [CallReading(*pair) for pair in sorted(readings.items())]
