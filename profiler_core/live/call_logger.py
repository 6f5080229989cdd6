"""Keeps the call log of model/call_log.py, from which advice tells work that keeps growing."""

from collections import Counter

from framescope.core.live.history import History
from framescope.core.model import muted_calls
from framescope.core.model.call_log import CALL_LOG
from framescope.core.model.frames import Frame
from framescope.core.model.records import SPAN
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState

FIRST_PERIOD_NS = 1_000_000_000
MAX_READINGS = 64
MAX_SITES, LEAST_CALLS = 32, 10  # of a reading, and of a site in it
MAX_SPANS = 4000  # in a block, for them to be counted

# Records are read as C ints, which spares a Python object for each.
_SPAN_INTS, _SPAN_SITE = SPAN.size // 4, 4
_MUTED_INTS = muted_calls.MUTED_CALL.size // 4


class CallLogger:
    """An occasional measurement. It finds the counts of muted calls in the history."""

    def __init__(self, state: RecordingState, history: History) -> None:
        self._attachments, self._history = state.attachments, history
        self._unread = state.frame_number
        self._readings: list[tuple[int, list[int], list[int]]] = []
        self._counted: dict[int, int] = {}  # since the last reading
        self._period_ns = FIRST_PERIOD_NS
        self._first_ns = self._due_ns = 0

    def add_to(self, draft: FrameDraft) -> None:
        missed, self._unread = draft.number - self._unread, draft.number + 1
        frames: list[Frame | FrameDraft] = [*self._history.newest(max(0, missed)), draft]
        for frame in frames:
            if listing := frame.attachments.get(muted_calls.ATTACHMENT):
                cells = memoryview(listing).cast("i")
                self._counted.update(zip(cells[::_MUTED_INTS], cells[1::_MUTED_INTS], strict=True))
        if draft.end_ns >= self._due_ns and not draft.is_hitch:
            if self._due_ns:
                self._read(draft)
            else:
                self._first_ns = draft.end_ns
            self._counted.clear()
            self._due_ns = draft.end_ns + self._period_ns

    def _read(self, draft: FrameDraft) -> None:
        calls: Counter[int] = Counter()
        for block in draft.blocks:
            if block.span_count <= MAX_SPANS:
                calls.update(memoryview(block.records).cast("i")[_SPAN_SITE::_SPAN_INTS])
        calls.update(self._counted)
        busy = {site: count for site, count in calls.most_common(MAX_SITES) if count >= LEAST_CALLS}
        time_ms = (draft.end_ns - self._first_ns) // 1_000_000
        self._readings.append((time_ms, list(busy), list(busy.values())))
        if len(self._readings) > MAX_READINGS:
            del self._readings[1::2]
            self._period_ns *= 2
        self._attachments[CALL_LOG] = self._readings.copy()
