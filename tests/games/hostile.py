"""Does all that could trip up a sampler, for argv[1] seconds, and exits with threads running."""

import asyncio
import gc
import importlib
import os
import sys
import threading
import time

import greenlet

import framescope as fs


def descend(depth):
    return descend(depth - 1) + 1 if depth else sum(n * n for n in range(50))


def end_threads():
    threads = [threading.Thread(target=descend, args=[40 * n]) for n in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def free_code():
    for number in range(20):
        names = {}
        source = f"def f{number}():\n    yield sum(range(2000))\n" + "x = [0] * 99\n" * number
        exec(compile(f"{source}list(f{number}())", f"<made {number}>", "exec"), names)
        names.clear()
    gc.collect(0)


def recurse():
    for depth in (10, 900, 3000, 100):  # each chunk of frames is unmapped on the way back
        descend(depth)


def switch_greenlets():
    def bounce(depth):
        if depth:
            return bounce(depth - 1)
        for _ in range(20):
            greenlet.getcurrent().parent.switch()
        return None

    others = [greenlet.greenlet(bounce) for _ in range(10)]
    for turn in range(15):  # they are left unfinished
        for other in others:
            other.switch(100 + turn)


def run_tasks():
    async def task():
        for _ in range(10):
            await asyncio.sleep(0)

    async def gather():
        await asyncio.gather(*(task() for _ in range(20)))

    asyncio.run(gather())


def fork():
    if hasattr(os, "fork"):
        if not (child := os.fork()):
            fs.frame()
            fs.snapshot()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0


def use_an_interpreter():
    name = "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    interpreters = importlib.import_module(name)
    other = interpreters.create()
    interpreters.run_string(other, "import json; json.dumps(list(range(999)))")
    interpreters.destroy(other)


def forever():
    while True:
        descend(200)
        time.sleep(0.001)


sys.setrecursionlimit(5000)
acts = [end_threads, free_code, recurse, switch_greenlets, run_tasks, fork, use_an_interpreter]
for act in acts:
    until_s = time.monotonic() + float(sys.argv[1]) / len(acts)
    while time.monotonic() < until_s:
        act()
        fs.frame()
for _ in range(3):
    threading.Thread(target=forever, daemon=True).start()
time.sleep(0.05)
print("finished")
