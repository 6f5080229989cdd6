"""Works out what the name after `framescope run` stands for."""

import os
import re
import warnings
from importlib.util import find_spec

from framescope.cli.launcher import Game, Starter
from framescope.cli.pygame_zero import needs_pgzrun
from framescope.cli.terminal import UsageError, say

_PYGAME_ZERO_COMMANDS = ("pgzrun", "pgzrun.exe", "pgzero")
_SHELL_SUFFIXES = (".sh", ".bat", ".cmd")
_NO_PYGAME_ZERO = "Pygame Zero is not installed for this Python (pip install pgzero)"


def identified(game: Game) -> Game:
    """Return `game` with the way to start it. Raises UsageError if there is no such game."""
    target = game.target
    if os.path.basename(target) in _PYGAME_ZERO_COMMANDS and (
        game.starter == Starter.MODULE or not os.path.isdir(target)
    ):
        return _behind_pgzrun(game)
    if game.starter == Starter.MODULE:
        return game
    if not os.path.exists(target):
        return _installed_command(game)
    if target.lower().endswith(_SHELL_SUFFIXES):
        return game._replace(starter=Starter.SHELL)
    is_for_pygame_zero = _is_for_pygame_zero(target)
    if is_for_pygame_zero is None and find_spec("pgzero"):
        remedy = f"If the game is written for Pygame Zero, use `framescope run pgzrun {target}`."
        return game._replace(remedy=remedy)
    if is_for_pygame_zero:
        if find_spec("pgzero"):
            return game._replace(starter=Starter.PYGAME_ZERO)
        say(f"{target} seems to be written for `pgzrun`, but {_NO_PYGAME_ZERO}")
    return game


def _is_for_pygame_zero(path: str) -> bool | None:
    if not (os.path.isfile(path) and path.lower().endswith((".py", ".pyw"))):
        return False  # a pipe can be read only once
    try:
        with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
            return needs_pgzrun(file.read())
    except OSError:
        return False


def _behind_pgzrun(command: Game) -> Game:
    if not command.arguments:
        raise UsageError(f"name the game after {command.target}")
    script, *arguments = command.arguments
    if not find_spec("pgzero"):
        raise UsageError(_NO_PYGAME_ZERO)
    if script.startswith("-") or os.path.isdir(script):  # only its own command knows these
        return Game("pgzero", Starter.MODULE, command.arguments)
    if not os.path.exists(script):
        raise UsageError(f"cannot open {script!r}: no such file")
    return Game(script, Starter.PYGAME_ZERO, arguments)


def _installed_command(game: Game) -> Game:
    from importlib.metadata import entry_points

    name, hint = game.target, ""
    if re.fullmatch(r"(pythonw?[\d.]*|py)(\.exe)?", name):
        hint = f" (leave {name} out: `framescope run game.py`)"
    elif not name.endswith(".py"):
        hint = f" (for a module, use -m {name})"
        for entry in entry_points(name=name.removesuffix(".exe")):
            if entry.group in ("console_scripts", "gui_scripts"):
                function = f"{entry.module}:{entry.attr}"
                return game._replace(starter=Starter.COMMAND, function=function)
    raise UsageError(f"cannot open {name!r}: no such file{hint}")
