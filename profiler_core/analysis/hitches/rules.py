"""The rules that say why a frame was late. The first of `RULES` that returns causes is right."""

import functools
from collections.abc import Callable, Sequence
from statistics import median_low

from framescope.core.analysis.calls import lines
from framescope.core.analysis.hitches.cause import Cause, Circumstance
from framescope.core.analysis.hitches.self_times import SelfTimes
from framescope.core.analysis.pace.breakdown import Breakdown
from framescope.core.analysis.pace.parts import Part
from framescope.core.analysis.pace.verdict import trusted_gpu_ns
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame, Track
from framescope.core.model.sites import Kind, Site

LEAST_SHARE, LEAST_NS = 0.05, 200_000
RIVAL_SHARE = 0.4  # of the time off the CPU, which another thread must have run to be blamed


class LateFrame:
    """A frame beside typical ones: what every rule is given."""

    def __init__(self, capture: Capture, position: int, typical: Sequence[Frame]) -> None:
        self.capture, self.position, self.typical = capture, position, typical
        self.frame = capture.frames[position]
        self.late_ns = self.extra_ns(lambda frame: frame.needed_ns)
        self.is_late = self.late_ns >= LEAST_NS
        self.least_ns = max(LEAST_NS, LEAST_SHARE * self.late_ns)
        times, usual = self.self_times(self.frame, self.frame.track)
        # What took longer than usual on the frames' thread, largest first.
        self.own_causes = [
            self._naming_the_call(times.cause(site, extra_ns, usual), times)
            for site, extra_ns in times.extras(usual)
            if extra_ns >= self.least_ns and not self._is_gap(site)
        ]

    def _is_gap(self, site: Site) -> bool:
        return self.frame.is_on_demand and (site.is_sleep or site.kind == Kind.OVERLAY)

    def _naming_the_call(self, cause: Cause, times: SelfTimes) -> Cause:
        """Return `cause` under the name of a muted library call, if one took its time."""
        for line in self._lines:
            is_its_line = (line.file, line.line, line.function) == (
                cause.file,
                cause.line,
                cause.name,
            )
            # A call that had spans is a cause of its own.
            spanned_ns = times.by_site[Site(line.call, Kind.LIBRARY, line.file, line.line)]
            if is_its_line and line.call and line.own_ns > max(cause.extra_ns / 2, 2 * spanned_ns):
                return cause._replace(name=line.call, function=cause.name)
        return cause

    @functools.cached_property
    def _lines(self) -> list[lines.LineTime]:
        return [line for line in lines.game_lines(self.breakdown) if line.is_frames_thread]

    def self_times(self, frame: Frame, track: int) -> tuple[SelfTimes, list[SelfTimes]]:
        """Return a track's self times in `frame`, and in each typical frame."""
        usual = [SelfTimes(self.capture, each, track) for each in self.typical]
        return SelfTimes(self.capture, frame, track), usual

    @functools.cached_property
    def breakdown(self) -> Breakdown:
        return Breakdown(self.capture, [self.frame])

    @functools.cached_property
    def _usual(self) -> Breakdown:
        return Breakdown(self.capture, sorted(self.typical, key=lambda frame: frame.number))

    def extra_of(self, part: Part) -> int:
        """Return how much longer `part` took than in typical frames."""
        usual_ns: int = median_low(self._usual.split_ns[:, part].tolist())
        return round(self.breakdown.mean_ns(part)) - usual_ns

    def extra_ns(self, measure: Callable[[Frame], int]) -> int:
        """Return how far the frame's `measure` lies above that of typical frames."""
        return measure(self.frame) - median_low(map(measure, self.typical))


def slow_gpu(late: LateFrame) -> list[Cause]:
    """Blame a GPU span for a long wait. The driver waits a frame or two after the slow one."""
    wait, *others = late.own_causes
    if wait.kind != "wait":
        return []
    usual_ns = median_low(trusted_gpu_ns(frame) or 0 for frame in late.typical)
    recent = late.capture.frames[max(0, late.position - 2) : late.position + 1]
    slowest = max(recent, key=lambda frame: trusted_gpu_ns(frame) or 0)
    if (trusted_gpu_ns(slowest) or 0) - usual_ns < wait.extra_ns / 2:
        return []
    queues = [block.track.number for block in slowest.blocks if block.track.is_gpu]
    extra_ns, site = max(
        (extra_ns, site)
        for times, usual in (late.self_times(slowest, queue) for queue in queues)
        for site, extra_ns in times.extras(usual)
    )
    cause = Cause(site.name, "gpu", site.file, site.line, min(extra_ns, wait.extra_ns))
    return [cause._replace(circumstance=Circumstance.RAN_ON_GPU, related=wait), *others]


