"""Counts the calls of muted sites exactly, for a frame now and then.

Sites are counted a function at a time. The less that costs, the oftener it is done, so that a site
with few calls, or with calls in few frames, is counted in every frame.

Planning a frame costs more than counting a cheap group. So such groups are counted for a run of
frames at a time, in which C lists their counts by itself, and rest for so much the longer.
"""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import TYPE_CHECKING

from framescope.core import real_time
from framescope.core.model import muted_calls
from framescope.core.recorder.measurement import NEVER, FrameDraft

if TYPE_CHECKING:
    from framescope.core import _native

USUAL_SHARE = 0.004  # of the time, which counting may take
PEAK_SHARE = 0.2  # of one frame, after which it is given up
MAX_GAP = 300  # frames between two counts of a site
RUN_FRAMES = 16
_RUN_SHARE = 0.01  # of a frame, which all the groups of a run may cost
_TURNS_BEFORE_A_RUN = 8  # by then a group's cost is known
_MAX_EXPLORED = 1024  # a game may compile code without end
_TURN_NS = 5_000  # our own work for one count
_HOOK_EVENTS = 0.6  # what Python 3.11's hook adds to a call, in events
_SHORTEST_FRAME_NS, _LONGEST_FRAME_NS = 4_000_000, 250_000_000
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples fall in step with no rhythm of the game's


@dataclass(eq=False)
class Group:
    """Muted sites that are counted together, by the events of `codes` or by the frame hook."""

    owner: CodeType | None  # the function of the game that has them. One group has all the rest
    codes: list[CodeType]
    sites: list[int] = field(default_factory=list)
    cost_ns: float = 0  # of a count, on average
    peak_events: int = 0
    turns: int = 0
    is_stale: bool = False  # it has given events up since its turn began


