"""The command without a process of its own, for what starts no game."""

import contextlib
import io
import subprocess

from framescope import cli


def in_process(*arguments, cwd="."):
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        contextlib.chdir(cwd),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        code = cli.main([str(word) for word in arguments])
    return subprocess.CompletedProcess(arguments, code, stdout.getvalue(), stderr.getvalue())
