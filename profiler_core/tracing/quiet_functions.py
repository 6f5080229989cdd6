"""Decides inside which muted functions Python 3.11's frame hook may step aside.

The C tracer finds those that have called nothing with a span. This adds what they might yet call:
one that names a function of the game that is not muted keeps the hook.
"""

from collections import defaultdict
from types import CodeType

from framescope.core.tracing.roles import CO_OPTIMIZED


class QuietFunctions:
    def __init__(self) -> None:
        self.muted: dict[int, CodeType] = {}  # by site
        self._defined: defaultdict[str, set[tuple[str, int]]] = defaultdict(set)

    def note(self, code: CodeType) -> None:
        """Note code of the game that is running, and the functions that it defines."""
        for each in (code, *code.co_consts):
            if isinstance(each, CodeType) and each.co_flags & CO_OPTIMIZED:
                self._defined[_name_of(each)].add(_place_of(each))

    def verdicts(self) -> list[tuple[CodeType, bool]]:
        """Return each muted function, and whether it may be quiet."""
        muted = set(map(_place_of, self.muted.values()))
        defined = self._defined
        return [
            (code, all(defined[name] <= muted for name in code.co_names if name in defined))
            for code in self.muted.values()
        ]


def _name_of(code: CodeType) -> str:
    """Return the name by which a function is called: for a constructor, its class's."""
    return code.co_qualname.removesuffix(".__init__").rpartition(".")[-1]


def _place_of(code: CodeType) -> tuple[str, int]:
    return code.co_filename, code.co_firstlineno