class Census:
    """`prepare` brings a function's events back. `on_count` hears of each count, and its events."""

    def __init__(
        self,
        native: "_native.Tracer",
        prepare: Callable[[CodeType], None],
        on_count: Callable[[Group, int], None],
    ) -> None:
        self.may_unhook = True
        self._native, self._prepare, self._on_count = native, prepare, on_count
        self._groups: dict[int, Group] = {}
        self._waiting: list[tuple[int, int, Group]] = []  # a heap, by the frame that is due
        self._counting: list[Group] = []
        self._weight = 0.0  # the sum of the roots of the groups' costs
        self._frame_ns = self._last_frame_ns = 16_000_000
        self._hook_ns = 0.0  # what it costs a frame to have the hook in all code
        self._jitter = 0.0
        self._chosen_for = 0  # the frame since which `_counting` have been counted

    def explore(self, code: CodeType) -> None:
        """Give a function a turn now and then, in which its unseen calls become sites."""
        if len(self._groups) < _MAX_EXPLORED:
            self._group(code)

    def _group(self, code: CodeType | None) -> Group:
        """Return the group of `code`. A new one is counted as soon as there is room."""
        if not (group := self._groups.get(id(code))):
            group = self._groups[id(code)] = Group(code, [code] if code else [])
            heapq.heappush(self._waiting, (0, id(group), group))
            self._native.event_ns = self._native.event_ns or _event_ns()
        return group

    @property
    def due_frame(self) -> int:
        """The frame at whose end add_to() next has something to do."""
        if self._counting:
            return NEVER if self._native.run else 0  # the tap says when a run is over
        return self._waiting[0][0] - 1 if self._waiting else NEVER

    def add_to(self, draft: FrameDraft, is_whole: bool) -> None:
        """List this frame's counts, and choose the next frame's. `is_whole`: all was traced."""
        if not self._groups or self._native.run:
            return
        length_ns = min(max(draft.end_ns - draft.start_ns, _SHORTEST_FRAME_NS), _LONGEST_FRAME_NS)
        self._frame_ns, self._last_frame_ns = min(length_ns, self._last_frame_ns), length_ns
        is_due = bool(self._waiting) and self._waiting[0][0] <= draft.number + 1
        if not (self._counting or is_due):
            return
        native = self._native
        if self._counting:
            self._hook_ns = native.muted_calls * native.event_ns * _HOOK_EVENTS
        counted, self._counting = self._counting, []
        if listing := b"".join([self._finish(group, draft.number, is_whole) for group in counted]):
            draft.attachments[muted_calls.ATTACHMENT] = listing
        self._choose(draft.number + 1, counted)
        native.may_unhook = self.may_unhook and not self._counting
        native.muted_calls = native.debt_ns = 0
        self._chosen_for = draft.number + 1
        self._begin_run()

    def _begin_run(self) -> None:
        """Leave the next frames to C, for as long as the groups stay cheap."""
        native, groups, room_ns = self._native, self._counting, _RUN_SHARE * self._frame_ns
        is_known = groups and all(each.turns >= _TURNS_BEFORE_A_RUN for each in groups)
        if is_known and sum(each.cost_ns - _TURN_NS for each in groups) <= room_ns:
            native.run = tuple([(each.sites, each.codes, True) for each in groups])
            native.run_until = self._chosen_for + RUN_FRAMES - 1
            native.run_allowance = native.events_left
            native.run_events = int(2 * room_ns / native.event_ns)

    def _finish(self, group: Group, frame: int, is_whole: bool) -> bytes:
        """Return a group's records, and decide when it is counted next."""
        native = self._native
        records, events, was_affordable = native.take_counts(group.sites, group.codes, is_whole)
        # What was cut short goes first next time, and alone.
        wanted = events if was_affordable else self._allowance()
        group.peak_events = max(wanted, group.peak_events)
        group.turns += 1
        group.is_stale |= not was_affordable
        self._weight -= math.sqrt(group.cost_ns)
        cost_ns = events * native.event_ns + self._hook_ns + _TURN_NS
        group.cost_ns += (cost_ns - group.cost_ns) / min(group.turns, 16)
        self._weight += math.sqrt(group.cost_ns)

        # Gaps that grow as the roots of the costs give the most counts for the time.
        gap = math.sqrt(group.cost_ns) * self._weight / (USUAL_SHARE * self._frame_ns)
        gap = min(gap if group.sites else max(gap, 1) * 4 ** min(group.turns, 5), MAX_GAP)
        self._jitter = (self._jitter + _GOLDEN) % 1
        rest = max(0, round(gap * (0.5 + self._jitter)) - 1)
        due = frame + 1 + max(rest, min(rest * (frame + 1 - self._chosen_for), MAX_GAP))
        heapq.heappush(self._waiting, (due, id(group), group))
        self._on_count(group, events)
        return records

    def _allowance(self) -> int:
        return int(self._frame_ns * PEAK_SHARE / self._native.event_ns)

    def _choose(self, frame: int, counted: list[Group]) -> None:
        """Start counting the groups that are due, as far as one frame can afford."""
        native, waiting = self._native, self._waiting
        native.events_left = room = self._allowance()
        while waiting and waiting[0][0] <= frame:
            *_, group = waiting[0]
            events = group.peak_events if group.turns else native.events_left // 4
            if self._counting and events > room:
                break
            room -= events
            heapq.heappop(waiting)
            self._counting.append(group)
        for group in counted:
            for code in () if group in self._counting else group.codes:
                native.set_counted(code, False)
        for group in self._counting:
            if group not in counted or group.is_stale:
                group.is_stale = False
                native.take_counts(group.sites, group.codes, False)  # these came before its turn
                for code in group.codes:
                    native.set_counted(code, True)
                    self._prepare(code)

    def add(self, site: int, owner: CodeType | None, callees: Sequence[CodeType] = ()) -> None:
        """Count a muted site, by the events of the game's function or of a library's `callees`."""
        group = self._group(owner)
        known = set(map(id, group.codes))
        group.codes += [code for code in callees if id(code) not in known]
        group.is_stale = True
        if site not in group.sites:
            group.sites.append(site)
            if group.turns and group not in self._counting:  # its next turn may be far off
                self._waiting[:] = [each for each in self._waiting if group not in each]
                self._waiting.append((0, id(group), group))
                heapq.heapify(self._waiting)

    def remove(self, site: int, owner: CodeType | None) -> None:
        if (group := self._groups.get(id(owner))) and site in group.sites:
            group.sites.remove(site)


def _event_ns() -> int:
    """Return about what one event costs on this machine, by timing a loop that costs as much."""
    times_ns = []
    for _ in range(3):
        start_ns = real_time.perf_counter_ns()
        for number in range(200):
            abs(number)
        times_ns.append(real_time.perf_counter_ns() - start_ns)
    return max(1, min(times_ns) // 200)
