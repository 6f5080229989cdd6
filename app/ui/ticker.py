"""Ticks: ten times a second, C writes the newest frames over the moving parts of the picture."""

import math
from collections.abc import Sequence

from framescope.core import extension
from framescope.core.analysis.pace.parts import Part
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Sites
from framescope.dear_imgui.library import imgui
from framescope.layout.headline import RECENT_NS
from framescope.layout.trail import Trail
from framescope.renderers.draw_copy import Box, DrawCopy, Patch
from framescope.ui.dashboard import Dashboard
from framescope.ui.pacing import REFRESH_S, TICK_S, Pacing
from framescope.view.analyst import NEW_PACE
from framescope.view.source import NearSource
from framescope.widgets.moving import MovingPart

TICKS_TO_A_LOOK = 5  # at whether the rest of the picture still holds
LEAST_CHANGE_NS = 500_000


class Ticker:
    def __init__(self, dashboard: Dashboard, pacing: Pacing) -> None:
        self._dashboard, self._view, self._pacing = dashboard, dashboard.view, pacing
        source = self._view.source
        self._source = source if extension.native and isinstance(source, NearSource) else None
        self._follow = self._view.analyst.split.follow
        self.due_s = math.inf
        self.patch: Patch | None = None  # what a tick changes, if the picture has moving parts
        self.copy: DrawCopy | None = None  # that they are in
        self.has_moved = False  # past the view's capture
        self._parts: list[tuple[MovingPart, tuple[int, int, float, float]]] = []  # with its quads
        self._used: list[int] = []
        self._built_from: Trail
        self._status = ""
        self._ticks = 0

    @property
    def is_possible(self) -> bool:
        return self._source is not None and self._view.is_over_game

    def stop(self) -> None:
        self.patch, self.due_s, self._parts, self.has_moved = None, math.inf, [], False

    def adopt(self, copy: DrawCopy, now_s: float) -> None:
        """From now on, move the parts of the dashboard's last picture, which is in `copy`."""
        moving, due_s = self._dashboard.moving, self.due_s
        self.stop()
        if not (moving.parts and (found := copy.vertices_of(moving.window))):
            return
        (index, address), parts, self.copy = found, moving.parts, copy
        self._parts = [
            (part, (address + part.first_vertex * imgui.VERTEX_SIZE, part.room, *part.white))
            for part in parts
        ]
        self._used = [part.used for part in parts]
        lefts, tops, rights, bottoms = zip(*[part.area for part in parts], strict=True)
        left, top = max(0, math.floor(min(lefts))), max(0, math.floor(min(tops)))
        box = Box(left, top, math.ceil(max(rights)) - left, math.ceil(max(bottoms)) - top)
        first, stop = parts[0].first_vertex, parts[-1].first_vertex + 4 * parts[-1].room
        self.patch, self.due_s = Patch(index, first, stop - first, box), min(due_s, now_s + TICK_S)
        self._built_from, self._status = moving.trail, self._dashboard.status()

    def tick(self, now_s: float) -> None:
        """Write the newest frames over the picture's vertices. There must be a `patch`."""
        assert self._source
        if now_s >= self.due_s:
            self.due_s = max(self.due_s + TICK_S, now_s + TICK_S / 2)
        if not (trail := self._source.read_history(self._trail_of)):
            return
        used = self._used
        for index, ((write, fixed, read, _, _, room, _, _), quads) in enumerate(self._parts):
            used[index] = write(quads, used[index], fixed, *read(trail))
            if used[index] > room:
                self._pacing.hurry(REFRESH_S)
        self.has_moved = self.has_moved or trail.summaries != self._built_from.summaries
        self._ticks += 1
        if not self._ticks % TICKS_TO_A_LOOK and self._is_outdated(trail):
            self._pacing.hurry()

    def _trail_of(self, summaries: bytes, frames: Sequence[Frame], sites: Sites) -> Trail | None:
        if not summaries:
            return None
        splits = self._follow(summaries, frames, sites)
        return Trail(
            summaries, splits, *extension.native.recent_means(summaries, splits, RECENT_NS)
        )

    def _is_outdated(self, trail: Trail) -> bool:
        """Return whether the words that ticks do not renew may have changed."""
        old = self._built_from
        return (
            trail.last_hitch > old.last_hitch
            or _differ(trail.frame_ns, old.frame_ns)
            or _differ(trail.parts_ns[Part.WORK], old.parts_ns[Part.WORK])
            or _differ(trail.gpu_ns or 0, old.gpu_ns or 0)
            or self._dashboard.status() != self._status
        )


def _differ(one_ns: float, other_ns: float) -> bool:
    less_ns, more_ns = sorted((one_ns, other_ns))
    return more_ns > max(NEW_PACE * less_ns, less_ns + LEAST_CHANGE_NS)
