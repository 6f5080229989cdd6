"""Allocates in every awkward place while allocations are sampled. The argument is in seconds."""

import gc
import importlib
import os
import random
import sys
import threading
import time
import tracemalloc
import warnings
import zlib

import numpy as np
import pygame

import framescope as fs
from framescope.core.analysis import report
from framescope.core.analysis.sections import memory

warnings.simplefilter("ignore", DeprecationWarning)  # of a fork beside threads
sys.setswitchinterval(0.0005)
interpreters = importlib.import_module(
    {11: "_xxsubinterpreters", 12: "_xxsubinterpreters"}.get(
        sys.version_info.minor, "_interpreters"
    )
)
shared, picture = [], pygame.Surface((64, 64), depth=32)


def nested(depth):
    yield from nested(depth - 1) if depth else [bytearray(5000)]


def churn():
    pick = random.Random(threading.get_ident())
    shared.append([str(number) * pick.randrange(200) for number in range(50)])
    shared.append(pygame.transform.scale(picture, (pick.randrange(1, 200), 50)))
    shared.append(np.resize(np.zeros(pick.randrange(1, 5000)), 3000))
    assert zlib.decompress(zlib.compress(bytes(30_000))) == bytes(30_000)  # without the GIL
    exec(
        compile("made = list(nested(40))", f"made{pick.randrange(50)}.py", "exec"), dict(globals())
    )
    del shared[:-200]


def churn_for_ever():
    while True:
        churn()
        time.sleep(0.001)


def in_another_interpreter():
    other = interpreters.create()
    interpreters.run_string(other, "kept = [bytes(n % 900) for n in range(20000)]")
    interpreters.destroy(other)


def in_a_child():
    if hasattr(os, "fork"):
        if not (child := os.fork()):
            shared[:] = [bytes(size) for size in range(3000)]
            fs.frame()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0


def on_a_short_thread():
    thread = threading.Thread(target=churn)
    thread.start()
    thread.join()


def attach():
    fs.attach(overlay="off", memory=True, trace=True)


def alive_mb():
    time.sleep(0.06)  # until a reading is due
    fs.frame()
    lines = report.report(fs.snapshot(), [memory.section])["memory"]["lines"]
    return round(sum(line["alive_mb"] for line in lines if line["function"] == "check"))


def check(*steps):
    """Whatever came between, a block is seen once, and so is its end."""
    for step in steps:
        step()
    fs.frame()
    block = bytearray(20 << 20)
    assert alive_mb() == 20, steps
    del block
    assert alive_mb() == 0, steps
    fs.detach()
    tracemalloc.stop()


check(attach)
check(tracemalloc.start, attach)
check(tracemalloc.start, attach, tracemalloc.stop)
check(attach, tracemalloc.start, fs.detach, attach)
check(attach, tracemalloc.start, fs.detach, tracemalloc.stop, attach)
check(attach, in_another_interpreter)

attach()
threading.Thread(target=in_another_interpreter).start()
for _ in range(2):
    threading.Thread(target=churn_for_ever, daemon=True).start()
steps = [churn, fs.frame, fs.frame, on_a_short_thread, fs.detach, attach, attach, gc.collect]
until_s, pick = time.monotonic() + float(sys.argv[1]), random.Random(1)
while time.monotonic() < until_s:
    pick.choice(steps)()
attach()
for thread in threading.enumerate():
    if not thread.daemon and thread is not threading.current_thread():
        thread.join()  # CPython itself cannot fork beside another interpreter
in_a_child()
print("unharmed")
