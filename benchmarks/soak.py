"""Runs for long, with threads coming and going, and checks that nothing grows.

Without --minutes there is no window. With it, the overlay is drawn, paused and resized, and the
game is frozen and stepped. With --window too, the panels are in the second window.
"""

import argparse
import gc
import os
import random
import signal
import sys
import tempfile
import threading
import time
from typing import Any

import framescope as fs
from framescope.core.model.samples import STACKS
from framescope.runtime import runtime

SAMPLES = 10
# From the third to fifth samples, by when the bounded stores are full, to the last three.
MOST_GROWTH = {"memory (MB)": 8, "blocks": 3000, "objects": 1500, "queries": 256, "references": 50}
# But the table of sampled stacks is still filling. Each row, with its caches, may add this much.
GROWTH_A_STACK = {"blocks": 8, "objects": 1}
NAME = "soak work"


def leaf(value: int) -> int:
    return value + 1


@fs.profile
def work() -> None:
    with fs.scope(NAME):
        fs.tag(answer=leaf(41))
    fs.begin(NAME)
    fs.end(NAME)


def step(number: int) -> None:
    work()
    fs.counter("frame", number)
    if number % 97 == 0:
        threading.Thread(target=work).start()
        fs.mark("thread")
    if number % 1000 in (0, 300):
        (fs.pause if number % 1000 else fs.resume)()
    if number % 1000 in (500, 510):
        fs.set_enabled(number % 1000 == 510)


def sample() -> dict[str, float]:
    fs.resume()
    profiler = runtime.profiler
    assert profiler.sampler
    # These two caches fill and empty, and would hide a leak.
    profiler.sampler._tracks._latest.clear()
    if runtime.attachment and (refresher := runtime.attachment.stage.window_overlay.refresher):
        refresher.dashboard.lettering._widths.clear()
        refresher._finish_building()  # work that is under way holds thousands of objects
        while refresher.view.adviser.is_looking:
            refresher.view.adviser.advance()
    gc.collect()
    assert profiler.backend.native
    watched = (NAME, work, leaf.__code__, profiler.recorder, profiler.threads.current_log())
    return {
        "memory (MB)": profiler.backend.native.resident_bytes() >> 20,
        "blocks": sys.getallocatedblocks(),
        "objects": len(gc.get_objects()),
        "queries": sum(len(timer.created) for timer in profiler.gpu.timers),
        "stacks": len(profiler.state.tables[STACKS]),
        "references": sum(map(sys.getrefcount, watched)),
    }


def least(samples: list[dict[str, float]], name: str) -> float:
    """Return a reading's floor. Until its next refresh, the view keeps frames that have gone."""
    return min(each[name] for each in samples)


def step_and_thaw() -> None:
    for action in (fs.step, fs.thaw):
        time.sleep(0.05)
        action()


def draw(window: Any, number: int, pick: random.Random) -> None:
    import glfw
    from OpenGL import GL

    assert runtime.attachment
    refresher = runtime.attachment.stage.window_overlay.load_ui()
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    with fs.gpu_scope("pass"):
        GL.glRectf(-1, -1, 0, 0)
    if number % 1000 == 1:
        pick.seed(1)  # each pane holds its own amount, so all samples must see the same ones
    if number % 100 == 0:
        glfw.set_window_size(window, pick.randrange(320, 700), pick.randrange(240, 500))
    if number % 1000 == 700:
        fs.freeze()
        threading.Thread(target=step_and_thaw).start()
    if refresher and number % 100 == 0:
        refresher.view.open_pane = pick.choice(["", *refresher.dashboard.panes.with_tabs()])
    if refresher and number % 20 == 0 and number % 1000 < 800:  # the rest are ordinary frames
        refresher.input.mouse_move((pick.uniform(0, 320), pick.uniform(0, 240)))
    glfw.swap_buffers(window)
    glfw.poll_events()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=1_000_000)
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--window", action="store_true")
    options = parser.parse_args()
    os.environ["XDG_CONFIG_HOME"] = tempfile.mkdtemp()
    fs.attach(overlay="full" if options.minutes else "off", window=options.window, trace=True)
    window, pick, number, samples = None, random.Random(1), 0, []
    if options.minutes:
        from gl_window import open_window

        window = open_window(640, 480)
    for part in range(1, SAMPLES + 1):
        until_s = time.monotonic() + 60 * (options.minutes or 0) / SAMPLES
        # Each sample is taken at the same point of the cycle.
        while number % 1000 or (
            time.monotonic() < until_s if window else number < options.frames * part / SAMPLES
        ):
            step(number := number + 1)
            draw(window, number, pick) if window else fs.frame()
        samples.append(sample())
        print(
            f"frame {number:>9,}",
            *(f"{k} {v:,}" for k, v in samples[-1].items()),
            sep="   ",
            flush=True,
        )
    if runtime.sender:
        assert runtime.sender.window_pid, "the second window did not open"
        os.kill(runtime.sender.window_pid, signal.SIGTERM)  # it would outlive us
    growth = {name: least(samples[-3:], name) - least(samples[2:5], name) for name in samples[0]}
    new_stacks = samples[-1]["stacks"] - samples[2]["stacks"]
    grown = [
        name
        for name, most in MOST_GROWTH.items()
        if growth[name] > most + GROWTH_A_STACK.get(name, 0) * new_stacks
    ]
    sys.exit(f"grew: {', '.join(grown)}" if grown else 0)


main()
