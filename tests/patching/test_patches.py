"""Patches come off again, whatever kind of module they were put on."""

import sys
from types import ModuleType

from framescope.patching.patches import Patches


def test_a_name_that_a_module_makes_lazily_is_given_back(monkeypatch):
    library, game = ModuleType("library"), ModuleType("game")
    library.__getattr__ = lambda name: len
    monkeypatch.setitem(sys.modules, "game", game)
    patches = Patches()
    patches.hook(library, "flip", lambda real, *args: real(*args))
    patches.rebind_imported_names()
    game.flip = library.flip
    patches.undo()
    assert library.flip is len and game.flip("ab") == 2
