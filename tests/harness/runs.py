"""A game on a simulated clock."""

import random

from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from harness.clock import Clock

COSTS_MS = {"physics": 3, "ai": 2, "draw": 4, "sound": 0.5, "input": 0.1}


def simulated_run(seed, slower=None, folder="/game", line=10):
    """On a machine whose speed wanders by a factor of two, as shared ones do."""
    pick, clock = random.Random(seed), Clock()
    profiler, speed = Profiler(clock=clock), 1.0
    for frame in range(300):
        speed = pick.uniform(0.7, 1.4) if frame % 37 == 0 else speed
        began_ns = clock()
        for offset, (name, cost_ms) in enumerate(COSTS_MS.items()):
            site = profiler.sites.intern(name, Kind.CALL, f"{folder}/world.py", line + offset)
            with profiler.recorder.scope_at(site):
                clock.advance(
                    cost_ms * speed * pick.lognormvariate(0, 0.08) * (1.1 if name == slower else 1)
                )
        with profiler.recorder.scope_at(profiler.sites.intern("Clock.tick", Kind.WAIT)):
            clock.advance(ns=max(0, began_ns + 16_666_667 - clock()))
        profiler.end_frame()
    return profiler.finished_frames()
