"""A report's hitches, their groups, and the stalls just after start-up."""

from framescope.core.analysis.hitches.cause import Cause
from framescope.core.analysis.hitches.detect import Hitch, hitches_of, start_up_stalls
from framescope.core.analysis.hitches.explain import explain
from framescope.core.analysis.hitches.groups import HitchGroup, grouped
from framescope.core.analysis.pace.verdict import verdict
from framescope.core.analysis.sections.subject import Report, Subject

MAX_HITCHES = 200  # the worst


def _cause(cause: Cause) -> Report:
    return {
        "name": cause.name,
        "kind": cause.kind,
        "file": cause.file,
        "line": cause.line,
        "extra_ms": cause.extra_ns / 1e6,
        "function": cause.function,
        "text": str(cause),
        "path": [step._asdict() for step in cause.path],
    }


def _hitch(hitch: Hitch, causes: list[Cause]) -> Report:
    return {
        "frame": hitch.frame.number,
        "ms": hitch.frame.needed_ns / 1e6,
        "verdict": str(verdict(hitch.capture, hitch.frame)),
        "causes": [_cause(cause) for cause in causes],
    }


def _group(group: HitchGroup) -> Report:
    return {
        "name": group.cause.name,
        "file": group.cause.file,
        "line": group.cause.line,
        "count": len(group.hitches),
        "extra_ms": group.extra_ns / 1e6,
        "frames": [hitch.frame.number for hitch in group.hitches],
    }


def section(subject: Subject) -> Report:
    hitches = hitches_of(subject.capture)
    worst = sorted(hitches, key=lambda hitch: -hitch.frame.needed_ns)[:MAX_HITCHES]
    worst.sort(key=lambda hitch: hitch.frame.number)
    explained = [(hitch, explain(*hitch)) for hitch in worst]
    stalls = start_up_stalls(subject.capture)
    return {
        "hitch_count": len(hitches),
        "hitch_groups": [_group(group) for group in grouped(explained)],
        "hitches": [_hitch(hitch, causes) for hitch, causes in explained],
        "start_up_stalls": [_hitch(stall, explain(*stall)) for stall in stalls],
    }
