"""Writes a comparison of two captures as a page."""

from framescope.core.analysis.compare.compare import ASPECTS, FRAME_VERDICTS
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.sections import time_spent
from framescope.core.analysis.sections.subject import Report, Subject
from framescope.core.formats.html import chart
from framescope.core.formats.html.rendering import render
from framescope.core.formats.html.report_page import program_name
from framescope.core.model.capture import Capture


def _side(title: str, subject: Subject, top_ms: float) -> Report:
    steady = subject.steady if len(subject.capture) > 1 else None
    return {
        "title": title,
        "answer": time_spent.section(subject)["answer"],
        "is_complete": subject.capture.is_complete,
        "chart": chart.chart_of(steady, top_ms) if steady else None,
        "split_ms": {part.label: steady.mean_ns(part) / 1e6 for part in Part} if steady else {},
    }


def page(before: Capture, after: Capture, comparison: Report) -> bytes:
    """Return the page. `comparison` is what `compare --json` prints."""
    old, new = Subject(before), Subject(after)
    top_ms = max((chart.fitting_top_ms(s.steady) for s in (old, new) if s.steady), default=1)
    return render(
        "comparison.html",
        comparison=comparison,
        name=program_name(new),
        verdict=FRAME_VERDICTS[comparison["frame_verdict"]],
        aspects=ASPECTS,
        sides=[_side("Before", old, top_ms), _side("After", new, top_ms)],  # on one scale
    )
