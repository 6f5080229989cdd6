"""How true the automatic GPU spans are under Qt, GLUT and Kivy, with the overlay showing.

It needs a real GPU. Arguments choose among the hosts.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import show

HOSTS = {"GLUT": "OpenGL", "Kivy": "kivy", "QOpenGLWindow": "PySide6", "QOpenGLWidget": "PySide6"}
GAME = str(Path(__file__).with_name("known_game.py"))
FRAMES, STEPS = "120", "200"


def framescope(*arguments: str) -> str:
    command = [sys.executable, "-m", "framescope", *arguments]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if ended.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{ended.stderr}")
    return ended.stdout


def measure(host: str, capture: str) -> None:
    framescope("run", "--frames", FRAMES, "--save", capture, GAME, host, STEPS)
    gpu = json.loads(framescope("report", "--json", capture))["gpu"]
    if gpu["warning"]:
        sys.exit(f"  {gpu['warning']}")
    times_ms = {each["name"]: each["total_ms"] for each in gpu["functions"]}
    for name, work in (("medium", 2), ("heavy", 4)):
        error = abs(times_ms[name] / times_ms["light"] / work - 1)
        show(f"{host}, {work} against 1, error", 100 * error, "%", 2, f"{times_ms[name]:.3f} ms")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(XDG_CONFIG_HOME=folder, KIVY_HOME=folder, KIVY_NO_ARGS="1")
        for host in sys.argv[1:] or HOSTS:
            if importlib.util.find_spec(HOSTS[host]):
                measure(host, os.path.join(folder, f"{host}.fscope"))


main()
