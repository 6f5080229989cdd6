"""Finds `# framescope: ignore` in the game's files, so that captures hold it on any machine."""

import contextlib
import re

from framescope.core.formats import sources
from framescope.core.model.samples import FUNCTIONS, Function, Owner
from framescope.core.model.silencing import SILENCED, Silence
from framescope.core.model.sites import Kind
from framescope.core.recorder.measurement import FrameDraft
from framescope.core.recorder.state import RecordingState

FILES_AT_A_TIME = 2  # after start-up

_COMMENT = re.compile(r"#\s*framescope:\s*ignore\b")


class IgnoreComments:
    """Reads each file once, when a sample or a site first names it: so as it was when it ran."""

    def __init__(self, state: RecordingState) -> None:
        self._sites, self._functions = state.sites, state.tables[FUNCTIONS]
        self._silenced = state.tables[SILENCED]
        self._site_count = self._function_count = 0
        self._seen = {""}
        self._unread: list[str] = []

    def add_to(self, draft: FrameDraft) -> None:
        if len(self._functions) != self._function_count or len(self._sites) != self._site_count:
            with contextlib.suppress(KeyError):  # another thread is halfway through adding a site
                self._note_new_files()
        for _ in self._unread[: FILES_AT_A_TIME if draft.number else None]:
            self._read(self._unread.pop())

    def _note_new_files(self) -> None:
        functions = list(map(Function._make, self._functions.rows(self._function_count)))
        sites = [self._sites[number] for number in range(self._site_count, len(self._sites))]
        self._function_count += len(functions)
        self._site_count += len(sites)
        files = {function.file for function in functions if function.owner == Owner.GAME}
        files |= {site.file for site in sites if site.kind in (Kind.CALL, Kind.WAIT, Kind.SCOPE)}
        self._unread += sorted(files - self._seen)
        self._seen |= files

    def _read(self, file: str) -> None:
        text = sources.read(file) or ""
        if "framescope:" in text:  # far quicker than the pattern
            for number, line in enumerate(text.split("\n"), 1):
                if _COMMENT.search(line):
                    self._silenced.intern(tuple(Silence("", file, number)))
