"""Waiting for what another thread or process does, with a deadline."""

import time

PATIENCE_S = 60


def wait_until(is_done, step=lambda: time.sleep(0.01)):
    """Repeats `step` until `is_done()`, and fails the test if that takes too long."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not is_done():
        assert time.monotonic() < deadline_s, f"still waiting after {PATIENCE_S} s"
        step()
