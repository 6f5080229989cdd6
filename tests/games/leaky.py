"""Leaks objects, surfaces and arrays beside garbage and a cache. Each frame stands for 0.1 s."""

import json
import sys
import time
from collections import deque

import pygame

import framescope as fs
from framescope.core.live.memory_log import MemoryLog

add_to = MemoryLog.add_to


def add_later(log, draft):
    end_ns, draft.end_ns = draft.end_ns, draft.number * 100_000_000
    add_to(log, draft)
    draft.end_ns = end_ns


MemoryLog.add_to = add_later
fs.attach(overlay="off", memory=True)

import numpy as np  # noqa: E402  after attach(), as pygame is before it

assets = [pygame.Surface((512, 512), depth=32) for _ in range(20)]  # assets
kept, cache, recent = [], {}, deque(maxlen=5)


def update(frame):
    for _ in range(1000):
        bytes(167)  # garbage
    kept.append([bytes(467) for _ in range(400)])  # objects
    kept.append(pygame.Surface((256, 256), depth=32))  # surfaces
    kept.append(np.ones(1 << 14))  # arrays
    kept.append(json.loads('"%s"' % ("x" * 300_000)))  # through a library
    recent.append(bytearray(500_000))  # recent
    if frame <= 30:
        cache[frame] = bytearray(1 << 20)  # cache


for frame in range(101):
    update(frame)
    time.sleep(0.008)  # a game that does nothing but allocate is sampled coarsely
    fs.frame()
fs.snapshot().save(sys.argv[1])
