"""`report`, `compare` and `convert`."""

import json
import os
from collections.abc import Callable, Iterator, Sequence

from framescope.cli.reporters import compare_text, report_text
from framescope.cli.terminal import UsageError, print_lines, progress, say
from framescope.core.analysis import report, thresholds
from framescope.core.analysis.compare import compare
from framescope.core.analysis.hitches import detect
from framescope.core.analysis.hitches.steady import steady_frames
from framescope.core.analysis.sections.scopes import scopes
from framescope.core.analysis.sections.subject import Report
from framescope.core.formats import atomic_write, registry
from framescope.core.formats.feed import Feed
from framescope.core.formats.limits import CaptureError
from framescope.core.formats.sources import with_sources
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.core.model.silencing import silence
from framescope.core.model.sites import FUNCTION_NAMES
from framescope.core.own_imports import own_imports
from framescope.core.text import printable, read_failure
from framescope.options import Options


def load(path: str) -> Capture:
    try:
        with progress(f"reading {os.path.basename(path)}") as show:
            capture = registry.load(path, show)
    except (OSError, MemoryError, CaptureError) as error:
        raise UsageError(read_failure(path, error)) from None
    for warning in capture.warnings:
        say(printable(f"{path}: {warning}"))
    if not any(block.records or block.open for f in capture.all_frames for block in f.blocks):
        say(printable(f"{path}: it has no spans"))
    return capture


def show_report(path: str, as_json: bool, wanted: list[thresholds.Limit], options: Options) -> int:
    capture = load(path)
    silence(capture.tables, options.advice, options.ignore_advice)
    if options.budget_ms is not None:
        capture = detect.judged_again(capture, round(options.budget_ms * 1e6))
    found = report.report(capture)
    judged = thresholds.with_kept_hitches(found, capture) if wanted else found
    try:
        breaches = list(thresholds.breaches(judged, wanted, capture.tables[FUNCTION_NAMES]))
    except ValueError as error:
        raise UsageError(error) from None
    if as_json:
        print_lines([json.dumps(found | {"breaches": breaches}, indent=1)])
    else:
        print_lines(report_text.full(found, scopes(capture, steady_frames(capture))))
    for breach in breaches:
        say(printable(breach))
    if not breaches and (why := thresholds.why_unproven(found, capture, wanted)):
        raise UsageError(printable(f"{path} cannot show that the limits hold: {why}"))
    return int(bool(breaches))


def show_comparison(
    before_path: str, after_path: str, as_json: bool, fails: bool = False, page: str | None = None
) -> int:
    """Print the comparison. Returns the exit code, which only with `fails` can be 1."""
    if page is not None:
        if not page.lower().endswith((".html", ".htm")):  # it may be a capture, given by mistake
            raise UsageError(f"cannot write {page!r}: the name of a page must end in .html")
        _check_target(page, before_path, after_path)
    before, after = load(before_path), load(after_path)
    data = compare.as_data(before, after, compare.compare(before, after))
    if page is not None:
        _write_page(page, before, after, data)
    print_lines([json.dumps(data, indent=1)] if as_json else compare_text.comparison(data))
    if not fails:
        return 0
    if worse := [name for name in compare.ASPECTS if data[name]["verdict"] == "slower"]:
        say(f"{' and '.join(worse)} got worse")
        return 1
    doubts = [
        f"{path}: {why}"
        for path, capture in ((before_path, before), (after_path, after))
        if (why := thresholds.what_is_missing(capture))
    ]
    if doubts or data["frame_verdict"] == "unknown":
        why = doubts[0] if doubts else compare.TOO_FEW
        raise UsageError(printable(f"cannot show that nothing got worse: {why}"))
    return 0


def _write_page(path: str, before: Capture, after: Capture, comparison: Report) -> None:
    with own_imports:
        from framescope.core.formats.html import comparison_page

    try:
        with atomic_write.replacing(path) as file:
            file.write(comparison_page.page(before, after, comparison))
    except OSError as error:
        raise UsageError(atomic_write.failure(path, error)) from None


def _check_target(target: str, *sources: str) -> None:
    try:
        atomic_write.check_writable(target)
    except ValueError as error:
        raise UsageError(error) from None
    for source in filter(os.path.exists, sources):
        if os.path.exists(target) and os.path.samefile(source, target):
            raise UsageError(f"cannot write {target!r}: it is the file that is being read")


def convert(source: str, target: str, sources: bool) -> None:
    try:
        registry.suffix_of(target)
    except ValueError as error:
        raise UsageError(error) from None
    _check_target(target, source)
    capture = load(source)
    feed = Feed.of(with_sources(capture) if sources else capture)

    def batches(show: Callable[[float], None]) -> Iterator[Sequence[Frame]]:
        written = 0
        for batch in feed.batches:
            yield batch
            show((written := written + len(batch)) / len(capture.frames))

    try:
        with progress(f"writing {os.path.basename(target)}") as show:
            registry.write(feed._replace(batches=batches(show)), target)
    except OSError as error:
        raise UsageError(atomic_write.failure(target, error)) from None
