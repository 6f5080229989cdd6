"""Runs each program that it is given under one attachment, and saves its frames beside it."""

import json
import runpy
import sys
import traceback
from pathlib import Path

import framescope as fs
from framescope.core.tracing import sampler

sampler.SLOWEST_PERIOD_NS = 1_000_000  # the programs are brief, and the machine is busy with tests
options, *programs = sys.argv[1:]
fs.attach(**{"overlay": "off", "trace": True, "history": 100_000, **json.loads(options)})
for program in map(Path, programs):
    first = fs.snapshot().unfinished.number + 1  # the frame before it holds the program's loading
    try:
        runpy.run_path(str(program), run_name="program")
    except Exception:
        program.with_suffix(".error").write_text(traceback.format_exc())
    capture = fs.snapshot()
    own = [frame for frame in capture.frames if frame.number >= first]
    capture.of_frames(own).save(program.with_suffix(".fscope"))
