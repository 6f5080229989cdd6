"""Automatic spans: answers the C tracer's questions, and follows what it mutes."""

import functools
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from types import CodeType, FrameType, FunctionType, MethodType
from typing import Any

from framescope.core.game_code import is_pythons
from framescope.core.model.conditions import TraceState
from framescope.core.model.records import AUTOMATIC
from framescope.core.model.sites import CALL_COLUMNS, FUNCTION_NAMES, Kind
from framescope.core.notices import Boundary, UnsupportedError, warn_once
from framescope.core.recorder.measurement import Due, FrameDraft
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing import call_text, callees
from framescope.core.tracing.census import Census, Group
from framescope.core.tracing.monitoring import Monitor, monitoring
from framescope.core.tracing.quiet_functions import QuietFunctions
from framescope.core.tracing.roles import Role, Roles

MAX_STEPS = 4000  # a function and frame, for Python 3.11 to go on watching its native calls
_NO_SPAN = 0  # in place of a site
_LOOP_FRAMES = (2, 3)  # since we started: a library's call that outlasts both is an engine's loop
_REVIEW_FRAMES = 512  # quiet functions have to prove themselves again this often


class Tracer:
    """Gives calls their spans. Raises UnsupportedError if another tool has what it needs."""

    def __init__(
        self, recording: RecordingState, include: Sequence[str] = (), exclude: Sequence[str] = ()
    ) -> None:
        if not recording.backend.native:
            raise UnsupportedError("it needs the C recorder. See `framescope doctor`")
        self.is_running = True
        self._recording = recording
        self._roles = Roles(recording, include, exclude)
        self._boundary = Boundary("automatic tracing")
        self._functions: dict[int, CodeType] = {}  # the game's, by site
        # A site's calls are seen by the events of one function of the game, or else as they start:
        # by the frame hook, or by the events of the library's functions that they run.
        self._owners: dict[int, CodeType] = {}
        self._callees: defaultdict[int, list[CodeType]] = defaultdict(list)
        self._quiet = QuietFunctions()
        self._library_frames: list[FrameType] = []
        self._first_frame = recording.frame_number
        self._frames, self._review_at = 0, _REVIEW_FRAMES  # since then
        questions = self._role, self._site, self._site_of_call, self._listen_to
        self._native = native = recording.backend.native.Tracer(
            recording.recorder, *questions, monitoring and monitoring.DISABLE
        )
        native.frame_number = recording.frame_number
        self.tap = functools.partial(recording.backend.native.tracer_tap, native, self._boundary)
        self._monitor = Monitor(native) if monitoring else None
        prepare = self._monitor.listen if self._monitor else lambda code: None
        self._census = Census(native, prepare, self._watch_again)
        if self._monitor:
            for frame in _callers():  # the game's loop may be running already
                self._role(frame.f_code, frame.f_globals)
            self._monitor.start()
        elif not native.hook():
            raise UnsupportedError("another tool, such as a debugger, has Python 3.11's frame hook")

    def _role(self, code: CodeType, names: dict[str, Any] | None) -> int:
        with self._boundary:
            role = self._roles.of(code, str((names or {}).get("__name__")))
            if role in (Role.GAME, Role.PART_OF_GAME):
                (self._monitor.listen_to_calls if self._monitor else self._quiet.note)(code)
            return role
        return Role.IGNORED

    def _listen_to(self, code: CodeType) -> int:
        with self._boundary:
            if self._monitor:
                self._monitor.listen_to_returns(code)
        return 0

    def _site(self, code: CodeType, is_game: bool) -> int:
        """Return the site of a function of the game, or of a phase of an engine's loop."""
        with self._boundary:
            if not is_game and is_pythons(code.co_filename):
                return _NO_SPAN
            kind, place = Kind.CALL if is_game else Kind.LIBRARY, code.co_filename
            site = self._recording.sites.intern(code.co_qualname, kind, place, code.co_firstlineno)
            if is_game:
                self._functions[site] = code
            if self._monitor and is_game:
                self._monitor.listen_to_returns(code)
                self._owners[site] = code
            elif self._monitor:
                self._callees[site].append(code)
            return site
        return _NO_SPAN

    def _site_of_call(self, caller: CodeType, unit: int, callee: object) -> int:
        """Return the site of an instruction's call. `callee` is callable, or code that started."""
        with self._boundary:
            written = functools.partial(call_text.called_name, caller, unit)
            has_started = type(callee) is CodeType
            if type(callee) is CodeType:
                attribute = call_text.attribute_at(caller, unit)
                naming = callees.name_of_start(callee, written, attribute)
                if self._roles.excludes("", naming.name):
                    return _NO_SPAN
            elif found := callees.name_of_callable(callee, written, self._roles):
                naming = found
                # The frame hook will see these start. An object may swap its __call__ for C.
                is_python = naming.code and issubclass(
                    type(callee), (FunctionType, MethodType, type)
                )
                if is_python and not self._monitor:
                    return _NO_SPAN
            else:
                return _NO_SPAN
            place = caller.co_filename, call_text.line_at(caller, unit)
            function = naming.code.co_qualname if naming.code else naming.name
            if naming.submodule in caller.co_names:  # as the game wrote it
                naming = naming._replace(name=f"{naming.submodule}.{naming.name}")
                if self._roles.excludes("", naming.name):
                    return _NO_SPAN
            site = self._recording.sites.intern(naming.name, Kind.LIBRARY, *place)
            if site and (columns := call_text.columns_at(caller, unit)):
                self._recording.tables[CALL_COLUMNS].intern((naming.name, *place, *columns))
            if not has_started:
                self._owners[site] = caller
            elif self._monitor and naming.code and naming.code not in self._callees[site]:
                self._callees[site].append(naming.code)
                self._native.news.append(site)  # it may be muted already
            if function != naming.name:
                self._recording.tables[FUNCTION_NAMES].intern((naming.name, function))
            return site
        return _NO_SPAN

    def add_to(self, draft: FrameDraft) -> Due:
        """List the counts of muted calls, and check that the hook is still ours."""
        if not self.is_running:
            return Due()
        native = self._native
        native.frame_number = self._recording.frame_number
        self._frames = self._recording.frame_number - self._first_frame
        if self._frames in _LOOP_FRAMES:
            self._find_loop()
        if is_review := self._frames >= self._review_at:
            self._review_at = self._frames + _REVIEW_FRAMES
        if native.news or is_review:
            self._read_news()
        self._census.add_to(draft, self._recording.recorder.enabled and not native.too_deep)
        if native.too_deep:
            self._recording.drops["deeply nested calls"] += native.too_deep
            native.too_deep = 0
        if self._boundary.failed:
            self.stop()
        elif not self._monitor and not native.is_hooked():
            message = "automatic tracing is off: another tool took Python 3.11's frame hook"
            warn_once("frame hook", message)
            self.stop()
        due_at = 0 if self._frames < max(_LOOP_FRAMES) else self._review_at
        return Due(frame=min(self._first_frame + due_at - 1, self._census.due_frame))

    def _find_loop(self) -> None:
        """Give the role LOOP to the library's functions that were running a frame ago too."""
        frames = [
            frame
            for frame in _callers()
            if self._roles.of(frame.f_code, str(frame.f_globals.get("__name__"))) == Role.LIBRARY
            and not is_pythons(frame.f_code.co_filename)
        ]
        lasting = [frame for frame in frames if frame in self._library_frames]
        self._library_frames = frames if self._frames < max(_LOOP_FRAMES) else []
        for frame in lasting:
            self._native.set_role(frame.f_code, Role.LOOP)
        if lasting:
            self.wake()

    def _read_news(self) -> None:
        """Follow up the sites that were muted, and the code whose events are no longer seen."""
        news = self._native.news
        while news:
            item = news.pop()
            if isinstance(item, CodeType):
                self._lose_sight_of(item)
            elif self.state(item).is_muted:
                self._count(item)
        if not self._monitor:
            for code, may_be_quiet in self._quiet.verdicts():
                self._native.hook_may_leave(code, may_be_quiet)

    def _count(self, site: int) -> None:
        sites = self._recording.sites
        self._native.counting_site = sites.intern("counting muted calls", Kind.OVERLAY)
        self._census.add(site, self._owners.get(site), self._callees.get(site, ()))
        if not self._monitor and (code := self._functions.get(site)):
            self._quiet.muted[site] = code
            self._lose_sight_of(code)

    def _seen_by(self, code: CodeType) -> list[int]:
        owned = [site for site, owner in list(self._owners.items()) if owner is code]
        return owned or [site for site, codes in list(self._callees.items()) if code in codes]

    def _lose_sight_of(self, code: CodeType) -> None:
        if not self._monitor and self._native.has_unseen_calls(code):
            self._census.explore(code)
        for site in self._seen_by(code):
            if self.state(site) == TraceState.ON_TRIAL:
                state = TraceState.TINY if self._monitor else TraceState.UNWATCHED
                self._native.states[site] = state
                self._count(site)

    def _watch_again(self, group: Group, events: int) -> None:
        """Bring back the native calls of a function that was busy only for a while."""
        code = group.owner
        is_calm = events and group.peak_events <= MAX_STEPS
        if is_calm and code and not self._monitor and code not in self._quiet.muted.values():
            self._unmute_unwatched(code)

    def _unmute_unwatched(self, code: CodeType) -> None:
        for site in self._seen_by(code):
            if self.state(site) == TraceState.UNWATCHED:
                self.set_state(site, TraceState.ON_TRIAL)

    def state(self, site: int) -> TraceState:
        return TraceState(self._native.states[site])

    def set_state(self, site: int, state: TraceState) -> None:
        was_muted, owner = self.state(site).is_muted, self._owners.get(site)
        self._native.states[site] = state
        self._native.news.append(site)
        for code in [owner] if owner else self._callees.get(site, ()):
            states = map(self.state, self._seen_by(code))
            self._native.set_pinned(code, TraceState.PINNED in states)
        if was_muted and not state.is_muted:
            self._census.remove(site, owner)
            if site in self._quiet.muted:
                self._unmute_unwatched(self._quiet.muted.pop(site))
            self._read_news()
            self._native.news.append(site)  # so that the census plans again
            self.wake()

    def states(self) -> dict[int, TraceState]:
        """Return the state of each site that is muted or pinned."""
        found, states = {}, self._native.states
        for state in list(TraceState)[1:]:
            site = -1
            while (site := states.find(state, site + 1)) >= 0:
                found[site] = state
        return found

    def follow_switch(self) -> None:
        """Go on in another greenlet. On Python 3.11, the hook then stays in all code."""
        if not self._monitor:
            self._census.may_unhook = self._native.may_unhook = False
            self._native.hook_after_switch()

    def wake(self) -> None:
        """Bring back the events that were given up. Those still unwanted go again."""
        self._native.epoch += 1
        if self._monitor:
            self._monitor.wake()

    def stop(self) -> None:
        if self._monitor:
            self._monitor.stop()
        else:
            self._native.unhook()
        self._recording.threads.discard_open(lambda span: bool(span.token & AUTOMATIC))
        self._library_frames = []
        self.is_running = False


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame
        frame = frame.f_back
