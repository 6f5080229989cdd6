"""The end of a run: its files, and the lines that say what was saved and found."""

from collections.abc import Callable

from framescope.core.formats import atomic_write
from framescope.core.model.capture import Capture
from framescope.core.model.samples import SAMPLES
from framescope.core.notices import Boundary
from framescope.core.own_imports import own_imports
from framescope.core.text import counted
from framescope.stage.screenshot import Screenshot

LEAST_SUMMED_NS = 250_000_000  # a shorter program with one frame or none gets no summary


def _is_worth_a_summary(capture: Capture) -> bool:
    if len(capture) > 1:
        return True
    run = capture.frames[0] if len(capture) else capture.unfinished
    return bool(run and SAMPLES in run.attachments and run.duration_ns >= LEAST_SUMMED_NS)


class Ending:
    def __init__(self, say: Callable[[str], None]) -> None:
        self.say = say
        self.lacks_a_file = False

    def write_capture(
        self, path: str, take: Callable[[], Capture], sources: bool, thumbnails: bool = False
    ) -> None:
        def write() -> str:
            capture = take()
            capture.save(path, sources=sources, thumbnails=thumbnails)
            return counted(len(capture), "frame")

        self._write(path, write)

    def write_screenshot(self, path: str, shot: Screenshot | None) -> None:
        def write() -> str:
            if not (shot and shot.picture):
                raise OSError("no frame could be read from a window")
            with atomic_write.replacing(path) as file:
                file.write(shot.picture.png())
            return f"a screenshot of frame {shot.frame}"

        self._write(path, write)

    def _write(self, path: str, write: Callable[[], str]) -> None:
        """Call `write`, which returns what it saved, and tell the user."""
        try:
            self.say(f"saved {write()} to {path}")
        except Exception as error:
            self.lacks_a_file = True
            self.say(atomic_write.failure(path, error))

    def sum_up(self, capture: Capture) -> None:
        if _is_worth_a_summary(capture):
            with Boundary("the summary"), own_imports:
                from framescope.cli.reporters import report_text
                from framescope.core.analysis import report

                for line in report_text.brief(report.report(capture, report.SUMMARY)):
                    self.say(line)
