"""The advice for many small programs, which really run, one after another, in one child."""

import json
import sys
import textwrap

import framescope as fs
from framescope.core.analysis.advice.advise import advise
from harness.driver import GAMES, run

MARKER = "# <- "  # followed by the ids of the advice that its line should get


class Advised:
    """`programs` are source texts by name. Each has its own loop, and ends by itself.

    Make one in a module's fixture. A line that should get advice ends in `# <- its-id`.
    """

    def __init__(self, folder, programs, options=None, has_window=False, **environment):
        self._paths = {name: folder / f"{name}.py" for name in programs}
        for name, text in programs.items():
            self._paths[name].write_text(textwrap.dedent(text))
        script = GAMES / "one_after_another.py"
        command = [sys.executable, script, json.dumps(options or {}), *self._paths.values()]
        driver = {} if has_window else {"SDL_VIDEODRIVER": "dummy"}
        self.done = run(command, folder, **driver | environment)
        assert self.done.returncode == 0 and "failed" not in self.done.stderr, self.done.stderr

    def capture(self, name):
        error = self._paths[name].with_suffix(".error")
        assert not error.exists(), error.read_text()
        return fs.load(self._paths[name].with_suffix(".fscope"))

    def check(self, name, only=None):
        """Assert that the program gets the advice that it marks, and no other. Return it.

        With `only`, advice of other ids is left out.
        """
        lines = self._paths[name].read_text().split("\n")
        marked = {
            (advice_id, str(self._paths[name]), number)
            for number, line in enumerate(lines, 1)
            for advice_id in line.partition(MARKER)[2].split()
        }
        advice = [piece for piece in advise(self.capture(name)) if not only or piece.id in only]
        assert {(piece.id, piece.file, piece.line) for piece in advice} == marked, advice
        return advice
