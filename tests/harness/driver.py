"""Runs games in processes of their own, and drives them with real X input."""

import contextlib
import json
import os
import re
import select
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

from harness.waiting import PATIENCE_S

GAMES = Path(__file__).parent.parent / "games"
FRAMESCOPE = [sys.executable, "-m", "framescope"]


@contextlib.contextmanager
def xvfb(depth=24):
    for program in ("Xvfb", "xdotool"):
        assert shutil.which(program), f"{program} is missing: scripts/test installs it"
    read_end, write_end = os.pipe()
    screen = ["-screen", "0", f"1920x1080x{depth}", "-cc", "4"]  # TrueColor at any depth
    command = ["Xvfb", "-displayfd", str(write_end), "-noreset", *screen]
    server = subprocess.Popen(command, pass_fds=[write_end], stderr=subprocess.DEVNULL)
    os.close(write_end)
    try:
        with os.fdopen(read_end) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
    finally:
        server.terminate()
        server.wait()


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


def xdotool(*arguments):
    done = run(["xdotool", *arguments])
    assert done.returncode == 0, done.stderr
    return done.stdout


def _geometry(window):
    lines = xdotool("getwindowgeometry", "--shell", window).split()
    return {key: int(value) for key, value in (line.split("=") for line in lines)}


class RunningGame:
    """The game answers Python expressions once a frame: see games/probe.py."""

    def __init__(self, folder, script, *arguments, options=(), attach=None, **environment):
        xdotool("mousemove", 1900, 1060)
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

    @property
    def stderr(self):
        return self._log.read_text()

    def wait_for_window(self):
        self.until("frames > 3")
        # Not by title: xdotool cannot read every library's. The root window is the large one.
        shown = xdotool("search", "--onlyvisible", "--maxdepth", 1, "").split()
        self.geometry = next(each for each in map(_geometry, shown) if each["WIDTH"] < 1920)
        self.window = self.geometry["WINDOW"]
        xdotool("windowfocus", self.window)
        self.frames(3)

    def ask(self, expression):
        self.process.stdin.write(f"{expression}\n".encode())
        while True:
            ready = select.select([self.process.stdout], [], [], PATIENCE_S)[0]
            line = self.process.stdout.readline() if ready else b""
            assert line, f"no answer to {expression}:\n{self.stderr}"
            if line.startswith(b"answer "):
                return json.loads(line[7:])

    def until(self, expression):
        deadline_s = time.monotonic() + PATIENCE_S / 3
        while not (answer := self.ask(expression)):
            assert time.monotonic() < deadline_s, f"never true: {expression}\n{self.stderr}"
        return answer

    def frames(self, count=4):
        self.until(f"frames >= {self.ask('frames') + count}")

    def do(self, *arguments):
        xdotool(*arguments)
        self.frames()

    def move(self, x, y):
        self.do("mousemove", self.geometry["X"] + round(x), self.geometry["Y"] + round(y))

    def picture(self):
        self.frames(3)
        return self._grab()

    def until_it_shows(self, is_right):
        """Without a word to the game, which would wake it."""
        deadline_s = time.monotonic() + PATIENCE_S / 3
        while not is_right(self._grab()):
            assert time.monotonic() < deadline_s, f"never shown\n{self.stderr}"

    def _grab(self):
        x, y, width, height = (self.geometry[key] for key in ("X", "Y", "WIDTH", "HEIGHT"))
        grabbed = ImageGrab.grab((x, y, x + width, y + height), xdisplay=os.environ["DISPLAY"])
        return np.asarray(grabbed.convert("RGB")).astype(int)

    def quit(self):
        self.ask("stop()")
        code = self.process.wait(PATIENCE_S)
        assert (code, "Traceback" in self.stderr) == (0, False), self.stderr

    def kill(self):
        self.process.kill()
        self.process.communicate()
        xdotool("mouseup", 1, "keyup", "shift", "keyup", "space", "keyup", "w")


def complaints(stderr):
    """Our lines, less those that any run has."""
    usual = r"framescope: (saved |GPU times are wrong on llvmpipe|[\d,]+ frames: |  frame \d+ took)"
    return [
        line for line in stderr.splitlines() if "framescope" in line and not re.match(usual, line)
    ]
