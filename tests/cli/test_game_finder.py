"""Games that `python game.py` would not start: Pygame Zero's, and installed commands."""

import shutil

import pytest
from PIL import Image

from framescope.cli.game_finder import identified
from framescope.cli.launcher import Game, Starter
from framescope.cli.pygame_zero import needs_pgzrun
from framescope.cli.terminal import UsageError
from harness.driver import framescope, other_version
from harness.spans import load_events, slices

DRAW = "def draw():\n    screen.clear()\n"
SCRIPTS = {
    DRAW: True,
    "import pgzrun\ndef update():\n    pass\n# pgzrun.go()": True,
    "from math import *\nimport pygame\ndef on_key_down(key):\n    key == keys.A": True,
    f"def box(screen):\n    screen.fill(0)\n{DRAW}": True,
    f"import pgzrun\n{DRAW}pgzrun.go()": False,
    f"{DRAW}while True:\n    pygame.display.flip()": False,
    f"{DRAW}draw()": False,
    f"{DRAW}def main():\n    global screen\n    screen = Screen()": None,
    f"import turtle\n{DRAW}": False,
    "from engine import *\ndef update():\n    mouse.x": None,
    "def draw():\n    print(1)": None,
    f"{DRAW}print(": False,
}


@pytest.mark.parametrize("source", SCRIPTS)
def test_only_a_script_that_cannot_run_alone_is_taken_for_pygame_zeros(source):
    assert needs_pgzrun(source.encode()) == SCRIPTS[source]
    assert needs_pgzrun(source.replace("\n", "\r\n").encode("utf-8-sig")) == SCRIPTS[source]


@pytest.mark.parametrize("command", ["pgzrun", "-m pgzrun", "-m pgzero", "bin/pgzrun"])
def test_each_way_to_name_pgzrun_runs_the_script(tmp_path, monkeypatch, command):
    (script := tmp_path / "game.py").touch()
    starter = Starter.MODULE if command.startswith("-m") else Starter.PYTHON
    game = Game(command.removeprefix("-m "), starter, [str(script)])
    with pytest.raises(UsageError, match="pip install pgzero"):
        identified(game)
    monkeypatch.syspath_prepend(other_version("pgzero"))
    assert identified(game) == Game(str(script), Starter.PYGAME_ZERO, [])


def test_a_pygame_zero_script_finds_its_images_and_its_lines_are_the_games(tmp_path):
    libraries = shutil.copytree(other_version("pgzero"), tmp_path / "site-packages")
    (tmp_path / "my" / "images").mkdir(parents=True)
    Image.new("RGB", (64, 64), "red").save(tmp_path / "my" / "images" / "ship.png")
    script = tmp_path / "my" / "game.py"
    hooks = "def draw():\n    ship.draw()\ndef update():\n    pass\n"
    script.write_text(f"WIDTH = HEIGHT = 64\nship = Actor('ship')\n{hooks}")
    command = "run --overlay=off --frames=3 --save=run.json --screenshot=shot.png my/game.py"
    silent = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    done = framescope(*command.split(), cwd=tmp_path, PYTHONPATH=str(libraries), **silent)
    assert done.returncode == 0, done.stderr
    assert Image.open(tmp_path / "shot.png").getpixel((9, 9))[:3] == (255, 0, 0)
    events = load_events(tmp_path / "run.json")
    assert [event["args"]["file"] for event in slices(events, "call", "draw")] == [str(script)] * 3
    assert all("pgzero" in event["args"]["file"] for event in slices(events, "wait", "present"))


def test_a_script_that_may_be_pygame_zeros_gets_the_command_that_runs_it(tmp_path):
    (tmp_path / "game.py").write_text("def on_mouse_down(pos):\n    print(pos)")
    done = framescope("run", "game.py", cwd=tmp_path, PYTHONPATH=str(other_version("pgzero")))
    assert "`framescope run pgzrun game.py`" in done.stderr and "fs.frame()" not in done.stderr


def test_an_installed_command_runs_by_its_name_as_the_games_code(tmp_path):
    about = tmp_path / "site-packages" / "rocks-1.dist-info"
    about.mkdir(parents=True)
    (about / "METADATA").write_text("Name: rocks\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[gui_scripts]\nplay-rocks = rocks:main\n")
    (about.parent / "rocks.py").write_text("import sys\ndef main():\n    return int(sys.argv[1])")
    command = "run", "--overlay=off", "--save=run.json", "play-rocks", 7
    done = framescope(*command, cwd=tmp_path, PYTHONPATH=str(about.parent))
    assert done.returncode == 7, done.stderr
    assert slices(load_events(tmp_path / "run.json"), "call", "main")
