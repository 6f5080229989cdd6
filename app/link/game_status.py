"""What the game tells the second window of itself, besides its frames."""

from collections.abc import Callable
from typing import Any

from framescope.core import notices
from framescope.core.formats import values
from framescope.core.live.profiler import Profiler
from framescope.view.source import CaptureSource

FULL_STATUS_ROUNDS = 20


class StatusWatch:
    """Finds the fields of GameStatus that have changed."""

    def __init__(self, profiler: Profiler, source: CaptureSource) -> None:
        assert source.controls
        self.why_no_gpu: Callable[[], str] = str
        self.commands_done = self.lost_frames = 0
        self._profiler, self._source, self._controls = profiler, source, source.controls
        self._triggers_fired = self._rounds_to_full = 0
        self._sent: dict[str, Any] = {}

    def look_at_all(self) -> None:
        """Have the next changes() include what is otherwise looked at only now and then."""
        self._rounds_to_full = 0

    def changes(self) -> dict[str, Any]:
        """Return what is new since the last call. Hold the profiler's lock."""
        source, controls, sent = self._source, self._controls, self._sent
        if source.take_fired_trigger():
            self._triggers_fired += 1
        held = source.held
        status = {
            "commands_done": self.commands_done,
            "held_frame": None if held is None else held.frames[-1].number if held.frames else -1,
            "triggers_fired": self._triggers_fired,
            "is_frozen": controls.is_frozen,
            "awaits_gpu_detail": controls.awaits_gpu_detail,
            "news": controls.news,
            "lost_frames": self.lost_frames,
        }
        self._rounds_to_full -= 1
        if self._rounds_to_full < 0:
            self._rounds_to_full = FULL_STATUS_ROUNDS
            status |= self._slow_status()
        if status.items() <= sent.items():
            return {}
        self._sent = sent | status
        return {name: value for name, value in status.items() if (name, value) not in sent.items()}

    def _slow_status(self) -> dict[str, Any]:
        controls, capture = self._controls, self._source.latest()
        recorder, states = self._source.recorder_status(), controls.trace_states()
        return {
            "history_frames": self._profiler.history.max_frames,
            "triggers": controls.triggers,
            "trace_states": None if states is None else list(states.items()),
            "recorder": recorder._replace(gpu_problem=recorder.gpu_problem or self.why_no_gpu()),
            "saving": controls.save_status(),
            "notices": list(notices.said.values()),
            "head": values.head_of(capture),
            "attachments": capture.attachments,
        }
