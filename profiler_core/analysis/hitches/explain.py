"""Why a frame took longer than those before it."""

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import TYPICAL_FRAMES
from framescope.core.analysis.hitches.rules import RULES, LateFrame
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame


def typical_frames(capture: Capture, position: int) -> list[Frame]:
    """Return the ordinary frames just before `position`, or else just after it."""
    reach = 4 * TYPICAL_FRAMES
    before = capture.frames[max(0, position - reach) : position][::-1]
    near = [*before, *capture.frames[position + 1 : position + reach]]
    return [frame for frame in near if frame.number and not frame.is_hitch][:TYPICAL_FRAMES]


def explain(capture: Capture, position: int) -> list[Cause]:
    """Return the frame's causes, largest first. A frame that is like its neighbours has none."""
    if not (typical := typical_frames(capture, position)):
        return []
    late = LateFrame(capture, position, typical)
    if not late.own_causes or not late.is_late:
        return late.own_causes
    return next((causes for rule in RULES if (causes := rule(late))), late.own_causes)
