"""Ends its frames by hand, while a thread answers the test: the game itself may be frozen."""

import json
import os  # noqa: F401  for the test's questions
import sys
import threading
import time

import framescope as fs
from framescope.runtime import runtime

exit_code = None


def answer():
    for question in sys.stdin:
        print("answer", json.dumps(eval(question)), flush=True)
        if exit_code:
            return


def end(code):
    global exit_code
    exit_code = code


def update():
    time.sleep(0.02)


profiler, source = runtime.profiler, runtime.source
threading.Thread(target=answer).start()
while not exit_code:
    update()
    fs.frame()
sys.exit(exit_code)
