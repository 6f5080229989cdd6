"""Sites: a name, a kind, a file and a line, stored once and referred to by number."""

import itertools
from collections import Counter
from enum import IntEnum
from types import FrameType
from typing import NamedTuple

from framescope.core.model.tables import Table
from framescope.core.notices import warn_once
from framescope.core.own_imports import own_imports

MAX_SITES = 65536
MAX_NAMES_PER_LINE = 4096  # so that one f-string cannot crowd out the rest of the game
MAX_NAME_LENGTH = 512
TOO_MANY_NAMES = 0
# A capture's table: a library call's name, and that of the function behind it.
FUNCTION_NAMES = "function_names"
# Another: a library call's name, file and line, and the columns that a sample of it has.
CALL_COLUMNS = "call_columns"

_IMPORTLIB = (
    *("importlib", "importlib._bootstrap", "importlib._bootstrap_external"),
    *("_frozen_importlib", "_frozen_importlib_external"),
)
# The waits that last as long as the display or the GPU needs. Any other is the game's choice.
_PRESENTS = {"present", "glFinish", "Context.finish", "upload", "acquire", "submit"}
_BLOCKING = {
    *(f"{owner}.acquire" for owner in ("lock", "RLock", "Semaphore")),
    *(f"{owner}.__enter__" for owner in ("lock", "RLock")),  # Python 3.14 reports these calls
    *(f"{owner}.wait" for owner in ("Event", "Condition", "Barrier")),
    *("Thread.join", "Queue.get", "Queue.join", "SimpleQueue.get", "Future.result"),
}


class Kind(IntEnum):
    """What a site is. The C extension and saved files rely on these values."""

    SCOPE = 0
    GPU = 1
    WAIT = 2
    OVERLAY = 3
    COUNTER = 4
    MARK = 5
    CALL = 6  # of one of the game's functions
    LIBRARY = 7  # a call from the game into a library
    GC = 8
    IMPORT = 9

    @property
    def label(self) -> str:
        return "call" if self == Kind.LIBRARY else self.name.lower()


# A mask of kinds. A collection is in it so that it is taken out of whatever it interrupts.
NOT_WORK = 1 << Kind.WAIT | 1 << Kind.OVERLAY | 1 << Kind.GC


class Site(NamedTuple):
    name: str
    kind: Kind
    file: str = ""
    line: int = 0

    @property
    def waits_for_threads(self) -> bool:
        return self.kind == Kind.LIBRARY and self.name in _BLOCKING

    @property
    def is_sleep(self) -> bool:
        """Whether it is a wait that the game chose: a limiter, a sleep or a wait for events."""
        return self.kind == Kind.WAIT and self.name not in _PRESENTS


def place(frame: FrameType | None) -> tuple[str, int]:
    """Return the file and line at which a Python frame stands."""
    return (frame.f_code.co_filename, frame.f_lineno or 0) if frame else ("", 0)


def _importer(frame: FrameType | None) -> FrameType | None:
    """Return the code that asked for an import, past importlib's own frames."""
    while frame and frame.f_back and frame.f_globals.get("__name__") in _IMPORTLIB:
        frame = frame.f_back
    return frame


def names_for(name: str, function_names: Table) -> set[str]:
    """Return `name`, and the names of the calls that run the library's function of that name."""
    return {name, *(str(call) for call, function in function_names.rows() if function == name)}


def shorten(text: str) -> str:
    """Return `text`, cut to MAX_NAME_LENGTH with an ellipsis if it is longer."""
    return text if len(text) <= MAX_NAME_LENGTH else text[: MAX_NAME_LENGTH - 1] + "…"


class Sites:
    """All sites, by number. It only ever grows, so captures share it.

    It takes no lock, since a finaliser may re-enter it.
    """

    def __init__(self, drops: Counter[str]) -> None:
        self.kinds = bytearray(MAX_SITES)
        self._drops = drops
        self._sites = {TOO_MANY_NAMES: Site("(too many names)", Kind.SCOPE)}
        self._numbers: dict[tuple[str, int, str, int], int] = {}
        self._names_per_line: Counter[tuple[str, int]] = Counter()
        self._next_number = itertools.count(1)

    def __getitem__(self, number: int) -> Site:
        return self._sites[number]

    def __len__(self) -> int:
        return len(self._sites)

    def items(self) -> list[tuple[int, Site]]:
        return list(self._sites.copy().items())

    def restore(self, number: int, site: Site) -> None:
        """Add `site` under a number that a file's reader has chosen."""
        self._sites[number] = site
        self.kinds[number] = site.kind

    def locate(self, name: object, kind: int, frame: FrameType | None) -> int:
        """Return the number of the site at which a Python frame stands."""
        if kind == Kind.IMPORT:
            kind, frame = Kind.OVERLAY if own_imports.is_importing else kind, _importer(frame)
        return self.intern(name, kind, *place(frame))

    def intern(self, name: object, kind: int, file: str = "", line: int = 0) -> int:
        """Return a site's number, adding it if it is new. Past the limits, TOO_MANY_NAMES."""
        key = (shorten(str(name)), kind, file, line)
        return self._numbers.get(key) or self._add(key)

    def _add(self, key: tuple[str, int, str, int]) -> int:
        name, kind, file, line = key
        crowded = self._names_per_line[file, line] >= MAX_NAMES_PER_LINE
        number = MAX_SITES if crowded else next(self._next_number)
        if number >= MAX_SITES:
            self._drops["names"] += 1
            warn_once(
                "names",
                f"{file}:{line}: too many distinct names, so further ones are shown as "
                "'(too many names)'. Use a fixed name, and tag() for what varies",
            )
            return TOO_MANY_NAMES
        self._names_per_line[file, line] += 1
        self._sites[number] = Site(name, Kind(kind), file, line)
        self.kinds[number] = kind
        return self._numbers.setdefault(key, number)
