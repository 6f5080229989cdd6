"""The frame times and the verdicts."""

from collections.abc import Iterator

from framescope.core.analysis.sections.subject import Report
from framescope.core.text import counted, printable


def _spread(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {figures[name]:.1f}" for name in ("p50", "p95", "p99", "max"))


def _verdicts(report: Report) -> str:
    total = sum(report["verdicts"].values())
    shares = [(name, count / total) for name, count in report["verdicts"].items()]
    return ", ".join(f"{share:.0%} {name}" for name, share in shares if share >= 0.005)


def full(report: Report) -> Iterator[str]:
    frames = counted(report["frames"], "frame") if report["frames"] else "No frames"
    yield f"\n{frames}, {counted(report['spans'], 'span')}"
    if not report["spans"]:
        yield "The file has no spans."
    if report["machine"]:
        yield printable(", ".join(report["machine"].values()))
    if not report["frames"]:
        return
    for key, title in (("frame", "Frame"), ("work", "CPU work"), ("gpu", "GPU")):
        if report[f"{key}_ms"]["max"] is not None:
            yield f"{title:<10}{_spread(report[f'{key}_ms'])} ms"
    if on_demand_ms := report["on_demand_ms"]:
        yield f"{'On demand':<10}{_spread(on_demand_ms)} ms, without the gaps between frames"
    if step_ms := report["step_ms"]:
        yield f"{'Step':<10}{_spread(step_ms)} ms, each of {report['presents_per_step']} frames"
    elif not on_demand_ms and report["low_1_percent_fps"] and report["jitter_ms"] is not None:
        low, jitter = f"{report['low_1_percent_fps']:,.1f} FPS", f"{report['jitter_ms']:.2f} ms"
        yield f"{'Pacing':<10}1% low {low}, jitter {jitter} from one frame to the next"
    yield f"{'Verdict':<10}{_verdicts(report)} (budget {report['budget_ms']:.1f} ms)"
    if report["start_up_ms"] is not None:
        yield f"{'Start-up':<10}{report['start_up_ms']:,.1f} ms (frame 0), left out of the rest"


def brief(report: Report) -> Iterator[str]:
    if report["frames"]:
        frames = counted(report["frames"], "frame")
        hitches = counted(report["hitch_count"], "hitch", "es")
        how = " without their gaps" if report["on_demand_ms"] else ""
        spread = _spread(report["on_demand_ms"] or report["frame_ms"])
        yield f"{frames}{how}: {spread} ms; {_verdicts(report)}; {hitches}"