def gil_holder(late: LateFrame) -> list[Cause]:
    """Blame the thread that samples show holding the GIL while this one waited for it."""
    lost_ns = late.extra_of(Part.GIL)
    top = next(iter(lines.gil_holders(late.breakdown)), None)
    if lost_ns < late.late_ns / 2 or not top or not top.thread:
        return []
    rival = Cause(top.function, "call", top.file, top.line, lost_ns)
    if not top.file:
        rival = rival._replace(name=top.thread, kind="thread")
    return _blaming(rival._replace(circumstance=Circumstance.HELD_GIL, thread=top.thread), late)


def busy_thread(late: LateFrame) -> list[Cause]:
    """Blame another thread whose clock ran while this one was off the CPU."""
    if late.frame.cpu_ns < 0 or late.frame.is_on_demand:  # its gap is off the CPU too
        return []
    off_cpu_ns = late.extra_ns(lambda frame: frame.duration_ns - frame.cpu_ns)
    if off_cpu_ns < late.late_ns / 2 or not (rival := _rival(late, off_cpu_ns)):
        return []
    first, *others = late.own_causes
    if Site(first.name, Kind.LIBRARY).waits_for_threads:
        return [first._replace(circumstance=Circumstance.BLOCKED_BY_THREAD, related=rival), *others]
    return _blaming(rival, late)


def blocked(late: LateFrame) -> list[Cause]:
    """Say that the largest cause was no work, but a lock, I/O or the system."""
    first, *others = late.own_causes
    if first.kind == "wait" or late.extra_of(Part.BLOCKED) < first.extra_ns / 2:
        return []
    # Samples see a thread that is ready to run as running, and only its clock knows better.
    seen = lines.game_lines(late.breakdown, Part.BLOCKED)
    seen_ns = sum(line.own_ns for line in seen if line.is_frames_thread)
    was_running = late.breakdown.is_frames_thread.any() and seen_ns < first.extra_ns / 4
    circumstance = Circumstance.PREEMPTED if was_running else Circumstance.BLOCKED
    return [first._replace(circumstance=circumstance), *others]


RULES: tuple[Callable[[LateFrame], list[Cause]], ...] = (gil_holder, slow_gpu, busy_thread, blocked)


def _blaming(rival: Cause, late: LateFrame) -> list[Cause]:
    """Give `rival` the time lost to it, which is in this thread's spans wherever it struck."""
    total_ns = sum(cause.extra_ns for cause in late.own_causes)
    lost_ns = min(rival.extra_ns, total_ns)
    causes = [rival._replace(extra_ns=lost_ns, related=late.own_causes[0])]
    for cause in late.own_causes:
        causes.append(cause._replace(extra_ns=cause.extra_ns * (total_ns - lost_ns) // total_ns))
    large = (cause for cause in causes if cause.extra_ns >= late.least_ns)
    return sorted(large, key=lambda cause: -cause.extra_ns)


def _busy_ns(frame: Frame, track: Track, capture: Capture) -> int:
    block = next((each for each in frame.blocks if each.track.number == track.number), None)
    if not block or block.cpu_ns >= 0:
        return block.cpu_ns if block else 0
    times = SelfTimes(capture, frame, track.number).by_site  # its clock went with the thread
    return sum(time_ns for site, time_ns in times.items() if site.kind != Kind.WAIT)


def _rival(late: LateFrame, off_cpu_ns: int) -> Cause | None:
    """Return what was run by a thread that ran much more than it usually does."""
    frame, capture, rivals = late.frame, late.capture, []
    for track in (block.track for block in frame.blocks):
        if not track.is_gpu and track.number != frame.track:
            shares = [_busy_ns(f, track, capture) / max(1, f.duration_ns) for f in late.typical]
            usual_ns = median_low(shares) * frame.duration_ns
            rivals.append((_busy_ns(frame, track, capture) - usual_ns, track))
    if not rivals:
        return None
    extra_ns, track = max(rivals)
    if extra_ns < RIVAL_SHARE * off_cpu_ns:
        return None
    times, usual = late.self_times(frame, track.number)
    ran = next((site for site, _ in times.extras(usual) if site.kind != Kind.WAIT), None)
    cause = (
        times.cause(ran, off_cpu_ns, usual)
        if ran
        else Cause(track.name, "thread", "", 0, off_cpu_ns)
    )
    return cause._replace(circumstance=Circumstance.RAN_ON_THREAD, thread=track.name)
