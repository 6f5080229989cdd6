"""Names a pass after its label or the game's function, and finds the functions that led to it."""

import functools
import itertools
import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from framescope.core.gpu.draw_paths import (
    MAX_STACK_LOOKED_AT,
    PATH,
    STEP,
    DrawPaths,
    PresentStacks,
)
from framescope.core.model.sites import Kind
from framescope.core.recorder.state import RecordingState

MAX_KINDS_A_LINE = 16  # a game may make a new pipeline for each frame
_NAME = "_framescope_name"
_pipeline_numbers = itertools.count(1)


class Caller(NamedTuple):
    """One of the game's functions."""

    code: int  # its address
    site: int


class PassOrigin(NamedTuple):
    """Where a pass was begun."""

    site: int  # its label, or else the game's function, at the game's line
    callers: tuple[Caller, ...]  # from the main loop down, with that function last
    is_labelled: bool
    is_through_library: bool


def pipeline_name(pipeline: Any) -> str:
    """Return a pipeline's label, or else a number that it keeps."""
    if not hasattr(pipeline, _NAME):
        setattr(pipeline, _NAME, pipeline.label or f"pipeline {next(_pipeline_numbers)}")
    return str(getattr(pipeline, _NAME))


def target_name(keywords: Mapping[str, Any]) -> str:
    """Return the labels or formats of what a pass draws on, given the arguments that began it."""
    if "color_attachments" not in keywords:
        return "compute"
    colours = [each["view"] for each in keywords["color_attachments"] if each]
    views = colours or [keywords["depth_stencil_attachment"]["view"]]
    return "+".join(view.label or view.texture.label or view.texture.format for view in views)


def _stack_hash() -> int:
    places: list[int] = []
    frame = sys._getframe().f_back
    while frame and len(places) < 2 * MAX_STACK_LOOKED_AT:
        places += [id(frame.f_code), frame.f_lasti]
        frame = frame.f_back
    return hash(tuple(places))


@functools.lru_cache(maxsize=256)
def _unpacked(path: bytes) -> tuple[tuple[Caller, ...], bool]:
    """Return a path's functions, and whether a library draws for the last."""
    steps = [(address, site) for address, _key, site in STEP.iter_unpack(path[PATH.size :])]
    # The lowest bit of an address says so.
    callers = tuple([Caller(address & ~1, site) for address, site in steps])
    return callers, any(address & 1 for address, _ in steps)


class PassNames:
    def __init__(self, state: RecordingState) -> None:
        self._state = state
        self._paths = DrawPaths(state)
        self._presents = PresentStacks(state, self._paths)
        self._sites: dict[int, dict[str, int]] = {}  # by a line's site, then by kind of pass

    def find_main_loop(self) -> None:
        """Call as a frame ends. The loop and its callers then get no spans."""
        self._presents[_stack_hash()]

    def origin(self, label: str) -> PassOrigin:
        """Return the origin of the pass that is being begun."""
        callers, is_through_library = _unpacked(self._paths[_stack_hash()])
        site = self._state.recorder.caller_site(label, Kind.GPU)
        return PassOrigin(site, callers, bool(label), is_through_library)

    def kind_site(self, origin: PassOrigin, kind: str) -> int | None:
        """Return a site that tells a pass from others of its line, or None if it needs none.

        `kind` is its target and its pipeline, in words.
        """
        if origin.is_labelled:
            return None
        sites = self._sites.setdefault(origin.site, {})
        if kind not in sites and len(sites) >= MAX_KINDS_A_LINE:
            kind = "other passes, merged"
        if kind not in sites:
            function, _, file, line = self._state.sites[origin.site]
            sites[kind] = self._state.sites.intern(f"{function}: {kind}", Kind.GPU, file, line)
        return sites[kind] if origin.is_through_library or len(sites) > 1 else None
