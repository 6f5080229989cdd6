"""Takes a tenth of a second to import."""

import time


def build_tables():
    until_s = time.perf_counter() + 0.1
    while time.perf_counter() < until_s:
        pass


build_tables()
