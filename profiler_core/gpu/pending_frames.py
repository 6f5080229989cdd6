"""Holds each frame until all its GPU results have come, and fills them in."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from framescope.core.model import gpu_detail
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.records import SPAN
from framescope.core.model.sites import Kind
from framescope.core.recorder.state import RecordingState

MAX_PENDING = 128  # frames: a context that is never current again would hold them for ever
MAX_REPORTS = 256


class Delivery(NamedTuple):
    """One queue's results for one frame."""

    frame: int
    track: int
    block: Block | None  # None is for results that will never come
    draws: bytes = b""  # the DRAW records of a frame in detail


class PendingFrames:
    """The frames from the oldest that awaits a result on. Use it under the profiler's lock.

    add(frame) takes each new frame, and deliver(*deliveries) their results. C does the ordinary
    cases of both (native/gpu/settler.c).
    """

    def __init__(self, state: RecordingState, replace: Callable[[Frame], None]) -> None:
        """`replace` gets each more complete copy of a frame."""
        self.listeners: list[Callable[[Frame], None]] = []  # they get whole frames, in order
        self.frames: deque[Frame] = deque()
        self.reported: deque[Frame] = deque(maxlen=MAX_REPORTS)  # with only the GPU's blocks
        self._state, self._replace = state, replace
        self.add: Callable[[Frame], None] = self._add
        self.deliver: Callable[..., None] = self._deliver
        if native := state.backend.native:
            settler = native.Settler(
                *(self.frames, self.frames.append, self.frames.popleft, MAX_PENDING),
                *(self.listeners, self.reported.append, replace, GpuStatus.READY),
                *(state.sites.kinds, self._add, self._deliver),
            )
            self.add, self.deliver = settler.add, settler.deliver

    def _add(self, frame: Frame) -> None:
        self.frames.append(frame)
        if len(self.frames) > MAX_PENDING:
            oldest = self.frames[0]
            self._deliver(*[Delivery(oldest.number, track, None) for track in oldest.gpu_awaited])
        self._pass_on()

    def _deliver(self, *deliveries: Delivery) -> None:
        for delivery in map(Delivery._make, deliveries):  # C gives plain tuples
            for position, frame in enumerate(self.frames):
                if frame.number == delivery.frame:
                    self.frames[position] = frame = self._with(frame, delivery)
                    self._replace(frame)
                    break
        self._pass_on()

    def _pass_on(self) -> None:
        while self.frames and not self.frames[0].gpu_awaited:
            frame = self.frames.popleft()
            if frame.gpu_outcome in (GpuStatus.READY, GpuStatus.DROPPED):
                blocks = tuple([block for block in frame.blocks if block.track.is_gpu])
                report = frame.with_gpu(blocks, frame.gpu_outcome, (), frame.gpu_busy_ns)
                self.reported.append(report)
            for listener in self.listeners[:]:
                listener(frame)

    def _with(self, frame: Frame, delivery: Delivery) -> Frame:
        _number, track, block, draws = delivery
        if draws:
            earlier = frame.attachments.get(gpu_detail.ATTACHMENT, b"")
            frame = frame.with_attachments(**{gpu_detail.ATTACHMENT: earlier + draws})
        blocks = (*frame.blocks, block) if block else frame.blocks
        outcome = GpuStatus.READY if block and not block.dropped else GpuStatus.DROPPED
        awaited = tuple([other for other in frame.gpu_awaited if other != track])
        busy_ns = self._busy_in([each for each in blocks if each.track.is_gpu])
        return frame.with_gpu(blocks, max(frame.gpu_outcome, outcome), awaited, busy_ns)

    def _busy_in(self, queues: list[Block]) -> int:
        """Return how long any queue was busy. A scope from an earlier frame counts in part."""
        if len(queues) == 1:
            return self._busy_ns(queues[0].records, queues[0].follows_ns)
        spans = SPAN.iter_unpack(b"".join([each.records for each in queues]))
        by_end = sorted((end_ns, start_ns, *rest) for start_ns, end_ns, *rest in spans)
        records = b"".join(
            [SPAN.pack(start_ns, end_ns, *rest) for end_ns, start_ns, *rest in by_end]
        )
        return self._busy_ns(records, min([each.follows_ns for each in queues], default=0))

    def _busy_ns(self, records: bytes, since_ns: int) -> int:
        kind_times_ns, kinds = self._state.backend.kind_times_ns, self._state.sites.kinds
        return kind_times_ns(records, kinds, 1 << Kind.GPU, since_ns)[Kind.GPU]
