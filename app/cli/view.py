"""`view`."""

from framescope.cli.file_commands import load
from framescope.cli.terminal import UsageError
from framescope.core.formats.limits import CaptureError
from framescope.core.live.saves import default_folder
from framescope.core.notices import UnsupportedError
from framescope.link.followed_file import FollowedFile
from framescope.options import Options
from framescope.viewer import window


def show(path: str | None, earlier_path: str | None) -> None:
    """Run the viewer. The files are read first, so that a bad one opens no window."""
    file, earlier = ((each, load(each)) if each else None for each in (path, earlier_path))
    try:
        window.show(file, earlier, default_folder())
    except UnsupportedError as error:
        raise UsageError(error) from None


def follow(path: str) -> None:
    """Run the viewer on a file that is being streamed to, or soon will be."""
    try:
        source = FollowedFile(path)
        source.receive()
        if source.problem:
            raise UsageError(source.problem)
        window.run_to_the_end(window.LiveViewer(source, Options(), default_folder()))
    except (CaptureError, UnsupportedError) as error:
        raise UsageError(error) from None
