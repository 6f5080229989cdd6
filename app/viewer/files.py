"""Opening, comparing with and saving the viewer's files."""

from framescope.core.formats.limits import CaptureError
from framescope.core.formats.registry import suffix_of
from framescope.core.model.capture import Capture
from framescope.core.model.samples import SAMPLING
from framescope.view.state import Baseline, ViewState
from framescope.viewer.file_source import FileSource, read_capture
from framescope.viewer.followed import Followed


class Files:
    """Each action returns the problem that stopped it, in words, or an empty string."""

    def __init__(self, view: ViewState, source: FileSource | Followed) -> None:
        self._view, self._source = view, source

    @property
    def path(self) -> str:
        """The path of the file that is open, if one is, or of the game that is followed."""
        return self._source.path

    @property
    def can_open(self) -> bool:
        """Whether another file can take the place of what is shown."""
        return isinstance(self._source, FileSource)

    @property
    def status(self) -> str:
        """What the user should know of the game or the file that is followed, if anything."""
        return "" if isinstance(self._source, FileSource) else self._source.status

    def open(self, path: str, capture: Capture | None = None) -> str:
        """Show a file, at its worst frame. Give `capture` if it has been read already."""
        if not isinstance(self._source, FileSource):
            return "this window follows a game: open files with `framescope view`"
        try:
            capture = (capture or read_capture(path)).viewable()
        except CaptureError as error:
            return str(error)
        view = self._view
        self._source.open(path, capture)
        view.sync(refresh=True)
        view.selection = view.inspected = None
        table = view.table
        if capture.has_frames and len(capture.frames) > 1:
            worst = 1 + int(table.duration_ns[1:].argmax())  # the first frame is start-up
            view.viewport.fit(int(table.start_ns[max(1, worst - 1)]), int(table.end_ns[worst]))
        else:
            view.fit_all()
        has_answer = capture.has_frames or SAMPLING in capture.attachments
        view.open_pane = "summary" if has_answer else "statistics"
        return ""

    def compare_with(self, path: str, capture: Capture | None = None) -> str:
        """Compare the open file with an earlier one."""
        try:
            self._view.baseline = Baseline(path, capture or read_capture(path))
        except CaptureError as error:
            return str(error)
        self._view.open_pane = "compare"
        return ""

    def save_as(self, path: str) -> str:
        """Save the selected frames, or else the whole file."""
        view = self._view
        capture = view.capture.of_frames(view.chosen_frames()) if view.selection else view.whole
        try:
            suffix_of(path)
            if how := view.controls and view.controls.save_status():
                capture.save(path, sources=how.includes_sources, thumbnails=how.includes_thumbnails)
            else:
                capture.save(path)
        except (OSError, ValueError) as error:
            return str(error)
        view.tell(f"saved {path}")
        return ""
