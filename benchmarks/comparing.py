"""How often `compare` finds a planted change, and how often it finds one that is not there.

Each round records planted_game.py four times: twice as it is, once with a function 10% slower and
once with a freeze of 50 ms every 100 frames. Rounds run side by side, one on each core.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from timing import show

FUNCTIONS, FREEZES = ("physics", "think", "animate", "draw"), ("spin", "sleep")
KINDS = ("base", "same", "tenth", "freeze")
TITLES = {
    "tenth": "a planted 10% in one function, missed",
    "freeze": "a planted freeze every 100 frames, missed",
    "same": "identical runs, flagged",
}
MOST_WRONG = 1 / 20
GAME = Path(__file__).with_name("planted_game.py")


def framescope(*arguments: object) -> str:
    command = [sys.executable, "-m", "framescope", *map(str, arguments)]
    environment = os.environ | {"SDL_VIDEODRIVER": "dummy", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


def planted(kind: str, number: int) -> str:
    choices = {"tenth": FUNCTIONS, "freeze": FREEZES}.get(kind, ("nothing",))
    return choices[number % len(choices)]


def mistake(kind: str, number: int, found: dict[str, Any]) -> str:
    """Return what `compare` got wrong, or ""."""
    if kind == "freeze":
        return "" if found["stutter"]["verdict"] == "slower" else str(found["stutter"])
    if kind == "tenth":
        (change,) = [each for each in found["changes"] if each["name"] == planted(kind, number)]
        return "" if change["verdict"] == "slower" else str(change)
    flagged = [change for change in found["changes"] if change["significant"]] + found["lines"]
    aspects = [found[name] for name in ("work", "stutter", "pacing")]
    flagged += [aspect for aspect in aspects if aspect["verdict"] != "noise"]
    return str(flagged) if flagged else ""


def measure(folder: Path, pairs: int, frames: int, jobs: int) -> None:
    def path(kind: str, number: int) -> Path:
        return folder / f"{kind}-{number}.fscope"

    def record(kind: str, number: int) -> None:
        if not path(kind, number).exists():
            options = "--overlay", "off", "--frames", frames, "--save", path(kind, number)
            framescope("run", *options, GAME, planted(kind, number))

    def judge(kind: str, number: int) -> str:
        printed = framescope("compare", "--json", path("base", number), path(kind, number))
        return mistake(kind, number, json.loads(printed))

    with ThreadPoolExecutor(jobs) as pool:
        for job in [pool.submit(record, kind, number) for number in range(pairs) for kind in KINDS]:
            job.result()
        judged = {kind: [pool.submit(judge, kind, n) for n in range(pairs)] for kind in TITLES}
    for kind, title in TITLES.items():
        mistakes = [said for job in judged[kind] if (said := job.result())]
        show(title, len(mistakes), f"of {pairs} pairs", MOST_WRONG * pairs)
        for said in mistakes:
            print(f"    {said}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--frames", type=int, default=400)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--folder", help="keep the captures there, and use those that it has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(options.folder or scratch)).mkdir(exist_ok=True)
        measure(folder, options.pairs, options.frames, options.jobs)


main()
