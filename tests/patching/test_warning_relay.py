"""A hooked function's warnings are those that it gives without the hook."""

import sys
import textwrap

import pytest

from harness.driver import framescope, run

GAME = """
    import logging, warnings
    class Warns(logging.Handler):
        def emit(self, record):
            # From here, 2 is Handler.handle(), and 3 is Logger.callHandlers(), which we hook.
            warnings.warn(f"level {record.msg}", stacklevel=record.msg)
    log = logging.getLogger("game")
    log.addHandler(Warns())
    for level in (3, 4, 4, 5):
        log.error(level)

    import sfml  # the game's own: we watch for this name
    import pygame
    for _ in range(2):
        pygame.display.set_mode((64, 64), pygame.SCALED)
    pygame.display.set_mode((64, 64), pygame.SCALED)
    warnings.filterwarnings("error", module="__main__")
    try:
        pygame.display.set_mode((64, 64), pygame.SCALED)
    except Warning as warning:
        print("raised", warning)
"""


@pytest.mark.usefixtures("display")
def test_warnings_keep_their_lines_filters_and_counts(tmp_path):
    (tmp_path / "game.py").write_text(textwrap.dedent(GAME))
    (tmp_path / "sfml.py").write_text(
        "import warnings; warnings.warn('old', DeprecationWarning, 2)"
    )
    slow = {"SDL_RENDER_DRIVER": "software"}  # of which pygame warns
    alone = run([sys.executable, "game.py"], tmp_path, **slow)
    assert alone.stderr.count("no fast renderer") == 2 and "old" in alone.stderr, alone.stderr
    ours = framescope("run", "--overlay=off", "game.py", cwd=tmp_path, **slow)
    assert ours.stderr.partition("framescope: no")[0].splitlines() == alone.stderr.splitlines()
    assert ours.stdout == alone.stdout != ""
