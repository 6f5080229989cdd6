"""`view`."""

from framescope.cli.file_commands import load
from framescope.cli.terminal import UsageError
from framescope.core.live.saves import default_folder
from framescope.core.notices import UnsupportedError
from framescope.viewer import window


def show(path: str | None, earlier_path: str | None) -> None:
    """Run the viewer. The files are read first, so that a bad one opens no window."""
    file, earlier = ((each, load(each)) if each else None for each in (path, earlier_path))
    try:
        window.show(file, earlier, default_folder())
    except UnsupportedError as error:
        raise UsageError(error) from None
