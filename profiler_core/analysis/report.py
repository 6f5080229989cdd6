"""A capture summed up as plain data, which `report --json` prints as it is."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from framescope.core.analysis.sections import (
    advice_list,
    frame_times,
    gpu,
    memory,
    scopes,
    stutter,
    time_spent,
)
from framescope.core.analysis.sections.subject import Report, Subject
from framescope.core.model.capture import Capture

Section: TypeAlias = Callable[[Subject], Report]


def _recording(subject: Subject) -> Report:
    capture = subject.capture
    return {
        "dropped": dict(capture.drops),
        "warnings": list(capture.warnings),
        "machine": dict(capture.machine),
    }


# What `run` ends with. A new section is one file in sections/, and one entry here.
SUMMARY: tuple[Section, ...] = (
    time_spent.section,
    frame_times.section,
    stutter.section,
    memory.section,
    advice_list.section,
    _recording,
)
WHOLE: tuple[Section, ...] = (*SUMMARY, scopes.section, gpu.section)


def report(capture: Capture, sections: Sequence[Section] = WHOLE) -> Report:
    subject = Subject(capture)
    return {key: value for section in sections for key, value in section(subject).items()}
