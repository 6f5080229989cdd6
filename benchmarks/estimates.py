"""What samples make of muted calls and of a GIL wait, against what the game itself timed."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from timing import show

FRAMES = 300

# Each game prints its own totals, without frame 0. An empty loop's time is taken off the calls'.
MUTED_CALLS = f"""
import json, os, time
os.environ.update(SDL_VIDEODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
import pygame

screen, tile = pygame.display.set_mode((640, 480)), pygame.Surface((64, 64), pygame.SRCALPHA)
tile.fill((200, 50, 50, 128))

def think():
    total = 0
    for n in range(100):
        total += n * n

def draw(count):
    for _ in range(count):
        screen.blit(tile, (9, 9))

def update(count):
    for _ in range(count):
        think()

def nothing(count):
    for _ in range(count):
        pass

def timed_ms(function, count):
    began = time.perf_counter()
    function(count)
    return (time.perf_counter() - began) * 1e3

truth = {{name: {{"ms": 0, "count": 0}} for name in ("Surface.blit", "think")}}
pygame.display.flip()
for frame in range({FRAMES}):
    count = 1000 + frame * 37 % 1000
    for name, function in (("Surface.blit", draw), ("think", update)):
        truth[name]["ms"] += timed_ms(function, count) - timed_ms(nothing, count)
        truth[name]["count"] += count
    pygame.display.flip()
print(json.dumps(truth))
"""

GIL_WAIT = f"""
import json, threading, time, zlib
import framescope as fs

SLEEP_S, data = 0.004, bytes(200_000)

def hog():
    while True:
        sum(n for n in range(1000))

threading.Thread(target=hog, daemon=True).start()
fs.frame()
began_s, cpu_s = time.perf_counter(), time.thread_time()
for _ in range({FRAMES}):
    zlib.compress(data)
    time.sleep(SLEEP_S)
    fs.frame()
off_cpu_s = time.perf_counter() - began_s - (time.thread_time() - cpu_s)
print(json.dumps({{"ms": (off_cpu_s / {FRAMES} - SLEEP_S) * 1e3}}))
"""


def framescope(*arguments: object) -> Any:
    command = [sys.executable, "-m", "framescope", *map(str, arguments)]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def play(source: str) -> tuple[Any, Any]:
    """Return what the game printed, and the report of its run."""
    with tempfile.TemporaryDirectory() as folder:
        game, capture = Path(folder, "game.py"), Path(folder, "run.fscope")
        game.write_text(source)
        truth = framescope("run", "--overlay", "off", "--save", capture, game)
        return truth, framescope("report", "--json", capture)


def show_error(name: str, estimate: float, truth: float, target_percent: float) -> None:
    show(name, abs(estimate / truth - 1) * 100, f"% off {truth:,.1f}", target_percent)


def main() -> None:
    truths, report = play(MUTED_CALLS)
    for name, truth in truths.items():
        rows = [scope for scope in report["scopes"] if scope["name"] == name]
        title = f"{name}, {'muted' if all(row['estimated'] for row in rows) else 'NOT MUTED'}"
        show_error(f"{title}: ms", sum(row["total_ms"] for row in rows), truth["ms"], 10)
        show_error(f"{title}: calls", sum(row["count"] for row in rows), truth["count"], 25)
    truth, report = play(GIL_WAIT)
    show_error("a wait for the GIL: ms a frame", report["frame_split_ms"]["gil"], truth["ms"], 15)


main()
