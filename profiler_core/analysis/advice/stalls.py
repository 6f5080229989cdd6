"""Advice on what stops a game's thread now and then: first uses, collections and other threads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from framescope.core.analysis.advice.case import Case
from framescope.core.analysis.advice.habits import habit_ns, numbers_of
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.calls.lines import gil_holders
from framescope.core.analysis.hitches.cause import Cause, Circumstance
from framescope.core.analysis.hitches.detect import Hitch
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.spans.site_history import site_history
from framescope.core.model.frames import Frame
from framescope.core.model.records import SPAN
from framescope.core.model.sites import Kind, Site
from framescope.core.text import counted, duration, size

LOADING_NS = 500_000_000  # a longer frame is a loading screen's
LEAST_SHARE = 0.4  # of a hitch's lateness
LEAST_GIL_NS = 1_000_000  # a frame
LEAST_HITCHES = 3  # of what a game may well do once or twice, between levels
VISIT_NS = 2_000  # what a collection spends on about twenty objects

_COMPILE = re.compile(r"gl(CompileShader|LinkProgram|CreateShaderProgramv)(ARB|EXT)?")
_UPLOAD = re.compile(r"gl(Compressed)?Tex(ture)?(Sub)?Image[123]D|glBufferData|gluBuild.DMipmaps")
_DRAW = re.compile(r"glDraw(Arrays|Elements)\w*|VertexArray\.render")


def _late_ns(case: Case, hitch: Hitch) -> float:
    return hitch.frame.duration_ns - float(np.median(case.typical.duration_ns))


def _mean_ns(case: Case, found: Iterable[tuple[Hitch, float]]) -> float:
    """Return what some hitches cost a mean frame. Those before the frames are left out."""
    first = case.frames[0].number
    return sum(ns for hitch, ns in found if hitch.frame.number >= first) / len(case.frames)


def _was_slow(case: Case, hitch: Hitch, cause: Cause) -> bool:
    """Return whether a frame would have been late on a machine that is not busy, too."""
    usual_ns = float(np.median([frame.cpu_ns for frame in case.typical.frames]))
    has_worked = hitch.frame.cpu_ns > usual_ns + case.capture.budget_ns
    if cause.kind == "gc":  # all its time is on the CPU, where a driver may wait for its threads
        return has_worked or hitch.frame.cpu_ns < 0
    return has_worked or cause.circumstance != Circumstance.PREEMPTED


def _is_loading(frame: Frame, cause: Cause) -> bool:
    was_preempted = cause.circumstance == Circumstance.PREEMPTED
    return frame.duration_ns - (frame.blocked_ns if was_preempted else 0) > LOADING_NS


def _is_first_use(case: Case, hitch: Hitch, cause: Cause, has_compiled: bool) -> bool:
    is_draw = bool(_DRAW.fullmatch(cause.name))
    if not cause.file:
        return False
    if is_draw and has_compiled:
        return True
    if not (is_draw or _COMPILE.fullmatch(cause.name) or _UPLOAD.fullmatch(cause.name)):
        return False
    site = Site(cause.name, Kind.LIBRARY, cause.file, cause.line)
    frames, numbers = hitch.capture.frames, numbers_of(case, site.__eq__)
    times_ns, _ = site_history(frames, numbers)
    before_ns, after_ns = times_ns[: hitch.position], times_ns[hitch.position + 1 :]
    if not is_draw:  # what is uploaded in every frame is streamed
        return bool(np.count_nonzero(before_ns[-7:]) < len(before_ns[-7:]) / 2)
    is_new = (
        frames[0].number <= 1 and not before_ns.any() and hitch.capture.muted.isdisjoint(numbers)
    )
    return bool(is_new and len(after_ns) and 0 < np.median(after_ns) < cause.extra_ns / 10)


def first_use(case: Case) -> Iterator[Advice]:
    by_line: defaultdict[tuple[str, int], list[tuple[Hitch, list[Cause]]]] = defaultdict(list)
    for hitch, causes in case.hitches:
        has_compiled = any(_COMPILE.fullmatch(cause.name) for cause in causes)
        own = [cause for cause in causes if _is_first_use(case, hitch, cause, has_compiled)]
        is_large = sum(cause.extra_ns for cause in own) >= LEAST_SHARE * _late_ns(case, hitch)
        if (
            own
            and is_large
            and _was_slow(case, hitch, own[0])
            and not _is_loading(hitch.frame, own[0])
        ):
            by_line[own[0].file, own[0].line].append((hitch, own))
    for (file, line), found in by_line.items():
        extras_ns = [(hitch, sum(cause.extra_ns for cause in own)) for hitch, own in found]
        (worst, causes), worst_ns = found[0], max(extra_ns for _, extra_ns in extras_ns)
        calls = " and ".join(
            f"{cause.name} of {size(cause.size_bytes)}" if cause.size_bytes else cause.name
            for cause in causes[:2]
        )
        thing = "texture or buffer" if _UPLOAD.fullmatch(causes[0].name) else "shader"
        yield Advice(
            "first-use",
            f"A {thing} is first used during play",
            file,
            line,
            _mean_ns(case, extras_ns),
            f"{calls} held up frame {worst.frame.number}, "
            f"and this line caused {counted(len(found), 'hitch', 'es')} in all.",
            f"Make each {thing} while the game loads, and draw with it once there.",
            "for thing in load_all():\n    thing.draw()  # behind the loading screen",
            hitch_ns=worst_ns,
        )


def _longest_collection(case: Case, frame: Frame) -> tuple[int, dict[str, object]]:
    """Return the length and the tags of the frame's longest collection."""
    found: list[tuple[int, dict[str, object]]] = [(0, {})]
    for block in frame.blocks:
        for index, tags in (block.tags or {}).items():
            start_ns, end_ns, site, _ = SPAN.unpack_from(block.records, index * SPAN.size)
            if case.capture.sites.kinds[site] == Kind.GC:
                found.append((end_ns - start_ns, dict(tags)))
    return max(found, key=lambda pair: pair[0])


