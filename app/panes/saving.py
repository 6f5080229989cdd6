"""Saving the history or a selection, and recording to disk."""

from functools import partial

from framescope.captures import default_folder
from framescope.core import text
from framescope.layout.area import Area
from framescope.layout.details import Details
from framescope.panes.pane import Pane, hint_of, say_why_empty
from framescope.widgets import theme
from framescope.widgets.canvas import Canvas

NEXT_FRAMES = (60, 600, 3600)


class SavingPane(Pane):
    title, hint = "Save", "Save a capture, to open later with `framescope view`"

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        view, captures = self.view, self.view.captures
        assert captures
        first, rest = self.split(canvas, area)
        key = view.options.save_key.upper()
        if first.add("save history", "Save the history", f"All that the frame graph shows ({key})"):
            view.save(selected_only=False)
        if not view.selection:
            first.say("Drag in the history to save only some frames.")
        elif first.add("save selection", "Save the selected frames"):
            view.save()

        second, rest = self.split(canvas, rest)
        if not captures.stream:
            if second.add("start", "Record", "Write each frame to disk, until you stop"):
                captures.attempt(captures.start)
            for count in NEXT_FRAMES:
                if second.add(f"next {count}", f"Next {count:,} frames"):
                    captures.attempt(partial(captures.start, frames=count))
        elif second.add("stop", "Stop", is_lit=True):
            captures.stop()
        else:
            second.say(f"Recording: {captures.streamed_frames:,} frames", theme.BAD)

        third, rest = self.split(canvas, rest)
        if third.add(
            "each hitch",
            "Save each hitch",
            "With the second before it",
            bool(captures.hitch_folder),
        ):
            captures.hitch_folder = None if captures.hitch_folder else default_folder()
        hint = "So that the capture reads the same on another machine"
        if third.add("sources", "Include the source files", hint, captures.with_sources):
            captures.with_sources = not captures.with_sources
        say_why_empty(canvas, rest, text.printable(view.news or f"Files go to {default_folder()}"))
        return hint_of(first) or hint_of(second) or hint_of(third)
