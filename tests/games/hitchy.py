"""An uninstrumented game with a hitch of another kind every 15 frames. `steady` leaves them out."""

import gc
import json
import logging
import os
import sys
import threading
import time
import zlib

import pygame

FIRST, PERIOD = 30, 15
LOCK = threading.Lock()
LEVEL = json.dumps([{"x": n, "name": f"prop {n}"} for n in range(350_000)])
NOISE = os.urandom(4_000_000)
HEAP = [[n] for n in range(2_500_000)]
gc.collect()


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def add(self, other):
        return Vector(self.x + other.x, self.y + other.y)


def think(rounds):
    total = 0
    for n in range(rounds):
        total += n * n  # planted: muted
    return total


def update():
    position = Vector(0, 0)
    for _ in range(300):
        position = position.add(Vector(1, think(1)))


def find_path():
    until_s = time.perf_counter() + 0.1
    while time.perf_counter() < until_s:  # planted: loop
        pass


def spawn_wave():
    gc.collect()  # planted: gc


def open_menu():
    import slow_module  # noqa: F401  planted: import


def nap():
    time.sleep(0.1)  # planted: sleep


def load_level():
    gc.disable()
    HEAP.append(json.loads(LEVEL))  # planted: library
    gc.freeze()
    gc.enable()


def autosave():
    zlib.compress(NOISE)  # planted: C call


def plan():
    think(3_500_000)


def hold_lock(has_it):
    with LOCK:
        has_it.set()
        time.sleep(0.12)


def take_lock():
    has_it = threading.Event()
    threading.Thread(target=hold_lock, args=[has_it]).start()
    has_it.wait()
    with LOCK:  # planted: lock
        pass


def read_pipe():
    read_end, write_end = os.pipe()
    threading.Timer(0.12, os.write, [write_end, b"x"]).start()
    os.read(read_end, 1)  # planted: I/O


def crunch():
    WAKE.wait()
    sum(range(8_000_000))  # planted: GIL
    threading.Event().wait()


def wake_cruncher():
    WAKE.set()


WAKE = threading.Event()
PLANTED = {
    "loop": find_path,
    "gc": spawn_wave,
    "import": open_menu,
    "sleep": nap,
    "library": load_level,
    "C call": autosave,
    "muted": plan,
    "lock": take_lock,
    "I/O": read_pipe,
    "GIL": wake_cruncher,
}


def main():
    threading.Thread(target=crunch, name="cruncher", daemon=True).start()
    pygame.display.init()
    screen, clock = pygame.display.set_mode((320, 240)), pygame.time.Clock()
    schedule = {FIRST + PERIOD * n: plant for n, plant in enumerate(PLANTED.values())}
    for frame in range(max(schedule) + 5):
        pygame.event.get()
        update()
        if frame in schedule and "steady" not in sys.argv:
            schedule[frame]()
        if frame == 10:
            logging.warning("wave %d", 3)
        screen.fill((51, 102, 153))
        clock.tick(60)
        pygame.display.flip()


main()
