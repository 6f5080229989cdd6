"""What a tooltip says about each thing on the timeline."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from framescope.core import text
from framescope.core.analysis.excerpt import Excerpt, Row, Series, Span
from framescope.core.analysis.verdict import (
    is_blocked,
    submit_delay_ns,
    trusted_gpu_ns,
    verdict,
)
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.gpu_report import idle_ns
from framescope.core.model.records import MAX_DEPTH, TagValue
from framescope.core.model.sites import Kind, Site
from framescope.layout.headline import Headline
from framescope.layout.plots import value_at

MAX_LISTED = 5
WORK_NOTE = "CPU work is the frame less waits and the overlay."

_KIND_NOTES = {
    Kind.WAIT: "Waiting, not work.",
    Kind.OVERLAY: "Time that framescope itself took.",
    Kind.LIBRARY: "A call from the game into a library.",
}
GPU_WORDS = {
    GpuStatus.PENDING: "pending",
    GpuStatus.DROPPED: "dropped",
    GpuStatus.UNSUPPORTED: "unavailable",
}


class Details(NamedTuple):
    title: str
    facts: tuple[tuple[str, str], ...] = ()
    note: str = ""
    site: Site | None = None  # for its colour
    related: Span | None = None  # to light up


def source_facts(site: Site) -> list[tuple[str, str]]:
    return [("Source", text.location(site.file, site.line))] if site.file else []


def count_facts(counts: Mapping[str, TagValue]) -> list[tuple[str, str]]:
    """Return render statistics as facts. Those of 0 are left out, and the unknown share a line."""
    facts = [
        (name.replace("_", " ").capitalize(), text.value(n)) for name, n in counts.items() if n
    ]
    unknown = [name.replace("_", " ") for name, count in counts.items() if count is None]
    if unknown:
        facts.append(
            ("Unknown", ", ".join(unknown) if len(unknown) < 4 else f"{len(unknown)} statistics")
        )
    return facts


def _frames_of(capture: Capture, span: Span) -> str:
    """Return the frames that `span` runs through, in words. It is stored with the last."""
    if span.frame is None:
        return "still open"
    position = bisect_right(capture.frames, span.start_ns, key=lambda frame: frame.start_ns)
    if span.track.is_gpu or not position:
        return str(span.frame)
    first = capture.frames[position - 1].number
    return f"{first}–{span.frame}" if first < span.frame else str(span.frame)


def of_span(excerpt: Excerpt, span: Span) -> Details:
    so_far = " so far" if span.frame is None else ""
    self_ns = excerpt.self_ns(span)
    facts = [
        ("Duration", text.duration(span.duration_ns) + so_far),
        ("Self time", "unknown" if self_ns is None else text.duration(self_ns) + so_far),
        ("Frame", _frames_of(excerpt.capture, span)),
    ]
    submitter = excerpt.submitter(span)
    if span.submission:
        submitted_ns, *_ = span.submission
        facts.append(("After submit", text.duration(span.start_ns - submitted_ns)))
    facts += source_facts(span.site)
    tags = {**submitter.tags, **span.tags} if submitter else span.tags
    facts += count_facts(span.counts)
    facts += [(text.printable(key), text.printable(str(value))) for key, value in tags.items()]

    note = span.track.warning or _KIND_NOTES.get(span.site.kind) or span.track.note
    if span.depth >= MAX_DEPTH:
        note = "It overlaps other scopes without nesting in them, so it has a row of its own."
    return Details(text.printable(span.site.name), tuple(facts), note, span.site, submitter)


def of_merged(excerpt: Excerpt, row: Row, first: int, last: int) -> Details:
    merged = slice(first, last + 1)
    sites, durations_ns = row.site[merged], row.end_ns[merged] - row.start_ns[merged]
    totals_ns, counts = np.bincount(sites, durations_ns), np.bincount(sites)
    present = np.flatnonzero(counts)
    facts = [("Total", text.duration(int(durations_ns.sum())))]
    for number in present[np.argsort(-totals_ns[present])][:MAX_LISTED].tolist():
        name = text.printable(excerpt.capture.sites[number].name)
        facts.append((name, f"{text.duration(totals_ns[number])}  ×{counts[number]:,}"))
    if len(present) > MAX_LISTED:
        rest = np.sort(totals_ns[present])[:-MAX_LISTED]
        facts.append((f"{len(rest):,} more", text.duration(rest.sum())))
    if len(present) == 1:
        facts += source_facts(excerpt.capture.sites[int(present[0])])
    return Details(f"{len(sites):,} spans", tuple(facts), "Zoom in to tell them apart.")


def of_gap(start_ns: int, end_ns: int) -> Details:
    return Details(
        "game code",
        (("Duration", text.duration(end_ns - start_ns)),),
        'Time outside every span. Split it up with --trace, or with fs.scope("name").',
    )


def of_frame(capture: Capture, frame: Frame, budget_ns: int) -> Details:
    facts = [
        ("Duration", text.duration(frame.duration_ns)),
        ("Verdict", verdict(capture, frame) + (", a hitch" if frame.is_hitch else "")),
        ("CPU work", text.duration(frame.work_ns)),
        *([("  of it blocked", text.duration(frame.blocked_ns))] if is_blocked(frame) else []),
        ("Waiting", text.duration(frame.wait_ns)),
        ("Overlay", text.duration(frame.overlay_ns)),
        *gpu_facts(frame),
        ("Budget", text.duration(budget_ns)),
    ]
    ran = sorted((b for b in frame.blocks if b.cpu_ns > 0), key=lambda b: -b.cpu_ns)[:MAX_LISTED]
    facts += [(text.printable(b.track.name), f"{text.duration(b.cpu_ns)} on a CPU") for b in ran]
    facts += count_facts(render_counts.named(frame.counts))
    note = "The first frame includes start-up." if frame.number == 0 else ""
    return Details(f"Frame {frame.number}", tuple(facts), note)


def gpu_facts(frame: Frame) -> list[tuple[str, str]]:
    if frame.gpu_status != GpuStatus.READY:
        return [("GPU", GPU_WORDS[frame.gpu_status])] if frame.gpu_status else []
    if trusted_gpu_ns(frame) is None:
        return [("GPU", "wrong on this driver")]
    facts = [("GPU", text.duration(frame.gpu_busy_ns)), ("GPU idle", text.duration(idle_ns(frame)))]
    delay_ns = submit_delay_ns(frame)
    return facts if delay_ns is None else [*facts, ("GPU delay", text.duration(delay_ns))]


def of_display(capture: Capture) -> Details:
    period = text.duration(capture.refresh_ns or capture.budget_ns)
    facts = (("Refresh", period if capture.refresh_ns else f"{period}, assumed from the budget"),)
    note = "Triangles are presents. Vblanks and missed refreshes are estimated from their times."
    return Details("Display", facts, note)


def of_marks(excerpt: Excerpt, first: int, last: int) -> Details:
    sites = [
        excerpt.capture.sites[n] for n in excerpt.mark_site[first : last + 1][:MAX_LISTED].tolist()
    ]
    if first == last:
        return Details(text.printable(sites[0].name), tuple(source_facts(sites[0])), site=sites[0])
    facts = [(text.printable(s.name), text.location(s.file, s.line)) for s in sites]
    return Details(f"{last - first + 1:,} marks", tuple(facts))


def of_counter(series: Series, time_ns: int) -> Details:
    facts = (("Value", text.number(value_at(series, time_ns))),)
    return Details(text.printable(series.site.name), facts, site=series.site)


def of_headline(line: Headline, of_selection: bool, gpu_is_doubtful: bool) -> Details:
    facts = [("Frame", text.duration(line.frame_ns)), ("CPU work", text.duration(line.work_ns))]
    if line.gpu_ns is not None:
        facts.append(
            ("GPU", "wrong on this driver" if gpu_is_doubtful else text.duration(line.gpu_ns))
        )
    if line.p50_ns != line.max_ns or not of_selection:
        ranked = {"p50": line.p50_ns, "p95": line.p95_ns, "p99": line.p99_ns, "max": line.max_ns}
        facts += [(name, text.duration(time_ns)) for name, time_ns in ranked.items()]
    note = (
        "Of the selected frames."
        if of_selection
        else "Means are of the last second, percentiles of the history after start-up."
    )
    return Details(f"{line.fps:.1f} frames a second", tuple(facts), f"{note} {WORK_NOTE}")
