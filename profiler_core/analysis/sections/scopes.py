"""A report's table of sites."""

from collections.abc import Sequence

from framescope.core.analysis.calls import statistics
from framescope.core.analysis.gpu.gpu_work import gpu_warning
from framescope.core.analysis.sections.subject import Report, Subject, rounded_ms
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.sites import Kind

SCOPE_KEYS = (
    *("name", "kind", "file", "line", "count"),
    *("total_ms", "self_ms", "mean_ms", "p95_ms", "max_ms", "muted"),
    *("estimated", "counted", "spans", "waited_ms", "warning"),
)


def _scope(row: statistics.Figures, warning: str) -> Report:
    site = row.site
    times_ns = row.total_ns, row.self_ns, row.mean_ns, row.p95_ns, row.max_ns
    values = (
        *(site.name, site.kind.label, site.file, site.line, row.calls),
        *(rounded_ms(time_ns) for time_ns in times_ns),
        *(row.is_muted, row.is_estimated, row.is_counted, row.spans, row.waited_ns / 1e6),
        warning if site.kind == Kind.GPU else "",  # why its times are wrong
    )
    return dict(zip(SCOPE_KEYS, values, strict=True))


def scopes(capture: Capture, frames: Sequence[Frame] | None = None) -> list[Report]:
    """Return a row for each site in `frames`, or else in the whole capture."""
    frames = frames or capture.all_frames
    warning = gpu_warning(frames)
    return [_scope(row, warning) for row in statistics.flat(capture, frames)]


def section(subject: Subject) -> Report:
    found = scopes(subject.capture)
    return {"spans": sum(scope["spans"] for scope in found), "scopes": found}
