"""A report's GPU section. A time that is known to be wrong is null, and "warning" says why."""

from framescope.core.analysis.gpu.gpu_groups import DrawKey, draw_groups, only, resource_groups
from framescope.core.analysis.gpu.gpu_work import GpuWork, Statistics
from framescope.core.analysis.sections.subject import Report, Subject, rounded_ms
from framescope.core.model.capture import Capture
from framescope.core.model.gpu_detail import OVERLAP_NOTE, GpuDetail, details_of
from framescope.core.model.gpu_resources import UNLISTED, resources_of
from framescope.core.model.sites import Site


def _place(site: Site) -> Report:
    return {"function": site.name, "file": site.file, "line": site.line}


def _ms(time_ns: float | None, warning: str) -> float | None:
    return None if warning or time_ns is None else rounded_ms(time_ns)


def _rounded(statistics: Statistics) -> Statistics:
    return {name: mean and round(mean, 3) for name, mean in statistics.items()}


def _detail(detail: GpuDetail) -> Report:
    draws = [
        {
            **_place(draw.site),
            "kind": draw.kind.name.lower(),
            "program": draw.program,
            "target": draw.target,
            "vertices": draw.vertices,
            "instances": draw.instances,
            "ms": _ms(draw.duration_ns, detail.warning),
        }
        for draw in detail.draws
    ]
    groups = draw_groups(detail.draws, [DrawKey.LINE])
    groups.sort(key=lambda group: -(group.draws if detail.warning else group.duration_ns))
    lines = [
        {
            **_place(site),
            "draws": group.draws,
            "vertices": group.vertices,
            "ms": _ms(group.duration_ns, detail.warning),
        }
        for group in groups
        if (site := only(group.sites))
    ]
    facts = {"frame": detail.frame, "untimed": detail.untimed, "note": OVERLAP_NOTE}
    return {**facts, "lines": lines, "draws": draws}


def _resources(capture: Capture) -> Report:
    resources = resources_of(capture)
    lines = [
        {"kind": str(g.kind), **_place(g.site), "count": len(g.members), "bytes": g.size_bytes}
        for g in resource_groups(resources)
    ]
    live = [
        {
            "kind": str(each.kind),
            "name": each.name,
            "shape": each.shape,
            "bytes": each.size_bytes,
            **_place(each.site),
            "frame": each.frame,
        }
        for each in resources
    ]
    total_bytes = sum(each.size_bytes or 0 for each in resources)
    unlisted = capture.drops.get(UNLISTED, 0)
    return {"bytes": total_bytes, "unlisted": unlisted, "lines": lines, "live": live}


def section(subject: Subject) -> Report:
    capture = subject.capture
    work = GpuWork(capture.sites, subject.typical.frames if subject.typical else ())
    details, resources = details_of(capture), _resources(capture)
    if not (work.frames or work.statistics or details or resources["live"]):
        return {"gpu": None}
    scale = 1 if len(capture) else len(work.frames)  # a trace without frames counts as one
    functions = work.functions()
    if work.warning:  # their order would mislead too
        functions.sort(key=lambda each: (-(each.statistics.get("draw_calls") or 0), each.site))
    rows = [
        {
            "name": each.site.name,
            "file": each.site.file,
            "line": each.site.line,
            "self_ms": _ms(scale * each.self_ns, work.warning),
            "total_ms": _ms(scale * each.total_ns, work.warning),
            "spans": round(scale * each.spans, 3),
            "statistics": _rounded(each.statistics),
        }
        for each in functions
    ]
    gpu = {
        "frames": len(work.frames) if len(capture) else 0,
        "warning": work.warning,
        "busy_ms": _ms(work.busy_ns and scale * work.busy_ns, work.warning),
        "functions": rows,
        "statistics": _rounded(work.statistics),
        "details": [_detail(detail) for detail in details],
        "resources": resources,
    }
    return {"gpu": gpu}
