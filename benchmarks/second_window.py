"""What `--window` adds to the game's thread, in a frame of 2,000 spans.

One game never lets the GIL go, and the other sleeps for half of each frame, as in a limiter.

Whatever takes the GIL or the processor from a spinning game leaves a gap in its readings of the
clock, so the sender's thread counts too. That needs a quiet machine with a spare core.
The other end is a process that only empties the pipe.
"""

import os
import statistics
import subprocess
import sys
import time

from timing import elapsed_ns, interleave, show
from workloads import record_frame

from framescope.core import real_threads
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.link import window_process
from framescope.link.sender import Sender
from framescope.live_source import LiveSource

SPANS, FRAMES, FRAME_NS, ROUNDS = 2000, 132, 16_666_667, 5
GAP_NS = 2000
DRAIN = "import os\nwhile os.read(0, 1 << 20): pass"


def lost_ns(profiler: Profiler, sleep_ns: int) -> float:
    """Play, and return the time of a frame that was not the game's."""
    total_ns, now = 0, time.perf_counter_ns
    for _ in range(FRAMES):
        due_ns = now() + FRAME_NS - sleep_ns
        record_frame(profiler, SPANS)
        total_ns += elapsed_ns(profiler.end_frame)
        if sleep_ns:
            time.sleep(sleep_ns / 1e9)
            due_ns += sleep_ns
        last_ns = now()
        while last_ns < due_ns:
            step_ns = now() - last_ns
            last_ns += step_ns
            if step_ns > GAP_NS:
                total_ns += step_ns
    return total_ns / FRAMES


def measure(sleep_ns: int) -> None:
    profiler = Profiler()
    source, writing_ns = LiveSource(profiler, Saves(profiler)), []
    for _ in range(600):
        record_frame(profiler, SPANS)
        profiler.end_frame()

    def with_window() -> float:
        (its_input, to_window), (from_window, its_output) = window_process.wide_pipe(), os.pipe()
        drain = subprocess.Popen([sys.executable, "-c", DRAIN], stdin=its_input, stdout=its_output)
        os.close(its_input)
        os.close(its_output)
        sender = Sender(profiler, source, window_process.Pipes(to_window, from_window))
        sender.start()
        real_threads.sleep(0.5)  # it begins with the history
        others_ns = time.process_time_ns() - time.thread_time_ns()
        time_ns = lost_ns(profiler, sleep_ns)
        writing_ns.append(time.process_time_ns() - time.thread_time_ns() - others_ns)
        sender.finish()
        drain.wait()
        return time_ns

    rounds = interleave(
        {"without": lambda: lost_ns(profiler, sleep_ns), "with": with_window}, ROUNDS
    )
    added_ns = statistics.median(each["with"] - each["without"] for each in rounds)
    show("lost to the game, without", statistics.median(r["without"] for r in rounds) / 1e6, "ms")
    show("added by --window", added_ns / 1e6, "ms", 0.02)
    show("CPU time of the writing thread", statistics.median(writing_ns) / FRAMES / 1e6, "ms")


for title, sleep_ns in (("A busy game", 0), ("A game with a limiter", FRAME_NS // 2)):
    print(f"  {title}")
    measure(sleep_ns)
