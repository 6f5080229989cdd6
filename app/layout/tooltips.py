"""What a tooltip says about each thing on the timeline."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from framescope.core import text
from framescope.core.analysis.calls import lines
from framescope.core.analysis.calls.lines import LineTime
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import (
    budget_ns_of,
    submit_delay_ns,
    trusted_gpu_ns,
    verdicts,
)
from framescope.core.analysis.spans.excerpt import Excerpt, Row, Series, Span
from framescope.core.model import render_counts
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, GpuStatus
from framescope.core.model.gpu_report import idle_ns
from framescope.core.model.records import MAX_DEPTH, TagValue
from framescope.core.model.sites import Kind, Site
from framescope.core.model.thumbnails import Thumbnail
from framescope.layout import wording
from framescope.layout.estimate_bars import EstimateBar
from framescope.layout.headline import Headline
from framescope.layout.muted_shares import MutedShares
from framescope.layout.plots import value_at

MAX_LISTED = 5
LEAST_SHARE = 0.02  # of a frame or a span, for a part of it to be named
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
    picture: Thumbnail | None = None


def source_facts(site: Site) -> list[tuple[str, str]]:
    return [("Source", text.location(site.file, site.line))] if site.file else []


def hottest_facts(known: Sequence[LineTime], site: Site) -> list[tuple[str, str]]:
    """Return the function's hottest line as a fact, if samples have seen one."""
    if not (hottest := lines.hottest_line(known, site)):
        return []
    place = wording.place(hottest.file, hottest.line)
    return [("Hottest line", f"{place}, {wording.brief(hottest.total_ns)} a frame")]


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


def _self_facts(
    excerpt: Excerpt, span: Span, shares: MutedShares, bars: Sequence[EstimateBar]
) -> list[tuple[str, str]]:
    """Return a span's self time, and the calls inside it that have no spans, largest first."""
    if (self_ns := excerpt.self_ns(span)) is None:
        return [("Self time", "unknown")]
    table, sites = excerpt.table, excerpt.capture.sites
    position = min(int(table.end_ns.searchsorted(span.end_ns)), len(table.end_ns) - 1)
    found = shares.under(span.track.number, span.depth + 1, bool(table.is_hitch[position]))
    calls = next((each for number, each in found.items() if sites[number] == span.site), [])
    if not calls:
        return [("Self time", text.duration(self_ns) + (" so far" if span.frame is None else ""))]
    own_ns = self_ns * max(0.0, 1 - sum(share for _, share in calls))
    counts: Counter[Site] = Counter()
    for bar in bars if span.start_ns >= table.start_ns[position] else ():
        if bar.depth == span.depth + 1 and span.start_ns <= bar.start_ns < span.end_ns:
            counts[bar.site] += bar.calls or 0
    return [("Self time", wording.estimate(own_ns, None))] + [
        (text.printable(site.name), wording.estimate(share * self_ns, counts[site]))
        for site, share in calls[:MAX_LISTED]
        if share >= LEAST_SHARE
    ]


def of_estimate(bar: EstimateBar, known: Sequence[LineTime]) -> Details:
    title = (
        f"{text.printable(bar.site.name)} {wording.estimate(bar.end_ns - bar.start_ns, bar.calls)}"
    )
    note = "An estimate from samples: these calls are too many and too short to time one by one."
    return Details(
        title, (*hottest_facts(known, bar.site), *source_facts(bar.site)), note, bar.site
    )


def of_span(
    excerpt: Excerpt,
    span: Span,
    known: Sequence[LineTime],
    shares: MutedShares,
    bars: Sequence[EstimateBar],
) -> Details:
    """Return a span's tooltip. `known`, `shares` and `bars` are of the frames around it."""
    so_far = " so far" if span.frame is None else ""
    facts = [
        ("Duration", text.duration(span.duration_ns) + so_far),
        *_self_facts(excerpt, span, shares, bars),
        *hottest_facts(known, span.site),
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
    is_on_gpu = any(excerpt.capture.sites[n].kind == Kind.GPU for n in present.tolist())
    warning = max([spans.track.warning for spans in excerpt.tracks.values()]) if is_on_gpu else ""
    return Details(f"{len(sites):,} spans", tuple(facts), warning or "Zoom in to tell them apart.")


def of_gap(start_ns: int, end_ns: int) -> Details:
    return Details(
        "game code",
        (("Duration", text.duration(end_ns - start_ns)),),
        'Time outside every call. The Summary has its lines, and fs.scope("name") names a part.',
    )


def _split_facts(breakdown: Breakdown) -> list[tuple[str, str]]:
    """Return one frame's parts, with the thread that held the GIL and the line that blocked."""
    facts = []
    for part, name in wording.PARTS.items():
        time_ns = breakdown.mean_ns(part)
        if part != Part.WORK and time_ns < 1000:
            continue
        facts.append((f"  {name}", text.duration(time_ns)))
        if time_ns < LEAST_SHARE * breakdown.mean_ns(*Part):
            continue
        if part == Part.GIL:
            for each in [each for each in lines.gil_holders(breakdown) if each.thread][:1]:
                place = f" at {wording.place(each.file, each.line)}" if each.file else ""
                facts.append(("    held by", f"thread {text.printable(each.thread)}{place}"))
        elif part == Part.BLOCKED:
            own = [each for each in lines.game_lines(breakdown, part) if each.is_frames_thread]
            for each in [each for each in own[:1] if each.own_ns >= time_ns / 5]:
                what = text.printable(each.call or each.function)
                facts.append(("    in", f"{what} at {wording.place(each.file, each.line)}"))
    return facts


def of_frame(capture: Capture, frame: Frame) -> Details:
    breakdown = Breakdown(capture, [frame])
    (verdict,) = verdicts(breakdown)
    facts = [
        ("Verdict", wording.VERDICTS[verdict] + (", a hitch" if frame.is_hitch else "")),
        ("Duration", text.duration(frame.duration_ns)),
        *_split_facts(breakdown),
        *gpu_facts(frame),
        ("Budget", text.duration(budget_ns_of(capture, frame))),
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
