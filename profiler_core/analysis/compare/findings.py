"""What changed besides time: the growth of memory, and the advice."""

from typing import NamedTuple

from framescope.core.analysis.advice.advise import advise
from framescope.core.analysis.advice.piece import MATERIAL_NS, Advice
from framescope.core.analysis.calls.lines import LineTime, game_lines
from framescope.core.analysis.compare.line_changes import LineChange
from framescope.core.analysis.hitches.steady import steady_frames, typical_of
from framescope.core.analysis.memory.growth import Growth, growth_of
from framescope.core.analysis.memory.growth_text import size
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.model.capture import Capture
from framescope.core.model.silencing import SILENCED, Silence
from framescope.core.text import file_name, short_place

LEAST_SIZE_SHARE = 0.1  # a smaller change of the process's size gets no mention
CLEARLY_MATERIAL = 2  # times the bar
LEAST_SAVED = 0.3  # of what a piece of advice is worth, for it to have been followed
LEAST_LASTING = 0.5  # of the time that the other run needed to show its leak


class MemoryChange(NamedTuple):
    before: Growth | None
    after: Growth | None
    verdict: str  # new, gone or same for a leak; none if neither run has one; or unknown
    text: str


def _pace(growth: Growth) -> str:
    return f"{size(60 * (growth.bytes_per_s or 0))} a minute"


def _leak(growth: Growth) -> str:
    places = (line.place for line in growth.lines if line.is_leak and line.place.file)
    where = next((f", at {short_place(place.file, place.line)}" for place in places), "")
    return _pace(growth) + where


def _judged(old: Growth, new: Growth) -> tuple[str, str]:
    if old.is_leak and new.is_leak:
        return "same", f"both runs leak: {_leak(old)}, and now {_leak(new)}"
    if not (old.is_leak or new.is_leak):
        return "none", "neither run looks like a leak"
    leaking, other = (old, new) if old.is_leak else (new, old)
    is_too_short = other.readings.seconds[-1] < LEAST_LASTING * leaking.readings.seconds[-1]
    if (other.bytes_per_s or 0) > (leaking.bytes_per_s or 0) / 2 or is_too_short:
        which = "earlier" if old.is_leak else "later"
        doubt = "is too short to tell" if is_too_short else f"grows by {_pace(other)}"
        return "unknown", f"the {which} run leaks {_leak(leaking)}, and the other {doubt}"
    if new.is_leak:
        return "new", f"a new leak of {_leak(new)}"
    return "gone", f"the leak of {_leak(old)} is gone"


def memory_change(before: Capture, after: Capture) -> MemoryChange:
    old, new = (growth_of(capture, steady_frames(capture)) for capture in (before, after))
    if not (old and new) or old.bytes_per_s is None or new.bytes_per_s is None:
        return MemoryChange(old, new, "unknown", "a run has too few readings of memory")
    verdict, words = _judged(old, new)
    old_bytes, new_bytes = (growth.readings.resident_bytes for growth in (old, new))
    if abs(new_bytes - old_bytes) > LEAST_SIZE_SHARE * old_bytes:
        words += f"; the process went from {size(old_bytes)} to {size(new_bytes)}"
    if old.allocated_bytes is not None and new.allocated_bytes is not None:
        words += (
            f"; a frame allocated {size(old.allocated_bytes)}, and now {size(new.allocated_bytes)}"
        )
    return MemoryChange(old, new, verdict, words)


class AdviceChange(NamedTuple):
    gone: list[Advice]
    new: list[Advice]


def _distance(one: Advice, other: Advice) -> tuple[bool, int]:
    return file_name(one.file) != file_name(other.file), abs(one.line - other.line)


def _could_have(capture: Capture, piece: Advice) -> bool:
    """Return False if the capture lacks that kind of advice only because it was silenced."""
    return {Silence(), Silence(piece.id)}.isdisjoint(capture.tables[SILENCED].rows())


def _is_clear(piece: Advice, changed: list[LineTime | None]) -> bool:
    """Return False for advice so near the bar that it comes and goes with no change to its line."""
    worth_ns = piece.cost_ns if piece.gain_ns is None else piece.gain_ns
    if worth_ns >= CLEARLY_MATERIAL * MATERIAL_NS or piece.hitch_ns or piece.harms_otherwise:
        return True
    return any(line and (line.file, line.line) == (piece.file, piece.line) for line in changed)


def _lines(capture: Capture) -> list[LineTime]:
    frames = steady_frames(capture)
    return game_lines(Breakdown(capture, typical_of(capture, frames))) if frames else []


def _alike_ns(line: LineTime, lines: list[LineTime]) -> float:
    """Return the time of the lines that make the same call in the same function, wherever it is."""
    key = short_place(line.file, 0), line.function, line.call
    return sum(e.own_ns for e in lines if (short_place(e.file, 0), e.function, e.call) == key)


def _is_paid_in_both(piece: Advice, own: list[LineTime], others: list[LineTime]) -> bool:
    """Return whether its line costs nearly as much in the other run, whose rule only missed it."""
    line = next((each for each in own if (each.file, each.line) == (piece.file, piece.line)), None)
    if not line or piece.hitch_ns or piece.harms_otherwise:
        return False
    worth_ns = min(line.own_ns, piece.cost_ns if piece.gain_ns is None else piece.gain_ns)
    return _alike_ns(line, own) - _alike_ns(line, others) < LEAST_SAVED * worth_ns


def _unshared(
    pieces: list[Advice], own: Capture, other: Capture, changed: list[LineTime | None]
) -> list[Advice]:
    """Return those of `own`'s advice whose absence from `other` means something."""
    pieces = [each for each in pieces if _is_clear(each, changed) and _could_have(other, each)]
    if not pieces:
        return []
    places = {(line.file, line.line) for line in changed if line}
    lines = _lines(own), _lines(other)
    return [
        piece
        for piece in pieces
        if (piece.file, piece.line) in places or not _is_paid_in_both(piece, *lines)
    ]


def advice_change(before: Capture, after: Capture, lines: list[LineChange]) -> AdviceChange:
    """Return the advice that only one capture has. Lines move, so the nearest of a kind match."""
    old, new = advise(before), advise(after)
    pairs = [(one, other) for one in old for other in new if one.id == other.id]
    for one, other in sorted(pairs, key=lambda pair: _distance(*pair)):
        if one in old and other in new:
            old.remove(one)
            new.remove(other)
    return AdviceChange(
        _unshared(old, before, after, [each.before for each in lines]),
        _unshared(new, after, before, [each.after for each in lines]),
    )
