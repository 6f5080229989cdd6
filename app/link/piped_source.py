"""The game at the other end of the pipes, as the source and the controls of a view."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from framescope.core import real_time
from framescope.core.formats import atomic_write, shared_rows, values
from framescope.core.live.saves import new_stem
from framescope.core.model.capture import UNSENT_FRAMES, Capture
from framescope.core.model.conditions import TraceState, Trigger
from framescope.core.model.frames import Frame
from framescope.core.model.tables import Tables
from framescope.core.model.thumbnails import Thumbnail
from framescope.core.text import counted
from framescope.link.follower import Follower
from framescope.link.game_pipes import GamePipes
from framescope.link.messages import SO_FAR, GameStatus, Message, frame_from
from framescope.view.source import News, RecorderStatus, SaveStatus


class PipedControls:
    """Sends commands to the game, and answers from its last status. It saves by itself."""

    def __init__(
        self,
        pipes: GamePipes,
        program: str,
        capture_of: Callable[[Sequence[Frame] | None], Capture],
    ) -> None:
        self.status = GameStatus()
        self.news = News()
        self._pipes, self._program, self._capture_of = pipes, program, capture_of
        self._commands_sent = 0

    @property
    def is_answered(self) -> bool:
        """Whether `status` shows the effect of every command."""
        return self.status.commands_done == self._commands_sent

    def send(self, name: str, *arguments: object) -> None:
        if self._pipes.has_ended:
            self.tell("the game has ended")
        else:
            self._commands_sent += 1
            self._pipes.send(name, *arguments)

    def tell(self, message: str) -> None:
        self.news = News(message, real_time.monotonic())

    @property
    def triggers(self) -> Sequence[Trigger]:
        return [Trigger(*each) for each in self.status.triggers]

    def toggle_trigger(self, trigger: Trigger) -> None:
        self.send("toggle_trigger", *trigger)

    @property
    def is_frozen(self) -> bool:
        return self.status.is_frozen

    @property
    def can_freeze_in_window(self) -> bool:
        return not self._pipes.has_ended  # this window can thaw it, whatever the game's does

    def freeze(self) -> None:
        self.send("freeze")

    def step(self) -> None:
        self.send("step")

    def thaw(self) -> None:
        self.send("thaw")

    def trace_states(self) -> Mapping[int, TraceState] | None:
        states = self.status.trace_states
        return None if states is None else {site: TraceState(state) for site, state in states}

    def set_trace_state(self, site: int, state: TraceState) -> None:
        self.send("set_trace_state", site, state)

    def request_gpu_detail(self) -> None:
        self.send("request_gpu_detail")

    @property
    def awaits_gpu_detail(self) -> bool:
        return self.status.awaits_gpu_detail

    def save_status(self) -> SaveStatus:
        return SaveStatus(*self.status.saving)

    def save(self, frames: Sequence[Frame] | None) -> None:
        capture, how = self._capture_of(frames), self.save_status()
        try:
            path = atomic_write.unused(new_stem(self._program, how.folder), ".fscope")
            capture.save(path, sources=how.includes_sources, thumbnails=how.includes_thumbnails)
        except (OSError, ValueError) as error:
            self.tell(f"cannot save: {error}")
        else:
            self.tell(f"saved {counted(len(capture), 'frame')} to {path}")

    def start_streaming(self, frames: int | None = None) -> None:
        self.send("start_streaming", frames)

    def stop_streaming(self) -> None:
        self.send("stop_streaming")

    def set_saves_hitches(self, is_on: bool) -> None:
        self.send("set_saves_hitches", is_on)

    def set_includes_sources(self, is_on: bool) -> None:
        self._set_saving("includes_sources", is_on)

    def set_includes_thumbnails(self, is_on: bool) -> None:
        self._set_saving("includes_thumbnails", is_on)

    def _set_saving(self, name: str, is_on: bool) -> None:
        """Set a field of SaveStatus, here too, since saving goes on after the game."""
        saving = self.save_status()._asdict() | {name: is_on}
        self.status = self.status._replace(saving=list(saving.values()))
        if not self._pipes.has_ended:
            self.send(f"set_{name}", is_on)


class PipedSource(Follower):
    """The game and this source pause together, whichever of them the user tells."""

    def __init__(self, pipes: GamePipes, program: str) -> None:
        super().__init__(program)
        self._pipes = pipes
        self._controls = PipedControls(pipes, program, self._capture_of)
        self._games_pause: int | None = None  # the `held_frame` that was last acted on
        self._has_asked_to_pause = False
        self._awaited_frame: int | None = None  # the game has paused on it
        self._triggers_seen = 0
        self._about = replace(self._about, tables=Tables())
        self.status = f"Waiting for the first frame of {os.path.basename(program)}"

    @property
    def controls(self) -> PipedControls:
        return self._controls

    def recorder_status(self) -> RecorderStatus:
        # Frames come with their GPU results, so the view need not lag for those.
        return RecorderStatus(*self._controls.status.recorder)._replace(gpu_latency=0)

    def hold(self, capture: Capture) -> None:
        if self.held is None and self._games_pause is None:
            self._has_asked_to_pause = True
            self._controls.send("pause")
        self.held, self._awaited_frame = capture, None

    def resume(self) -> None:
        super().resume()
        self._games_pause = self._awaited_frame = None
        self._has_asked_to_pause = False
        if not self.has_ended:
            self._controls.send("resume")

    def take_fired_trigger(self) -> bool:
        fired = self._controls.status.triggers_fired
        if self._awaited_frame is not None or fired == self._triggers_seen:
            return False
        self._triggers_seen = fired
        return True

    def receive(self) -> bool:
        has_news = False
        for message in self._pipes.take():
            self._take(message)
            has_news = True
        if has_news and self._controls.is_answered:
            self._follow_pause()
        if self._pipes.has_ended and not self.has_ended:
            self._end_with_the_game()
            return True
        return has_news

    def _take(self, message: Message) -> None:
        controls = self._controls
        is_so_far = message.changes.pop(SO_FAR, False)
        if changes := message.changes:
            controls.status = controls.status._replace(**changes)
            self._describe(controls.status)
        words, _ = changes.get("news", ("", 0))
        if words:
            controls.tell(words)
        if message.rows:
            for number, site in shared_rows.sites_in(message.rows).items():
                self._about.sites.restore(number, site)
            shared_rows.add_rows(self._about.tables, message.rows)
        frames = list(map(frame_from, message.frames))
        if is_so_far or controls.status.ends_unfinished:
            self._about = replace(self._about, unfinished=frames.pop())
        elif frames and self._about.unfinished:
            self._about = replace(self._about, unfinished=None)
        self._add(frames, [Thumbnail(*fields) for fields in message.thumbnails])
        if lost := controls.status.lost_frames:
            self.status = f"{counted(lost, 'frame')} came while this window was too slow for them"
        elif self.frame_count:
            self.status = ""
        elif is_so_far:
            self.status = "The whole run so far. For frame times, call fs.frame() in the game"

    def _describe(self, status: GameStatus) -> None:
        fields = values.capture_fields({**status.head, "attachments": status.attachments})
        if status.lost_frames:
            fields["drops"][UNSENT_FRAMES] = status.lost_frames
        states = self._controls.trace_states() or {}
        muted = frozenset([site for site, state in states.items() if state.is_muted])
        self._about = replace(self._about, muted=muted, warnings=tuple(status.notices), **fields)
        self._history.max_frames = status.history_frames

    def _follow_pause(self) -> None:
        pause = self._controls.status.held_frame
        if pause != self._games_pause:
            self._games_pause = pause
            if pause is None:
                self.held = None
            # One that this window asked for is of a later moment than the user is looking at.
            self._awaited_frame = None if self._has_asked_to_pause else pause
        self._has_asked_to_pause = False
        if (last := self._awaited_frame) is not None:
            whole = self.latest()
            frames = [frame for frame in whole.frames if frame.number <= last] or whole.frames
            self.held = replace(whole.of_frames(frames), kept=whole.kept)
            if not frames or whole.frames[-1].number >= last:  # else it awaits its GPU results
                self._awaited_frame = None

    def _end_with_the_game(self) -> None:
        controls = self._controls
        saving = controls.save_status()._replace(streamed_frames=None, saves_hitches=False)
        controls.status = controls.status._replace(is_frozen=False, saving=saving)
        lack = (
            "" if controls.status.ends_unfinished else ", and its very last frames may be missing"
        )
        self._end(f"{os.path.basename(self.path)} has ended{lack}. What is here can still be saved")

    def _capture_of(self, frames: Sequence[Frame] | None) -> Capture:
        """Return what a save of `frames`, or else of the history, writes."""
        if frames is None:
            return self.latest()
        held = self.held or self.latest()
        return held if len(frames) == len(held.frames) else held.of_frames(frames)
