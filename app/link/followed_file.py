"""An .fscope file that is still being written, as the source of a view."""

import glob
import os
from dataclasses import replace

from framescope.core import text
from framescope.core.formats import registry
from framescope.core.formats.fscope.growing import GrowingArchive
from framescope.core.formats.limits import CaptureError
from framescope.core.model.capture import Capture
from framescope.link.follower import Follower

SUFFIX = ".fscope"


class FollowedFile(Follower):
    """The file may not exist yet. It is opened anew for each look, so that it can be renamed."""

    def __init__(self, path: str) -> None:
        """Raises CaptureError if no such file could be followed."""
        if not path.lower().endswith(SUFFIX):
            raise CaptureError(f"cannot follow {path!r}: only an {SUFFIX} file can be followed")
        if not os.path.isdir(os.path.dirname(path) or "."):
            raise CaptureError(f"cannot follow {path!r}: its folder does not exist")
        super().__init__(path)
        self.problem = ""  # why the rest of it cannot be read
        self._archive = GrowingArchive()
        self._whole: Capture | None = None
        self._growing = _newest_version(path)
        self.status = f"Waiting for the first frame of {os.path.basename(path)}"

    def latest(self) -> Capture:
        return self._whole or super().latest()

    def receive(self) -> bool:
        if self.has_ended:
            return False
        try:
            return self._read_on()
        except FileNotFoundError:  # it is yet to be made, or has been given its final name
            self._growing = self.path
            return False
        except (OSError, MemoryError) as error:
            self.problem = text.read_failure(self.path, error)
        except CaptureError as error:
            self.problem = f"cannot read {self.path!r}: {error}"
        self._end(self.problem)
        return True

    def _read_on(self) -> bool:
        with open(self._growing, "rb") as file:
            added = self._archive.read_on(file)
        if not added:
            return False
        self._about = replace(added, kept=(), unfinished=None)
        self._add(added.frames, added.thumbnails)
        self.status = "" if self.frame_count else self.status
        if self._archive.has_ended:
            self._whole = registry.load(self._growing)
            self._end(f"{os.path.basename(self.path)} is complete")
        return True


def _newest_version(path: str) -> str:
    """Return the file that is being streamed to. One that is to replace `path` has another name."""
    partial = glob.glob(f"{glob.escape(path[: -len(SUFFIX)])}.partial*{SUFFIX}")
    return max([path, *partial], key=_written_s)


def _written_s(path: str) -> float:
    try:
        return os.path.getmtime(path)
    except OSError:
        return 0
