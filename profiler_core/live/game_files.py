"""Reads each of the game's files once, soon after its code is first seen: so as it was when it ran.

Captures then hold its fingerprint and its `# framescope: ignore` comments, on any machine.
"""

import os
import re

from framescope.core import real_time
from framescope.core.formats import sources
from framescope.core.model.fingerprints import EDITED, FINGERPRINTS, fingerprint
from framescope.core.model.samples import FUNCTIONS, Function, Owner
from framescope.core.model.silencing import SILENCED, Silence
from framescope.core.model.sites import Kind
from framescope.core.recorder.measurement import Due, FrameDraft
from framescope.core.recorder.state import RecordingState

FILES_AT_A_TIME, PERIOD_FRAMES = 2, 4  # after start-up. Each file takes about 0.1 ms
CLOCK_SLACK_S = 2  # some file systems round times up

_COMMENT = re.compile(r"#\s*framescope:\s*ignore\b")


class GameFiles:
    """An occasional measurement."""

    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._started_s = real_time.time()
        self._sites_seen = self._functions_seen = 0
        self._unread: list[str] = []
        self._fingerprints: dict[str, int | None] = {}  # of every file that was seen
        self._games: set[str] = set()  # the rest have only a wait, and may be a library's

    def add_to(self, draft: FrameDraft) -> Due | None:
        self.catch_up(FILES_AT_A_TIME if draft.number else sources.MAX_FILES)
        return Due(frame=draft.number + PERIOD_FRAMES) if self._unread else None

    def catch_up(self, most: int = sources.MAX_FILES) -> None:
        """Read up to `most` of the files that are new."""
        known_games = len(self._games)
        self._find_files()
        files, self._unread = self._unread[:most], self._unread[most:]
        for file in files:
            self._read(file)
        if files or len(self._games) > known_games:
            self._state.attachments[FINGERPRINTS] = {
                file: found
                for file, found in self._fingerprints.copy().items()
                if found is not None and file in self._games
            }

    def _find_files(self) -> None:
        sites, functions = self._state.sites, self._state.tables.get(FUNCTIONS)
        games: set[str] = set()
        others: set[str] = set()
        if len(sites) > self._sites_seen:
            new = sites.items()[self._sites_seen :]
            self._sites_seen += len(new)
            games.update(site.file for _, site in new if site.kind in (Kind.CALL, Kind.SCOPE))
            others.update(site.file for _, site in new if site.kind == Kind.WAIT)
        if functions and len(functions) > self._functions_seen:
            rows = list(map(Function._make, functions.rows(self._functions_seen)))
            self._functions_seen += len(rows)
            games.update(each.file for each in rows if each.owner == Owner.GAME)
        if (games or others) and len(self._fingerprints) < sources.MAX_FILES:
            files = sorted((games | others).difference(self._fingerprints))
            self._games |= games
            self._unread += files
            self._fingerprints |= dict.fromkeys(files)

    def _read(self, file: str) -> None:
        if (source := sources.read(file)) is None:
            return
        if "framescope:" in source:  # far quicker than the pattern
            for number, line in enumerate(source.split("\n"), 1):
                if _COMMENT.search(line):
                    self._state.tables[SILENCED].intern(tuple(Silence("", file, number)))
        try:
            written_s = os.path.getmtime(file)
        except OSError:  # it lies in a zip file, or has just gone
            return
        is_edited = self._started_s + CLOCK_SLACK_S < written_s <= real_time.time() + CLOCK_SLACK_S
        self._fingerprints[file] = EDITED if is_edited else fingerprint(source)
