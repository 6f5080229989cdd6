"""The running profiler, as the source and the controls of a view."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import FRAMES_BEFORE_A_HITCH, Saves, default_folder
from framescope.core.model import gpu_detail
from framescope.core.model.capture import Capture
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.stage.freezer import Freezer
from framescope.view.source import News, RecorderStatus, SaveStatus

_T = TypeVar("_T")


class LiveControls:
    """The Controls of this process's profiler."""

    def __init__(self, profiler: Profiler, saves: Saves, freezer: Freezer) -> None:
        self._profiler, self._saves, self._freezer = profiler, saves, freezer
        self.freeze, self.step, self.thaw = freezer.freeze, freezer.step, freezer.thaw

    @property
    def is_frozen(self) -> bool:
        return self._freezer.is_frozen

    @property
    def can_freeze_in_window(self) -> bool:
        return self._freezer.takes_keys

    @property
    def news(self) -> News:
        return News(*self._saves.news)

    @property
    def triggers(self) -> Sequence[Trigger]:
        return self._profiler.triggers.armed

    def toggle_trigger(self, trigger: Trigger) -> None:
        self._profiler.triggers.toggle(trigger)

    def trace_states(self) -> Mapping[int, TraceState] | None:
        tracer = self._profiler.tracer
        return tracer.states() if tracer else None

    def set_trace_state(self, site: int, state: TraceState) -> None:
        if tracer := self._profiler.tracer:
            tracer.set_state(site, state)

    def request_gpu_detail(self) -> None:
        self._profiler.gpu.detail.request()

    @property
    def awaits_gpu_detail(self) -> bool:
        return self._profiler.gpu.detail.wants_next

    def save_status(self) -> SaveStatus:
        saves = self._saves
        return SaveStatus(
            folder=default_folder(),
            streamed_frames=saves.streamed_frames if saves.stream else None,
            saves_hitches=bool(saves.hitch_folder),
            frames_before_a_hitch=FRAMES_BEFORE_A_HITCH,
            includes_sources=saves.with_sources,
            includes_thumbnails=saves.with_thumbnails,
        )

    def save(self, frames: Sequence[Frame] | None) -> None:
        saves = self._saves
        saves.attempt(lambda: saves.save() if frames is None else saves.save_frames(frames))

    def start_streaming(self, frames: int | None = None) -> None:
        self._saves.attempt(lambda: self._saves.start(frames=frames))

    def stop_streaming(self) -> None:
        self._saves.stop()

    def set_saves_hitches(self, is_on: bool) -> None:
        self._saves.hitch_folder = default_folder() if is_on else None

    def set_includes_sources(self, is_on: bool) -> None:
        self._saves.with_sources = is_on

    def set_includes_thumbnails(self, is_on: bool) -> None:
        self._saves.with_thumbnails = is_on


class LiveSource:
    """The CaptureSource of this process's profiler.

    It exists before any overlay does and all of them share it, so a pause holds for each.
    """

    is_live = True

    def __init__(self, profiler: Profiler, saves: Saves) -> None:
        self.freezer = Freezer()
        self.freezer.on_stop, self.freezer.on_thaw = self._hold_frozen, self._resume_thawed
        self.freezing_triggers: tuple[Trigger, ...] = ()  # these also freeze the game, if armed
        self.controls = LiveControls(profiler, saves, self.freezer)
        self.held: Capture | None = None
        self._profiler = profiler
        self._has_fired = False
        self._has_stopped = False  # the game's thread, since the last thaw
        profiler.triggers.on_fire = self._hold_for_trigger

    @property
    def frame_count(self) -> int:
        return self._profiler.frame_number

    @property
    def typical_frame_ns(self) -> int:
        return self._profiler.typical_frame_ns

    def now_ns(self) -> int:
        return self._profiler.now_ns()

    def recorder_status(self) -> RecorderStatus:
        gpu = self._profiler.gpu
        return RecorderStatus(self._profiler.recorder.enabled, gpu.latency, gpu.problem)

    def latest(self) -> Capture:
        return self._profiler.finished_frames()

    def read_history(self, reader: Callable[[bytes, Sequence[Frame], Sites], _T]) -> _T:
        profiler = self._profiler
        with profiler.lock:
            history = profiler.history
            return reader(bytes(history.summaries), history.frames, profiler.sites)

    def pause(self) -> None:
        """Hold the overlay's view still. The game and the recording go on."""
        with self._profiler.lock:
            if self.held is None:
                self.hold(self.latest())

    def hold(self, capture: Capture) -> None:
        """Pause on `capture`, with the GPU results that have come since it was made."""
        with self._profiler.lock:
            if self.held is None:
                self._profiler.history.replace_listeners.append(self._complete_held)
            self.held = self._profiler.history.up_to_date(capture)
            self._profiler.triggers.on_fire = None  # or one would replace what is being read

    def resume(self) -> None:
        """Let the overlay follow the game again."""
        with self._profiler.lock:
            if self.held is not None:
                self._profiler.history.replace_listeners.remove(self._complete_held)
            self.held, self._has_fired = None, False
            self._profiler.triggers.on_fire = self._hold_for_trigger

    def take_fired_trigger(self) -> bool:
        if not self._has_fired:
            return False
        self._has_fired = False
        return True

    def _hold_for_trigger(self, capture: Capture) -> None:
        self.hold(capture)
        self._has_fired = True
        if any(trigger in self.freezing_triggers for trigger in self._profiler.triggers.fired):
            self.freezer.freeze()

    def _hold_frozen(self) -> None:
        """Show the frame at which the game has stopped. The first stop keeps an earlier pause."""
        with self._profiler.lock:
            if self.freezer.is_frozen:
                if self.held is None or self._has_stopped:
                    self.hold(self.latest())
                self._has_stopped = True

    def _resume_thawed(self) -> None:
        with self._profiler.lock:
            self._has_stopped = False
            self.resume()

    def _complete_held(self, frame: Frame) -> None:
        if self.held:
            self.held = self.held.replacing(frame)
            if gpu_detail.ATTACHMENT in frame.attachments:  # it may be newer than the pause
                name = gpu_detail.KEPT_ATTACHMENT
                kept = {name: self._profiler.state.attachments.get(name)}
                self.held = replace(self.held, attachments={**self.held.attachments, **kept})
