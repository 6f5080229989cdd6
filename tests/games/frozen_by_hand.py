"""A game with no window, which another thread freezes, steps and thaws. It prints what was seen."""

import asyncio
import json
import logging
import queue
import threading
import time
from time import monotonic_ns, perf_counter

import framescope as fs
from framescope.core import real_time

FROZEN_S = 0.3
CLOCKS = (perf_counter, time.monotonic, time.time)
CLOCKS_NS = (time.perf_counter_ns, monotonic_ns, time.time_ns)
seen, frames, beats = {}, 0, []


def read():
    return [*(clock() for clock in CLOCKS), *(clock() / 1e9 for clock in CLOCKS_NS)]


def wait_until_stopped():
    while perf_counter() != (time.sleep(0.01), perf_counter())[1]:
        pass


async def beat():
    while "frames" not in seen:
        beats.append(None)
        await asyncio.sleep(0.01)


def direct():
    while frames < 5 or not beats:
        time.sleep(0.01)
    fs.freeze()
    wait_until_stopped()
    stopped_after, standing, earlier_beats = frames, read(), len(beats)
    try:
        queue.Queue().get(timeout=FROZEN_S)
    except queue.Empty:
        seen["stood still"] = read() == standing
    while len(beats) < earlier_beats + 3:
        time.sleep(0.01)
    seen["log's lag"] = real_time.time() - logging.makeLogRecord({}).created
    fs.step()
    fs.step()
    while frames < stopped_after + 2:
        time.sleep(0.01)
    wait_until_stopped()
    seen["frames"] = frames - stopped_after
    fs.thaw()


for target in (direct, lambda: asyncio.run(beat())):
    threading.Thread(target=target, daemon=True).start()
began_s, readings = real_time.perf_counter(), [read()]
while "frames" not in seen:
    with fs.scope("turn"):
        frames += 1
        time.sleep(0.002)
        fs.frame()
    readings.append(read())
fs.frame()
real_s = real_time.perf_counter() - began_s
seen["hidden"] = [real_s - (last - first) for first, last in zip(readings[0], read(), strict=True)]
seen["goes forward"] = all(list(each) == sorted(each) for each in zip(*readings, strict=True))
seen["unrecorded"] = real_s - sum(f.duration_ns for f in fs.snapshot().frames[1:]) / 1e9
began_s = perf_counter()
asyncio.run(asyncio.sleep(0.02))
seen["slept"] = perf_counter() - began_s
print(json.dumps(seen))
