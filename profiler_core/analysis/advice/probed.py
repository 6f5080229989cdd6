"""Joins what probes found at a line with what the samples say that the line costs."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from framescope.core.analysis.advice.case import Case
from framescope.core.model.findings import FINDINGS, Finding, Trait
from framescope.core.text import short_place

CALL_NS = 100  # the least that Python adds to a call
# A line's time beyond these limits is no longer put down to its calls and their arguments.
MOST_CALL_NS, MOST_SLOWER = 1_500, 1.5


class Suspect(NamedTuple):
    """Some calls of one line that have a trait."""

    finding: Finding  # the newest
    total: Finding  # of all the line's calls of that function, in the same probe
    cost_ns: float  # in a mean frame, with the work on their arguments

    @property
    def share(self) -> float:
        return self.finding.calls / max(1, self.total.calls)

    @property
    def how_many(self) -> str:
        """The calls a frame, as exactly as they are known."""
        calls = self.finding.calls
        if calls == self.total.calls or calls < 10:
            return f"{calls:,}"
        return f"about {round(calls, 2 - len(str(calls))):,}"

    @property
    def loaded_at(self) -> str:
        """Such as ", loaded at assets.py:12", or "" if that is not known."""
        file, line = self.finding.origin_file, self.finding.origin_line
        return f", loaded at {short_place(file, line)}" if file else ""


def _probes_by_line(case: Case) -> dict[tuple[str, int], list[list[Finding]]]:
    """Return each line's probes during the capture's frames and the last before them, in order."""
    first, last = case.frames[0].number, case.frames[-1].number
    found: defaultdict[tuple[str, int], dict[int, list[Finding]]] = defaultdict(dict)
    for row in case.capture.tables[FINDINGS].rows():
        finding = Finding._make(row[: len(Finding._fields)])
        probes = found[finding.file, finding.line]
        if finding.frame < first and finding.frame not in probes:
            probes.clear()
        if finding.frame <= last:
            probes.setdefault(finding.frame, []).append(finding)
    return {place: list(probes.values()) for place, probes in found.items() if probes}


def _cost_ns(line_ns: float, probe: list[Finding], blamed: list[Finding]) -> float:
    def weight_ns(findings: list[Finding]) -> int:
        return sum(each.calls_ns + each.calls * CALL_NS for each in findings)

    share = weight_ns(blamed) / max(1, weight_ns([each for each in probe if not each.trait]))
    most_ns = sum(each.calls_ns * MOST_SLOWER + each.calls * MOST_CALL_NS for each in blamed)
    return min(line_ns * min(1.0, share), most_ns)


def suspects(
    case: Case, traits: Collection[Trait], calls: Collection[str], also: Collection[str] = ()
) -> Iterator[Suspect]:
    """Yield a suspect for each line where most probes found one of `traits` in one of `calls`.

    The line's calls of the functions in `also` would go with them, and add to the cost.
    """
    for place, probes in _probes_by_line(case).items():
        matches = [[f for f in probe if f.trait in traits and f.call in calls] for probe in probes]
        found = [(probe, own) for probe, own in zip(probes, matches, strict=True) if own]
        if 2 * len(found) <= len(probes):
            continue
        line_ns = sum(lines[place].own_ns for lines in (case.lines, case.blocked) if place in lines)
        costs_ns = [
            _cost_ns(line_ns, probe, own + [f for f in probe if f.call in also and not f.trait])
            for probe, own in found
        ]
        probe, own = found[-1]
        finding = max(own, key=lambda each: each.calls_ns)
        total = next((f for f in probe if f.call == finding.call and not f.trait), finding)
        yield Suspect(finding, total, sum(costs_ns) / len(probes))
