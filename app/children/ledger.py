"""The temporary folder in which the processes of one run leave notes for the supervisor.

A note is a file named TIME-PID.KIND. Files reach where a launcher closes every pipe, and need no
socket. Once the supervisor has gone, so has the folder.
"""

import contextlib
import itertools
import os
from enum import StrEnum, auto
from typing import NamedTuple

from framescope.children import inheritance
from framescope.core import real_time


class NoteKind(StrEnum):
    STARTING = auto()  # it is about to start a program, which the text names if it is likely Python
    STARTED = auto()  # it has: the text is the new process's id
    PYTHON = auto()  # it is a Python, which has just begun
    UNEQUIPPED = auto()  # it has imported a window library, and cannot import framescope
    LOADING = auto()  # it has imported a window library
    WINDOW = auto()  # it has a window, and is being profiled
    LINES = auto()  # the text is what it has to tell the user
    FRAMELESS_PROGRAM = auto()  # the one that was run has ended with no frames. The text says why
    FRAMELESS_CHILD = auto()  # so has another, which had a window
    FAILED = auto()  # it had a window, and the text names the exception that ended it
    FINISHED = auto()  # it has written and said all that it had
    LACKS_FILE = auto()  # it could not write a file that was asked for


class Note(NamedTuple):
    kind: NoteKind
    pid: int
    text: str = ""


class Ledger:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._stamp_ns = 0

    @classmethod
    def inherited(cls) -> "Ledger | None":
        folder = os.environ.get(inheritance.LEDGER)
        return cls(folder) if folder else None

    def post(self, kind: NoteKind, text: str = "") -> bool:
        """Leave a note. Return False if the supervisor has gone."""
        self._stamp_ns = max(self._stamp_ns + 1, round(real_time.time() * 1e9))
        path = os.path.join(self.folder, f"{self._stamp_ns:020}-{os.getpid()}.{kind}")
        try:
            with open(f"{path}.partial", "wb") as file:
                file.write(text.encode(errors="backslashreplace"))
            os.replace(file.name, path)
        except OSError:
            return False
        return True

    def take(self) -> list[Note]:
        """Remove the notes and return them, oldest first."""
        notes = []
        for name in sorted(os.listdir(self.folder)):
            stem, _, kind = name.partition(".")
            if kind in list(NoteKind):
                with contextlib.suppress(OSError):  # on Windows, its writer may still have it open
                    with open(os.path.join(self.folder, name), "rb") as file:
                        text = file.read().decode()
                    os.remove(file.name)
                    notes.append(Note(NoteKind(kind), int(stem.partition("-")[2]), text))
        return notes

    def claim_number(self) -> int:
        """Return a number for the caller's files that no other game has. The first is 1."""
        for number in itertools.count(1):
            try:
                open(self._claim_path(number), "xb").close()
            except FileExistsError:
                continue
            except OSError:
                break
            return number
        return os.getpid()

    @property
    def has_game(self) -> bool:
        """Whether any process has had a frame."""
        return os.path.exists(self._claim_path(1))

    def _claim_path(self, number: int) -> str:
        return os.path.join(self.folder, f"game-{number}")

    def capture_path(self, pid: int) -> str:
        """Return where a process with no frames leaves its capture, in case no other has any."""
        return os.path.join(self.folder, f"{pid}.fscope")
