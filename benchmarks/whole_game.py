"""Two of pygame's own examples, alone and under each profiler, started as its users start it."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from timing import interleave, show_ratio

GAMES = {"aliens": ["aliens.py"], "testsprite, 1,000 sprites": ["testsprite.py", "1000"]}
ROUNDS = 3
PLAYER = str(Path(__file__).with_name("played_game.py"))


def launchers() -> dict[str, list[str]]:
    """Return what comes before a script, for each profiler that is installed."""
    python = sys.executable
    found = {"alone": [python]}
    for mode in ("hidden", "hud", "full"):
        found[f"framescope, {mode}"] = [python, "-m", "framescope", "run", "--overlay", mode]
    if py_spy := shutil.which("py-spy"):
        found["py-spy"] = [py_spy, "record", "--output", "flame.svg", "--", python]
    for module in ("pyinstrument", "viztracer", "cProfile"):
        if importlib.util.find_spec(module):
            found[module] = [python, "-m", module]
    return found


def frame_ns(folder: Path, launcher: list[str], game: list[str]) -> float:
    result = folder / "result"
    result.unlink(missing_ok=True)
    command = [*launcher, PLAYER, str(result), *game]
    ended = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if not result.exists():
        sys.exit(f"{' '.join(command)} ended early:\n{ended.stdout}{ended.stderr}")
    return float(result.read_text())


def main() -> None:
    pygame = importlib.util.find_spec("pygame")
    assert pygame and pygame.origin
    with tempfile.TemporaryDirectory() as temporary:
        # A copy, since installed code would count as a library's.
        folder = Path(temporary, "games")
        shutil.copytree(Path(pygame.origin).with_name("examples"), folder)
        os.environ.update(XDG_CONFIG_HOME=temporary, SDL_AUDIODRIVER="dummy")
        os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"  # as on Windows
        for title, game in GAMES.items():
            print(f"  {title}")
            runs = {
                name: partial(frame_ns, folder, each, game) for name, each in launchers().items()
            }
            rounds = interleave(runs, ROUNDS)
            for name in runs:
                show_ratio(rounds, name, "alone")


main()
