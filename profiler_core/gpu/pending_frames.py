"""Holds each frame until all its GPU results have come, and fills them in."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from framescope.core.model import gpu_detail
from framescope.core.model.frames import Block, Frame, GpuStatus
from framescope.core.model.records import SPAN

MAX_PENDING = 128  # frames: a context that is never current again would hold them for ever

_READY = GpuStatus.READY  # an enum's member is slow to look up


class Delivery(NamedTuple):
    """One queue's results for one frame."""

    frame: int
    track: int
    block: Block | None  # None is for results that will never come
    draws: bytes = b""  # the DRAW records of a frame in detail


class PendingFrames:
    """The frames from the oldest that awaits a result on."""

    def __init__(
        self, busy_ns: Callable[[bytes, int], int], replace: Callable[[Frame], None]
    ) -> None:
        """`replace` gets each more complete copy of a frame."""
        self.listeners: list[Callable[[Frame], None]] = []  # they get whole frames, in order
        self.frames: deque[Frame] = deque()
        self._busy_ns, self._replace = busy_ns, replace

    def add(self, frame: Frame) -> None:
        if not (self.frames or frame.gpu_awaited):  # every frame of a game with no GPU spans
            for listener in self.listeners[:]:
                listener(frame)
            return
        self.frames.append(frame)
        if len(self.frames) > MAX_PENDING:
            oldest = self.frames[0]
            for track in oldest.gpu_awaited:
                self.deliver(Delivery(oldest.number, track, None))
        self._pass_on()

    def deliver(self, delivery: Delivery) -> None:
        for position, frame in enumerate(self.frames):
            if frame.number == delivery.frame:
                self.frames[position] = frame = self._with(frame, delivery)
                self._replace(frame)
                self._pass_on()
                return

    def _pass_on(self) -> None:
        while self.frames and not self.frames[0].gpu_awaited:
            frame = self.frames.popleft()
            for listener in self.listeners[:]:
                listener(frame)

    def _with(self, frame: Frame, delivery: Delivery) -> Frame:
        _number, track, block, draws = delivery
        is_only = frame.gpu_awaited == (track,) and not frame.gpu_outcome
        if is_only and block and not (draws or block.dropped):  # nearly always
            busy_ns = self._busy_ns(block.records, block.follows_ns)
            return frame.with_gpu((*frame.blocks, block), _READY, (), busy_ns)
        if draws:
            earlier = frame.attachments.get(gpu_detail.ATTACHMENT, b"")
            frame = frame.with_attachments(**{gpu_detail.ATTACHMENT: earlier + draws})
        blocks = (*frame.blocks, block) if block else frame.blocks
        outcome = _READY if block and not block.dropped else GpuStatus.DROPPED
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
