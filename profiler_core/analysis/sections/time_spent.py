"""A report's answer, and the split and the lines that it rests on."""

from framescope.core.analysis.answer import answer_text
from framescope.core.analysis.answer.answer import Bottleneck, answer
from framescope.core.analysis.calls.lines import LineTime, game_lines, gil_holders
from framescope.core.analysis.hitches.detect import hitches_of
from framescope.core.analysis.pace.awake import while_awake
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.sections.subject import Report, Subject
from framescope.core.model.samples import SAMPLING

MAX_LINES = 500


def _lines(found: list[LineTime], subject: Subject) -> list[Report]:
    return [
        {
            "file": line.file,
            "line": line.line,
            "function": line.function,
            "thread": line.thread,
            "ms": subject.ms(line.own_ns),
            "margin_ms": subject.ms(line.margin_ns),
            "call": line.call,
        }
        for line in found[:MAX_LINES]
        if line.own_ns
    ]


def _spent(breakdown: Breakdown | None, subject: Subject) -> Report:
    if not breakdown:
        split_ms = {part.label: 0.0 for part in Part}
        return {"frame_split_ms": split_ms, "lines": [], "blocked_lines": [], "gil_holders": []}
    blocked = [line for line in game_lines(breakdown, Part.BLOCKED) if line.is_frames_thread]
    return {
        "frame_split_ms": {part.label: subject.ms(breakdown.mean_ns(part)) for part in Part},
        "lines": _lines(game_lines(breakdown), subject),
        "blocked_lines": _lines(blocked, subject),
        "gil_holders": _lines(gil_holders(breakdown), subject),
    }


def _why_no_lines(subject: Subject) -> str:
    sampling = subject.capture.attachments.get(SAMPLING)
    if isinstance(sampling, dict) and sampling.get("problem"):
        return str(sampling["problem"])
    is_sampled = subject.steady and len(subject.steady.samples.time_ns)
    return "" if is_sampled else "these frames have no samples"


def section(subject: Subject) -> Report:
    bottleneck, sentence = Bottleneck.UNKNOWN, "Nothing was recorded."
    if typical := subject.typical:
        found, hitch_count = answer(typical), len(hitches_of(subject.capture))
        bottleneck, sentence = found.bottleneck, answer_text.sentence(found, hitch_count)
        if found.on_demand_ns is not None:
            typical = while_awake(typical)
    steady = _spent(subject.steady, subject)
    return {
        "bottleneck": str(bottleneck),
        "answer": sentence,
        **steady,
        "typical": steady if typical is subject.steady else _spent(typical, subject),
        "main_thread": typical.thread_name(typical.track) if typical else "",
        "why_no_lines": _why_no_lines(subject),
    }
