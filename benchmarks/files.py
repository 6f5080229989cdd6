"""A million spans in .fscope, against the `json` module on the same trace."""

import json
import os
import tempfile
from functools import partial
from typing import Any

from timing import elapsed_ns, interleave, show, show_ratio
from workloads import Simulation

import framescope as fs

FRAMES, SPANS = 500, 2000


def dump(trace: Any, path: str) -> None:
    with open(path, "w") as file:
        file.write(json.dumps(trace))  # json.dump() is several times slower


def parse(path: str) -> Any:
    with open(path) as file:
        return json.load(file)


def main() -> None:
    capture = Simulation().play(FRAMES, SPANS)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = (os.path.join(folder, name) for name in ("run.fscope", "run.json"))
        capture.save(theirs)
        trace = parse(theirs)
        for event in trace["traceEvents"]:
            event.pop("own", None)
        steps = {
            "json.dumps": partial(dump, trace, theirs),
            "saving .fscope": partial(capture.save, ours),
            "json.load": partial(parse, theirs),
            "loading .fscope": partial(fs.load, ours),
        }
        rounds = interleave({name: partial(elapsed_ns, step) for name, step in steps.items()}, 3)
        show_ratio(rounds, "saving .fscope", "json.dumps", 0.1)
        show_ratio(rounds, "loading .fscope", "json.load", 0.1)
        show("size of .fscope", os.path.getsize(ours) / 1e6, "MB", 12)


main()
