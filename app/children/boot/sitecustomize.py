"""Runs as each child Python starts, and imports framescope once that imports a window library.

Any Python may run this, even version 2 or one with no framescope. So it has no annotations, prints
nothing, and imports no module that the game could have its own version of.
"""

# ruff: noqa: ANN001, ANN202, ANN204, UP031, UP036, TID251
# mypy: allow-untyped-defs, allow-untyped-calls

import os
import sys
import time


def _post(kind):
    """Leave a note with no text, as Ledger.post() would."""
    name = "%020d-%d.%s" % (time.time() * 1e9, os.getpid(), kind)
    try:  # noqa: SIM105
        open(os.path.join(os.environ["FRAMESCOPE_CHILDREN_LEDGER"], name), "w").close()
    except (KeyError, OSError):
        pass


class _Lookout:
    """A finder that finds nothing itself."""

    def __init__(self, libraries):
        self._libraries = libraries

    def find_spec(self, name, path=None, target=None):
        if name not in self._libraries:
            return None
        self._libraries = ()
        try:
            __import__("framescope.cli.child_run")  # the package sees the variables, and attaches
        except Exception:
            _post("unequipped")
            return None
        # The import that we are part of has passed the place of framescope's own finder.
        return sys.modules["_frozen_importlib"]._find_spec(name, path, target)


def _boot():
    folder = os.path.normcase(os.path.dirname(os.path.abspath(__file__)))
    sys.path[:] = [each for each in sys.path if os.path.normcase(each) != folder]
    _post("python")
    if sys.version_info[0] >= 3:
        libraries = os.environ.get("FRAMESCOPE_CHILDREN_LIBRARIES", "").split()
        sys.meta_path.insert(0, _Lookout(libraries))


if __name__ == "sitecustomize":
    _boot()
    _this = sys.modules.pop(__name__)  # held, since Python 2 would clear its names
    __import__(__name__)  # the one that ours hid. If there is none, `site` expects the ImportError
