"""Whose code a sampled function is, for the samplers of lines and of allocations."""

from framescope.core import extension
from framescope.core.game_code import GameCode
from framescope.core.model.samples import Owner

MAX_MODULES = 4096  # that are remembered


class Owners:
    def __init__(self, game_code: GameCode) -> None:
        self._game_code = game_code
        self._modules: dict[tuple[int, str], str] = {}

    def of(self, function: str, file: str, globals_at: int) -> tuple[str, Owner]:
        """Return the function's module and its owner, given the address of its globals."""
        if (module := self._modules.get((globals_at, file))) is None:
            if len(self._modules) >= MAX_MODULES:
                self._modules.clear()
            module = extension.native.module_name_at(globals_at, file)
            self._modules[globals_at, file] = module
        if self._game_code.is_game_function(function, file, module):
            return module, Owner.GAME
        return module, Owner.FRAMESCOPE if self._game_code.is_ours(module) else Owner.LIBRARY
