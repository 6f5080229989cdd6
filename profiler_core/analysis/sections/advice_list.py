"""A report's advice."""

from framescope.core.analysis.advice.advise import advise
from framescope.core.analysis.advice.piece import Advice
from framescope.core.analysis.sections.subject import Report, Subject, rounded_ms


def as_data(piece: Advice) -> Report:
    return {
        "id": piece.id,
        "title": piece.title,
        "file": piece.file,
        "line": piece.line,
        "ms": rounded_ms(piece.cost_ns),
        "evidence": piece.evidence,
        "remedy": piece.remedy,
        "code": piece.code,
        "gain_ms": None if piece.gain_ns is None else rounded_ms(piece.gain_ns),
        "hitch_ms": rounded_ms(piece.hitch_ns),
    }


def section(subject: Subject) -> Report:
    return {"advice": [as_data(piece) for piece in advise(subject.capture, subject.typical)]}
