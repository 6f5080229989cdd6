"""FRAMESCOPE_EDITOR, as people write it. The editors are scripts that note their arguments."""

import os
import sys

import pytest

from framescope.view import desktop
from harness.waiting import wait_until

pytestmark = pytest.mark.process


@pytest.fixture
def code(tmp_path, monkeypatch):
    """A `code` on PATH. On Windows it is a .cmd file, as Visual Studio Code's is."""
    (folder := tmp_path / "VS Code").mkdir()
    (script := folder / "note.py").write_text(
        "import pathlib, sys\n"
        "pathlib.Path(__file__).with_name('arguments').write_text('|'.join(sys.argv[1:]))\n"
        "pathlib.Path(__file__).with_name('done').touch()"
    )
    if sys.platform == "win32":
        (program := folder / "code.cmd").write_text(f'@"{sys.executable}" -S "{script}" %*')
    else:
        program = folder / "code"
        program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{script}" "$@"')
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return program


@pytest.mark.parametrize(
    ("setting", "flag"),
    [
        ("", "--goto"),
        ("code", "--goto"),
        ("code -g {file}:{line}", "-g"),
        ("PROGRAM", "--goto"),
        ('"PROGRAM"', "--goto"),
        ('"PROGRAM" -g "{file}:{line}"', "-g"),
    ],
)
def test_the_editor_gets_the_file_and_the_line(code, tmp_path, monkeypatch, setting, flag):
    monkeypatch.setenv("FRAMESCOPE_EDITOR", setting.replace("PROGRAM", str(code)))
    (source := tmp_path / "it's my game.py").touch()
    assert desktop.open_editor(str(source), 7).startswith("opened in code")
    wait_until(code.with_name("done").exists)
    assert code.with_name("arguments").read_text() == f"{flag}|{source}:7"


def test_a_batch_file_never_gets_a_path_that_its_shell_would_run(tmp_path, monkeypatch):
    monkeypatch.setenv("FRAMESCOPE_EDITOR", "code.cmd")
    (source := tmp_path / "R&D.py").touch()
    assert "cannot take a path with &" in desktop.open_editor(str(source), 7)
