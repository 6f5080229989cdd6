import os
import subprocess
import sys

import pytest

from framescope.core.formats import atomic_write

WRITER = """
import sys
from framescope.core.formats import atomic_write
with atomic_write.replacing("theirs") as file:
    print("writing", flush=True)
    sys.stdin.read()
"""


def save(path, data=b"new", **options):
    with atomic_write.replacing(path, **options) as file:
        file.write(data)


def hidden(folder):
    return sorted(name for name in os.listdir(folder) if name.startswith("."))


def test_a_save_clears_what_a_kill_left_but_not_what_is_being_written(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", WRITER], cwd=tmp_path, **pipes) as writer:
        try:
            assert writer.stdout.readline().strip() == b"writing"
            theirs = hidden(tmp_path)
            save(tmp_path / "ours")
            assert hidden(tmp_path) == theirs != []
        finally:
            writer.kill()
            writer.wait()
    assert hidden(tmp_path) == theirs
    save(tmp_path / "ours")
    assert os.listdir(tmp_path) == ["ours"]


def test_saves_of_one_process_leave_each_other_alone(tmp_path):
    with atomic_write.replacing(tmp_path / "first") as file:
        file.write(b"whole")
        save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == b"whole" and not hidden(tmp_path)


@pytest.mark.parametrize("is_precious", [True, False])
def test_a_finished_file_that_cannot_replace_its_target_is_kept(tmp_path, is_precious):
    target = tmp_path / "run.json.gz"
    with pytest.raises(OSError, match=r"run\.json\.gz") as raised:  # noqa: SIM117
        with atomic_write.replacing(target, is_precious=is_precious) as file:
            file.write(b"new")
            (target / "in the way").mkdir(parents=True)
    kept = {path.name: path.read_bytes() for path in tmp_path.iterdir() if path != target}
    assert kept == ({"new-run.json.gz": b"new"} if is_precious else {})
    assert ("new-run.json.gz" in atomic_write.failure(str(target), raised.value)) == is_precious


def test_nothing_is_lost_while_another_program_has_the_target_open(tmp_path):
    target = tmp_path / "run.fscope"
    target.write_bytes(b"old")
    with target.open("rb"):
        if sys.platform == "win32":
            with pytest.raises(OSError, match=r"another program.*new-run\.fscope"):
                save(target)
            expected = {"run.fscope": b"old", "new-run.fscope": b"new"}
        else:
            save(target)
            expected = {"run.fscope": b"new"}
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == expected
