"""What `--window` adds to the game's thread, in a frame of 2,000 spans that never lets the GIL go.

Whatever takes the GIL or the processor from a spinning game leaves a gap in its readings of the
clock, so the sender's thread counts too. The other end is a process that only empties the pipe.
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

SPANS, FRAMES, FRAME_NS, ROUNDS = 2000, 132, 16_666_667, 9
GAP_NS = 2000
DRAIN = "import os\nwhile os.read(0, 1 << 20): pass"


def lost_ns(profiler: Profiler) -> float:
    """Play, and return the time of a frame that was not the game's."""
    total_ns, now = 0, time.perf_counter_ns
    for _ in range(FRAMES):
        due_ns = now() + FRAME_NS
        record_frame(profiler, SPANS)
        total_ns += elapsed_ns(profiler.end_frame)
        last_ns = now()
        while last_ns < due_ns:
            step_ns = now() - last_ns
            last_ns += step_ns
            if step_ns > GAP_NS:
                total_ns += step_ns
    return total_ns / FRAMES


def main() -> None:
    profiler = Profiler()
    source, senders_cpu_ns = LiveSource(profiler, Saves(profiler)), []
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
        time_ns = lost_ns(profiler)
        senders_cpu_ns.append(time.process_time_ns() - time.thread_time_ns() - others_ns)
        sender.finish()
        drain.wait()
        return time_ns

    rounds = interleave({"without": lambda: lost_ns(profiler), "with": with_window}, ROUNDS)
    added_ns = statistics.median(each["with"] - each["without"] for each in rounds)
    show("lost to the game, without", statistics.median(r["without"] for r in rounds) / 1e6, "ms")
    show("added by --window", added_ns / 1e6, "ms", 0.02)
    cpu_ms = statistics.median(senders_cpu_ns) / FRAMES / 1e6
    show("the sender's CPU time, with and without the GIL", cpu_ms, "ms")


main()
