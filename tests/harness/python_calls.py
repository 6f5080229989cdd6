"""Counts the Python functions of framescope that something runs."""

import sys


def our_calls_in(function):
    calls = []

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("framescope."):
            calls.append(frame.f_code)

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        function()
    finally:
        sys.setprofile(before)
    return len(calls)
