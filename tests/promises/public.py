"""Runs framescope as a user does, and reads the files that it writes."""

import csv
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

CAPTURES = Path(__file__).parent / "captures"
WHOLE = CAPTURES / "whole.fscope"
STATISTICS = [
    *("draw_calls", "vertices", "primitives", "dispatches", "clears", "presents"),
    *("target_changes", "pipeline_changes", "parameter_binds", "vertex_buffer_binds"),
    *("index_buffer_binds", "reads", "read_bytes", "writes", "write_bytes"),
    *("objects_created", "objects_destroyed"),
]


def python(*arguments, cwd=None, code=0, **variables):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONUTF8": "1"} | variables,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done


def framescope(*arguments, **keywords):
    return python("-m", "framescope", *arguments, **keywords)


def report(*arguments, **keywords):
    return json.loads(framescope("report", "--json", *arguments, **keywords).stdout)


def write(path, *parts):
    path.write_text("\n".join(map(textwrap.dedent, parts)), encoding="utf-8")
    return path


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def events(trace, category, name=None):
    found = [event for event in trace["traceEvents"] if event.get("cat") == category]
    return [event for event in found if name in (None, event["name"])]


def names(trace, category):
    return {event["name"] for event in events(trace, category)}


def frame_numbers(trace):
    return [event["args"]["frame"] for event in events(trace, "frame")]


def holds(found, expected):
    """Whether `found` has all of `expected`. It may have more keys, at any depth."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], part) for key, part in expected.items())
    return found == expected
