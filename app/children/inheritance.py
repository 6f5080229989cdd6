"""The environment variables by which a child process learns that it may be the game."""

import dataclasses
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from framescope.options import Options

# boot/sitecustomize.py and the package's __init__.py spell out the first three.
OPTIONS = "FRAMESCOPE_CHILDREN"
LIBRARIES = "FRAMESCOPE_CHILDREN_LIBRARIES"
LEDGER = "FRAMESCOPE_CHILDREN_LEDGER"
PLAN = "FRAMESCOPE_CHILDREN_PLAN"
_NAMES = OPTIONS, LIBRARIES, LEDGER, PLAN
_BOOT_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "boot")


def inherited_options() -> Options:
    return Options(**json.loads(os.environ[OPTIONS]))


def _paths(environment: Mapping[str, str]) -> list[str]:
    """Return the entries of PYTHONPATH that are not ours."""
    entries = text.split(os.pathsep) if (text := environment.get("PYTHONPATH")) else []
    return [entry for entry in entries if entry != _BOOT_FOLDER]


def _as_text(environment: Mapping[Any, Any]) -> dict[str, str]:
    return {os.fsdecode(name): os.fsdecode(value) for name, value in environment.items()}


def without_ours(environment: Mapping[Any, Any]) -> dict[str, str]:
    """Return a copy of `environment` with which no child is profiled."""
    copy = _as_text(environment)
    paths = _paths(copy)
    kept = {name: value for name, value in copy.items() if name not in (*_NAMES, "PYTHONPATH")}
    return kept | {"PYTHONPATH": os.pathsep.join(paths)} if paths else kept


class Inheritance:
    """What this process passes on: `options`, and what it has of `run` from its own parent."""

    def __init__(self, options: Options, libraries: Iterable[str]) -> None:
        folder = options.save_hitches and os.path.abspath(options.save_hitches)
        settings = dataclasses.asdict(options) | {"save_hitches": folder}
        self._variables = {name: os.environ[name] for name in _NAMES if name in os.environ}
        self._is_inherited = OPTIONS in self._variables
        self._variables |= {OPTIONS: json.dumps(settings), LIBRARIES: " ".join(sorted(libraries))}

    def added_to(self, environment: Mapping[Any, Any]) -> dict[str, str]:
        """Return a copy of `environment` with which a child is profiled."""
        copy = _as_text(environment)
        paths = os.pathsep.join([_BOOT_FOLDER, *_paths(copy)])
        return copy | self._variables | {"PYTHONPATH": paths}

    def export(self) -> None:
        """Put it into this process's own environment, or back into it."""
        os.environ.update(self.added_to(os.environ).items() - os.environ.items())

    def withdraw(self) -> None:
        """Take it out again, unless it is the parent's."""
        if not self._is_inherited:
            kept = without_ours(os.environ)
            for name in os.environ.keys() - kept.keys():
                del os.environ[name]
            os.environ.update(kept.items() - os.environ.items())
