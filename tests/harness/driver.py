"""Runs games in processes of their own, and drives them with real input."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from harness.desktops import desktop
from harness.waiting import PATIENCE_S, wait_until

GAMES = Path(__file__).parent.parent / "games"
FRAMESCOPE = [sys.executable, "-m", "framescope"]


def other_version(name):
    if name == "pygame" and sys.version_info >= (3, 14):
        pytest.skip("pygame has no release for Python 3.14")
    folder = Path(sys.prefix) / "other-versions" / name
    assert folder.is_dir(), f"{name} is missing: scripts/test installs it"
    return str(folder)


def run(command, cwd=None, **environment):
    return subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=3 * PATIENCE_S,
    )


def framescope(*arguments, cwd=None, **environment):
    return run([*FRAMESCOPE, *arguments], cwd, **environment)


class RunningGame:
    """The game answers Python expressions once a frame: see games/probe.py."""

    def __init__(self, folder, script, *arguments, options=(), attach=None, **environment):
        desktop.park_pointer()
        for word in [word for word in arguments if "=" in word]:  # such as version=pyglet3
            environment.update([word.split("=")])
        arguments = [word for word in arguments if "=" not in word]
        if version := environment.pop("version", None):
            environment["PYTHONPATH"] = other_version(version)
        launcher = [sys.executable] if attach else [*FRAMESCOPE, "run", *options]
        self._log = folder / f"{script}.log"
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                [str(word) for word in (*launcher, GAMES / script, *arguments)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                env=os.environ | {"ATTACH": attach or "", **environment},
                bufsize=0,
            )
        self._lines = queue.SimpleQueue()
        threading.Thread(target=self._read_lines, daemon=True).start()

    def _read_lines(self):
        """On a thread, since Windows cannot wait for a pipe with a time limit."""
        with self.process.stdout as output:
            for line in output:
                self._lines.put(line)
        self._lines.put(b"")

    @property
    def stderr(self):
        return self._log.read_text(errors="replace")

    def wait_for_window(self):
        self.until("frames > 3", PATIENCE_S)
        wait_until(lambda: desktop.find_window(self.process.pid))
        self.placement = desktop.find_window(self.process.pid)
        self.window = self.placement.window
        desktop.do("windowfocus", self.window)
        self.frames(3)

    def ask(self, expression):
        self.process.stdin.write(f"{expression}\n".encode())
        while True:
            try:
                line = self._lines.get(timeout=PATIENCE_S)
            except queue.Empty:
                line = b""
            assert line, f"no answer to {expression}:\n{self.stderr}"
            if line.startswith(b"answer "):
                return json.loads(line[7:])

    def last_words(self):
        """Wait for its end, and return the lines that it printed after its last answer."""
        assert self.process.wait(PATIENCE_S) == 0, self.stderr
        return [line.decode().rstrip() for line in iter(self._lines.get, b"")]

    def until(self, expression, patience_s=PATIENCE_S / 3):
        deadline_s = time.monotonic() + patience_s
        while not (answer := self.ask(expression)):
            assert time.monotonic() < deadline_s, f"never true: {expression}\n{self.stderr}"
        return answer

    def frames(self, count=4):
        self.until(f"frames >= {self.ask('frames') + count}")

    def do(self, *arguments):
        desktop.do(*arguments)
        self.frames()

    def move(self, x, y):
        self.do("mousemove", self.placement.x + round(x), self.placement.y + round(y))

    def picture(self):
        self.frames(3)
        return self._grab()

    def until_it_shows(self, is_right):
        """Without a word to the game, which would wake it."""
        deadline_s = time.monotonic() + PATIENCE_S / 3
        while not is_right(self._grab()):
            assert time.monotonic() < deadline_s, f"never shown\n{self.stderr}"

    def _grab(self):
        return np.asarray(desktop.grab(self.placement).convert("RGB")).astype(int)

    def quit(self):
        self.ask("stop()")
        code = self.process.wait(PATIENCE_S)
        assert (code, "Traceback" in self.stderr) == (0, False), self.stderr

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdin.close()
        desktop.release_all()


def complaints(stderr):
    """Our lines, less those that any run has."""
    summary = r"[\d,.]+ FPS, |No frames: |  "  # its details are indented
    summary += r"|[\d,]+ frames?( without their gaps)?: "
    summary += r"|What to change:|Draws on demand, |Only start-up "
    usual = rf"framescope: (saved |GPU times are wrong on llvmpipe|this window is too|{summary})"
    stderr = re.sub(r".*\[framescope +\]", "framescope:", stderr)  # as Kivy's log shows a notice
    return [
        line for line in stderr.splitlines() if "framescope" in line and not re.match(usual, line)
    ]
