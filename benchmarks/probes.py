"""What the probes of advice cost a pygame game: on average, at worst, and for each counted call."""

import itertools
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from typing import Any

from timing import elapsed_ns, interleave, show

from framescope.core.live.profiler import Profiler
from framescope.core.model.findings import FINDINGS
from framescope.core.tracing.probing.schedule import Schedule
from framescope.hosts.sdl.probes.probe import PygameProbe

FRAMES = 1800  # half a minute at 60 FPS
CALLS = 20_000


def faulty_game(pygame: Any, folder: str) -> Callable[[], None]:
    """Return the frame of a game in which each line has a fault."""
    screen = pygame.display.set_mode((1280, 720))
    path = os.path.join(folder, "sprite.png")
    sprite = pygame.Surface((64, 64), pygame.SRCALPHA)
    sprite.fill((200, 90, 40, 128))
    pygame.image.save(sprite, path)
    sprite, font = pygame.image.load(path), pygame.font.Font(None, 40)
    backdrop = screen.convert_alpha()
    rects = [pygame.Rect(n * 37 % 1270, n * 53 % 710, 6, 6) for n in range(100)]

    def frame() -> None:
        screen.blit(backdrop, (0, 0))
        pygame.transform.scale(backdrop, (640, 360))
        screen.blits([(sprite, (n, n)) for n in range(10)])
        screen.blits([(font.render("Score", True, "red"), (9, n)) for n in range(50)])
        screen.blits([(pygame.transform.rotate(sprite, n), (-99, 0)) for n in range(30)])
        [pygame.image.load(path) for _ in range(5)]
        [a.colliderect(b) for a in rects for b in rects]

    return frame


def whole_run(pygame: Any) -> None:
    profiler = Profiler()
    profiler.start_sampling()
    profiler.state.now_ns = time.thread_time_ns  # other programs' turns are no cost of ours
    probe = PygameProbe(profiler.state, pygame)
    schedule = Schedule(profiler.state, probe, "pygame", profiler.history.newest)
    profiler.closer.add(schedule, "probing")
    spent_ns = [0]
    with tempfile.TemporaryDirectory() as folder:
        frame = faulty_game(pygame, folder)
        for _ in range(FRAMES):
            frame()
            profiler.end_frame()
            spent_ns.append(schedule.spent_ns + probe.spent_ns)
    probe.stop()
    assert profiler.sampler
    profiler.sampler.stop()
    costs_ms = [(after - before) / 1e6 for before, after in itertools.pairwise(spent_ns)]
    findings = f"{len(profiler.state.tables[FINDINGS])} findings"
    show(f"mean of {FRAMES} frames", statistics.mean(costs_ms), "ms of CPU a frame", 0.02, findings)
    show("worst frame", max(costs_ms), "ms of CPU", 2)


def counted_call(pygame: Any) -> None:
    probe, rect = PygameProbe(Profiler().state, pygame), pygame.Rect(0, 0, 9, 9)

    def calls() -> None:
        for _ in range(CALLS):
            rect.colliderect(rect)

    def while_probed() -> int:
        steps = probe.watch([(__file__, calls.__code__.co_firstlineno + 2)])
        next(steps)
        time_ns = elapsed_ns(calls)
        list(steps)
        return time_ns

    rounds = interleave({"plain": lambda: elapsed_ns(calls), "probed": while_probed}, 60)
    extra_ns = statistics.median(each["probed"] - each["plain"] for each in rounds) / CALLS
    show("a call that is only counted", extra_ns, "ns more")


def main() -> None:
    os.environ.update(SDL_VIDEODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
    import pygame

    pygame.font.init()
    whole_run(pygame)
    counted_call(pygame)


main()
