"""The process that `--window` starts. Its standard input and output are pipes to the game."""

import json
import os
import sys

from framescope.core.notices import UnsupportedError
from framescope.link.game_pipes import GamePipes
from framescope.options import Options

NICENESS = 5  # the game comes first, where the two share a processor


def main(greeting_text: str) -> None:
    """Show the game's frames until the window is closed."""
    pipes = GamePipes.inherited()  # before the slow imports: the game may end at once
    if sys.platform != "win32":
        os.nice(NICENESS)
    from framescope.core.live.saves import default_folder
    from framescope.link.piped_source import PipedSource
    from framescope.viewer import window

    greeting = json.loads(greeting_text)
    source = PipedSource(pipes, greeting["program"])
    try:
        viewer = window.LiveViewer(source, Options(**greeting["options"]), default_folder())
    except UnsupportedError as error:
        sys.exit(str(error))
    pipes.send("opened", os.getpid())
    window.run_to_the_end(viewer)
    pipes.send("closed")
