"""What a user reads when the C recorder could not be built."""

import runpy
import sys

import pytest

from framescope.core import extension
from harness.driver import complaints, run

WITHOUT_C = """
import sys
sys.modules["framescope.core._native"] = None
from framescope.cli import main
sys.exit(main(sys.argv[1:]))
"""


def test_run_says_once_what_to_install(tmp_path):
    (tmp_path / "game.py").write_text("import framescope as fs\nfor _ in range(3): fs.frame()")
    done = run([sys.executable, "-c", WITHOUT_C, "run", "game.py"], tmp_path)
    (line,) = [each for each in complaints(done.stderr) if "recorder" in each]
    assert done.returncode == 0 and "To get it, install" in line


@pytest.mark.parametrize(
    ("system", "version", "remedy"),
    [
        ("win32", "3.13.1", "Visual Studio Build Tools"),
        ("darwin", "3.13.1", "xcode-select --install"),
        ("linux", "3.13.1", "python3-dev"),
        ("win32", "3.14.0 free-threading build", "an ordinary Python"),
    ],
)
def test_the_remedy_fits_the_system(monkeypatch, system, version, remedy):
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "framescope.core._native", None)
        patch.setattr(sys, "platform", system)
        patch.setattr(sys, "version", version)
        loaded = runpy.run_path(extension.__file__)
    assert loaded["native"] is None and remedy in loaded["remedy"]
