"""An answer in words."""

from framescope.core.analysis.answer.answer import Answer, Cost
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import Verdict
from framescope.core.text import counted, file_name

_TITLES = {
    Verdict.WAITING: "within budget",
    Verdict.CPU: "CPU-bound",
    Verdict.GPU: "GPU-bound",
    Verdict.PRESENT: "held up by the display or the GPU",
    Verdict.GIL: "held up by another thread",
    Verdict.BLOCKED: "blocked",
    Verdict.SLEEP: "held back by its sleep",
    Verdict.UNKNOWN: "cause unknown",
}
_SPENT = {
    None: "are the GPU's work",
    Part.WORK: "are work",
    Part.GC: "are garbage collection",
    Part.GIL: "are lost to the GIL",
    Part.BLOCKED: "are spent off the CPU",
    Part.PRESENT: "go to showing the frame",
    Part.IDLE: "are sleep",
    Part.OVERLAY: "are framescope's own overlay, which --overlay hud makes cheaper",
}
NEARLY_ALL, THIN_SHARE = 0.97, 0.15  # of the part, that its largest cost has
LEAST_BLOCKED_SHARE = 0.2  # that one line must have, or else no line is to blame


def title(answer: Answer) -> str:
    """Return the verdict in a few words, such as "CPU-bound"."""
    return _TITLES[answer.verdict]


def sentence(answer: Answer, hitch_count: int = 0, only_frame: int | None = None) -> str:
    """Return the whole answer. `hitch_count` is of the hitches that its frames leave out.

    `only_frame` is the number of the one frame that it is about, which has no rate.
    """
    spent = _SPENT[answer.part]
    if answer.verdict == Verdict.UNKNOWN:
        spent = "are work or a wait, which nothing here tells apart"
    if not answer.has_frames:
        return _without_frames(answer, spent)
    if steps := answer.steps:
        scale = 1e6 / answer.frames_per_step
        step_ms, part_ms = _figure(steps.typical_ns / 1e6), _figure(answer.part_ns / scale)
        return (
            f"{_rate(1e9 / max(1, steps.typical_ns))} steps a second, {title(answer)}: the display "
            f"is updated {steps.presents} times for each Clock.tick, and a step takes "
            f"{step_ms} ms, of which {part_ms} {spent}{_cost(answer, scale)}."
        )
    part_ms = _figure(answer.part_ns / 1e6)
    but = f" but for {counted(hitch_count, 'hitch', 'es')}" if hitch_count else ""
    budget = f"within the budget of {answer.budget_ns / 1e6:.1f} ms{but}"
    unit = "ms a frame" if only_frame is None else "ms"
    if answer.on_demand_ns is not None:
        who = "Draws" if only_frame is None else f"Frame {only_frame} was drawn"
        found = budget if answer.verdict == Verdict.WAITING else title(answer)
        return (
            f"{who} on demand, in {_figure(answer.on_demand_ns / 1e6)} ms, {found}: "
            f"{part_ms} {unit} {spent}{_cost(answer, 1e6)}."
        )
    if answer.is_start_up:
        of = f"{part_ms} of {_figure(answer.frame_ns / 1e6)} ms"
        return f"Only start-up was recorded: {of} {spent}{_cost(answer, 1e6)}."
    rate = (
        f"{_rate(1e9 / max(1, answer.frame_ns))} FPS"
        if only_frame is None
        else f"Frame {only_frame}"
    )
    if answer.verdict != Verdict.WAITING:
        of = f"{part_ms} of {_figure(answer.frame_ns / 1e6)} ms"
        return f"{rate}, {title(answer)}: {of} {spent}{_cost(answer, 1e6)}."
    return f"{rate}, {budget}: {part_ms} {unit} {spent}{_cost(answer, 1e6)}."


def _without_frames(answer: Answer, spent: str) -> str:
    scale, unit = (1e9, "s") if answer.frame_ns >= 1e9 else (1e6, "ms")
    whole, part = (_figure(each / scale) for each in (answer.frame_ns, answer.part_ns))
    if work := answer.work:
        of = f"{_figure(work.part_ns / scale)} of {whole} {unit}"
        waits = f"It waits for {part} {unit}{_cost(answer, scale)}"
        return f"No frames: {of} are work{_cost(work, scale)}. {waits}."
    return f"No frames: {part} of {whole} {unit} {spent}{_cost(answer, scale)}."


def _cost(answer: Answer, scale: float) -> str:
    cost = answer.cost
    if answer.part == Part.GIL:
        return f", which thread {cost.thread} holds{_place(cost)}" if cost and cost.thread else ""
    if answer.part == Part.BLOCKED and (
        not cost or cost.time_ns < LEAST_BLOCKED_SHARE * answer.part_ns
    ):
        return ", at no one line, as when other programs keep the machine busy"
    if not cost:
        return ""
    share = _figure(cost.time_ns / scale)
    if not answer.has_frames and share == _figure(0):
        return ""
    if cost.time_ns >= NEARLY_ALL * answer.part_ns:
        share = "nearly all"
    what = f" in {cost.name}" if cost.is_function else f" {cost.name}"
    if cost.name == "<module>":
        what = "" if cost.is_at_line else " in the top-level code"
    if cost.time_ns < THIN_SHARE * answer.part_ns:
        if answer.verdict == Verdict.WAITING:
            return ""
        where = what if cost.is_function else f" in{what}"
        return f", spread over many places, with at most {share}{where}{_place(cost)}"
    return f", and {share} of them are{what}{_place(cost)}"


def _place(cost: Cost) -> str:
    if not (file := file_name(cost.file)):
        return ""
    return f" at {file}:{cost.line}" if cost.is_at_line else f" of {file}"


def _figure(value: float) -> str:
    return f"{value:,.{0 if value >= 9.95 else 1 if value >= 0.995 else 2}f}"


def _rate(fps: float) -> str:
    return f"{fps:,.0f}" if fps >= 1.95 else f"{fps:.2g}"
