import sys

import pytest

from harness.driver import framescope, run
from harness.in_process import in_process

BAD = [
    ([], "COMMAND"),
    (["fly"], "fly"),
    (["run"], "name the game"),
    (["run", "-m"], "name the game"),
    (["run", "missing.py"], "missing.py"),
    (["run", "python", "game.py"], "leave python out"),
    (["run", "--bogus", "game.py"], "--bogus"),
    (["run", "--frames"], "--frames"),
    (["run", "--frames", "0", "game.py"], "--frames"),
    (["run", "--frames", "game.py"], "--frames"),
    (["run", "--history=-3", "game.py"], "--history"),
    (["run", "--history", "99999999999", "game.py"], "history"),
    (["run", "--budget", "nan", "game.py"], "budget"),
    (["run", "--budget", "16,7", "game.py"], "16,7"),
    (["run", "--overlay", "huge", "game.py"], "huge"),
    (["run", "--gpu-latency", "1000", "game.py"], "latency"),
    (["run", "--save-key", "F3", "game.py"], "the mode key and the save key"),
    (["report", "--budget", "0", "game.py"], "0.001"),
    (["run", "--pause-key", "F99", "game.py"], "F99"),
    (["run", "--save", "run.txt", "game.py"], ".json"),
    (["run", "--save", "nowhere/run.json", "game.py"], "folder"),
    (["run", "--screenshot", "shot.jpg", "game.py"], ".png"),
    (["run", "--frames=5", "--capture=a.json", "--capture-after=5", "game.py"], "less than"),
    (["demo", "--size", "big"], "1280x720"),
    (["demo", "extra"], "extra"),
]


@pytest.mark.parametrize(("arguments", "cause"), BAD, ids=[" ".join(bad[0]) for bad in BAD])
def test_a_bad_argument_gets_one_line_and_exit_code_2(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.setattr(
        "framescope.cli.run.Run.start", lambda *_: pytest.fail("the game was started")
    )
    (tmp_path / "game.py").touch()
    done = in_process(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.count("\n") == 1 and cause in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["game.py"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--save old.json -m no_such_module", "no_such_module"),
        ("--capture old.json -m no_such.package", "no_such"),
        ("--capture new.json .", "__main__"),
    ],
)
def test_a_game_that_cannot_be_found_changes_no_file(tmp_path, arguments, cause):
    (tmp_path / "old.json").write_text("old")
    done = framescope("run", "--overlay=off", *arguments.split(), cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and cause in done.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_help_and_version():
    assert "--screenshot" in framescope("run", "--help").stdout
    assert framescope("--version").stdout.startswith("framescope 0.")


HEAVY = "[n for n in sys.modules if n.startswith(('numpy', 'imgui', 'OpenGL', 'glfw'))]"


def test_importing_and_recording_load_no_dependency(tmp_path):
    script = "import sys, framescope as fs\nwith fs.scope('a'): fs.frame()\n"
    script += f"fs.snapshot().save('run.json'); print({HEAVY})"
    assert run([sys.executable, "-c", script], tmp_path).stdout == "[]\n"


def test_overlay_off_loads_no_ui_code(tmp_path):
    (tmp_path / "game.py").write_text(f"import sys; print({HEAVY})")
    assert framescope("run", "--overlay", "off", "game.py", cwd=tmp_path).stdout == "[]\n"
