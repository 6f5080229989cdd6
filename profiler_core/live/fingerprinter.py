"""Notes the fingerprint of each of the game's files, soon after its code is first seen."""

import os

from framescope.core import real_time
from framescope.core.formats import sources
from framescope.core.model.fingerprints import EDITED, FINGERPRINTS, fingerprint
from framescope.core.model.samples import FUNCTIONS, Function, Owner
from framescope.core.model.sites import Kind
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState

PERIOD_FRAMES = 8
FILES_AT_A_TIME = 2  # each takes about 0.1 ms
CLOCK_SLACK_S = 2  # some file systems round times up


class Fingerprinter:
    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._started_s = real_time.time()
        self._sites_seen = self._functions_seen = 0
        self._files: set[str] = set()
        self._waiting: list[str] = []
        self._found: dict[str, int] = {}

    def add_to(self, draft: FrameDraft) -> None:
        if not draft.number % PERIOD_FRAMES:
            self.catch_up(FILES_AT_A_TIME)

    def catch_up(self, most: int = sources.MAX_FILES) -> None:
        """Fingerprint up to `most` of the files that have no fingerprint yet."""
        self._find_files()
        if not self._waiting:
            return
        files, self._waiting = self._waiting[:most], self._waiting[most:]
        found = {file: each for file in files if (each := self._read(file)) is not None}
        self._found = self._state.attachments[FINGERPRINTS] = {**self._found, **found}

    def _find_files(self) -> None:
        sites, functions = self._state.sites, self._state.tables.get(FUNCTIONS)
        files: set[str] = set()
        if len(sites) > self._sites_seen:
            new = sites.items()[self._sites_seen :]
            self._sites_seen += len(new)
            files.update(site.file for _, site in new if site.kind in (Kind.CALL, Kind.SCOPE))
        if functions and len(functions) > self._functions_seen:
            rows = list(map(Function._make, functions.rows(self._functions_seen)))
            self._functions_seen += len(rows)
            files.update(each.file for each in rows if each.owner == Owner.GAME)
        if files and len(self._files) < sources.MAX_FILES:
            self._waiting += sorted(files - self._files)
            self._files |= files

    def _read(self, file: str) -> int | None:
        if not sources.is_source(file) or (source := sources.read(file)) is None:
            return None
        try:
            written_s = os.path.getmtime(file)
        except OSError:
            return None
        is_edited = self._started_s + CLOCK_SLACK_S < written_s <= real_time.time() + CLOCK_SLACK_S
        return EDITED if is_edited else fingerprint(source)
