"""What our keys do in a game whose panels are in a second window."""

from collections.abc import Callable

from framescope.core.own_imports import own_imports
from framescope.options import Options
from framescope.view.source import CaptureSource


def actions_by_key(source: CaptureSource, options: Options) -> dict[str, Callable[[], None]]:
    """Return the actions under their keys' names. The mode key is left to the game."""
    controls = source.controls
    assert controls

    def toggle_pause() -> None:
        if source.held is None:
            source.hold(source.latest())
        else:
            source.resume()

    def log_frame() -> None:
        with own_imports:
            from framescope.core.analysis.calls import frame_tree

        frame_tree.log(source.held or source.latest())

    return {  # where two share a key, the later one has it, as in the overlay
        options.freeze_key.lower(): controls.freeze,
        options.log_key.lower(): log_frame,
        options.save_key.lower(): lambda: controls.save(
            source.held.frames if source.held else None
        ),
        options.pause_key.lower(): toggle_pause,
    }
