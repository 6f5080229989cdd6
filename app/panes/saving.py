"""Saving the history or a selection, and recording to disk."""

from functools import partial

from framescope.core import text
from framescope.core.live.saves import FRAMES_BEFORE_A_HITCH, default_folder
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.pane import Pane, hint_of, say_why_empty
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

NEXT_FRAMES = (60, 600, 3600)
HEADING_EM = 4


class SavingPane(Pane):
    title, hint = "Save", "Save a capture, to open later with `framescope view`"

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, captures = self.view, self.view.saves
        assert captures
        first, rest = self.split(canvas, area)
        first.heading("Save", HEADING_EM)
        key = f"{view.options.save_key.upper()} saves the selection, or else the history"
        if first.add(
            "save history", f"The history: {text.counted(len(view.capture), 'frame')}", key
        ):
            view.save(selected_only=False)
        if view.selection:
            frames = text.counted(len(view.chosen()), "frame")
            if first.add("save selection", f"The selection: {frames}", key):
                view.save()
        else:
            first.say("Drag in the history to select some.")

        second, rest = self.split(canvas, rest)
        second.heading("Record", HEADING_EM)
        if not captures.stream:
            if second.add("start", "Until I stop", "Write each frame to disk as it comes"):
                captures.attempt(captures.start)
            for count in NEXT_FRAMES:
                if second.add(f"next {count}", f"Next {count:,} frames"):
                    captures.attempt(partial(captures.start, frames=count))
        elif second.add("stop", "Stop", is_lit=True):
            captures.stop()
        else:
            second.say(f"Recording: {text.counted(captures.streamed_frames, 'frame')}", theme.BAD)

        third, rest = self.split(canvas, rest)
        third.heading("Options", HEADING_EM)
        hint = f"With the {FRAMES_BEFORE_A_HITCH} frames before it"
        if third.check("each hitch", "Save each hitch", hint, bool(captures.hitch_folder)):
            captures.hitch_folder = None if captures.hitch_folder else default_folder()
        hint = "So that the capture reads the same on another machine"
        if third.check("sources", "Include the source files", hint, captures.with_sources):
            captures.with_sources = not captures.with_sources
        say_why_empty(canvas, rest, text.printable(view.news or f"Files go to {default_folder()}"))
        return hint_of(first) or hint_of(second) or hint_of(third)
