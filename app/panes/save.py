"""Saving the history or a selection, and recording to disk."""

from framescope.core import text
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane, say_why_empty
from framescope.view import actions
from framescope.view.source import Controls, SaveStatus
from framescope.widgets import theme
from framescope.widgets.buttons import Buttons
from framescope.widgets.canvas import Canvas

NEXT_FRAMES = (60, 600, 3600)
HEADING_EM = 4


class SavePane(Pane):
    title, hint = "Save", "Save a capture, to open later with `framescope view`"
    is_setting = True

    @property
    def has_tab(self) -> bool:
        return self.view.controls is not None

    @property
    def is_urgent(self) -> bool:
        return self.view.is_streaming

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        controls = self.view.controls
        assert controls
        status = controls.save_status()
        first, rest = self.split(canvas, area)
        second, rest = self.split(canvas, rest)
        third, rest = self.split(canvas, rest)
        self._save_row(first)
        _record_row(second, controls, status)
        _options_row(third, controls, status, has_thumbnails=bool(self.view.whole.thumbnails))
        words = self.view.news or f"Files go to {status.folder}"
        say_why_empty(canvas, rest, text.printable(words))
        return first.tooltip or second.tooltip or third.tooltip

    def _save_row(self, row: Buttons) -> None:
        view = self.view
        row.heading("Save", HEADING_EM)
        hint = f"{view.options.save_key.upper()} saves the selection, or else the history"
        face = f"The history: {text.counted(len(view.capture), 'frame')}"
        key = view.options.save_key
        if row.add("save history", face, hint, key="" if view.selection else key):
            actions.save_history(view)
        if view.selection:
            face = f"The selection: {text.counted(len(view.chosen()), 'frame')}"
            if row.add("save selection", face, hint, key=key):
                actions.save_selection(view)
        else:
            row.say("Drag in the history to select some.")


def _record_row(row: Buttons, controls: Controls, status: SaveStatus) -> None:
    row.heading("Record", HEADING_EM)
    if status.streamed_frames is None:
        if row.add("start", "Until I stop", "Write each frame to disk as it comes"):
            controls.start_streaming()
        for count in NEXT_FRAMES:
            if row.add(f"next {count}", f"Next {count:,} frames"):
                controls.start_streaming(count)
    elif row.add("stop", "Stop", is_lit=True):
        controls.stop_streaming()
    else:
        row.say(f"Recording: {text.counted(status.streamed_frames, 'frame')}", theme.BAD)


def _options_row(
    row: Buttons, controls: Controls, status: SaveStatus, has_thumbnails: bool
) -> None:
    row.heading("Options", HEADING_EM)
    hint = f"With the {status.frames_before_a_hitch} frames before it"
    if row.check("each hitch", "Save each hitch", hint, status.saves_hitches):
        controls.set_saves_hitches(not status.saves_hitches)
    hint = "So that the capture reads the same on another machine"
    if row.check("sources", "Include source files", hint, status.includes_sources):
        controls.set_includes_sources(not status.includes_sources)
    hint = "Small pictures of the game. Whoever gets the file sees what was on the screen"
    if has_thumbnails and row.check(
        "thumbnails", "Include thumbnails", hint, status.includes_thumbnails
    ):
        controls.set_includes_thumbnails(not status.includes_thumbnails)