def garbage_collection(case: Case) -> Iterator[Advice]:
    yield from _collecting_each_frame(case)
    found = []
    for hitch, causes in case.hitches:
        length_ns, tags = _longest_collection(case, hitch.frame)
        is_cause = causes and causes[0].kind == "gc" and _was_slow(case, hitch, causes[0])
        is_long = length_ns > max(case.capture.budget_ns, _late_ns(case, hitch) / 2)
        freed = tags.get("freed")
        if is_cause and is_long and isinstance(freed, int) and freed < length_ns / VISIT_NS:
            found.append((hitch, causes[0], length_ns, freed, bool(tags.get("asked"))))
    if len(found) >= LEAST_HITCHES or not all(is_asked for *_, is_asked in found):
        hitch, cause, length_ns, freed, _ = found[0]
        yield Advice(
            "garbage-collection",
            "Garbage collection stops the game",
            cause.file,
            cause.line,
            _mean_ns(case, [(each, each_ns) for each, _, each_ns, *_ in found]),
            f"A collection in frame {hitch.frame.number} took {duration(length_ns)} and freed "
            f"{counted(freed, 'object')}: it went on looking at those that stay alive. "
            f"Collections caused {counted(len(found), 'hitch', 'es')}.",
            "Freeze what you have loaded, so that collections skip it, and collect between levels.",
            "gc.collect()\ngc.freeze()  # once the level is loaded",
            hitch_ns=length_ns,
        )


def _collecting_each_frame(case: Case) -> Iterator[Advice]:
    frames = case.typical.frames
    for row in case.sites:
        if row.site.kind == Kind.GC and row.site.file and (cost_ns := habit_ns(case, row)):
            _, tags = _longest_collection(case, frames[-1])
            if tags.get("asked"):
                yield Advice(
                    "garbage-collection",
                    "Garbage is collected in every frame",
                    row.site.file,
                    row.site.line,
                    cost_ns,
                    f"gc.collect() ran {row.calls:,} times in {len(frames):,} frames.",
                    "Remove it, or call it only between levels: Python collects by itself.",
                )


def busy_thread(case: Case) -> Iterator[Advice]:
    typical = case.typical
    if np.median(typical.split_ns[:, Part.GIL]) < LEAST_GIL_NS:
        return
    holders = gil_holders(typical)
    for thread in dict.fromkeys(line.thread for line in holders):
        own = [line for line in holders if line.thread == thread]
        waited_ns, top = sum(line.own_ns for line in own), own[0]
        if waited_ns >= LEAST_GIL_NS and top.file:
            yield Advice(
                "busy-thread",
                "Another thread keeps the game waiting",
                top.file,
                top.line,
                waited_ns,
                f"Only one thread runs Python at a time. The game waits {duration(waited_ns)} a "
                f"frame for the GIL, which thread {thread} holds, mostly in {top.function}.",
                "Move that work to another process, or do a slice of it in each frame.",
                "pool = concurrent.futures.ProcessPoolExecutor(1)\nresult = pool.submit(work)",
            )
