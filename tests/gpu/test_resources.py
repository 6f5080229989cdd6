"""The list of live GPU resources."""

import sys
from dataclasses import replace

import pytest

from framescope.core.formats import registry
from framescope.core.model import gpu_resources
from framescope.core.model.gpu_resources import BYTES_COLUMN, ResourceKind, resources_of
from harness.driver import GAMES, run


@pytest.mark.usefixtures("display")
def test_each_library_s_resources_have_their_sizes_and_lines():
    done = run([sys.executable, GAMES / "gpu_resources.py"])
    assert (done.returncode, done.stdout) == (0, "checked\n"), done.stderr


@pytest.mark.parametrize("suffix", [".fscope", ".json"])
def test_a_file_keeps_them_and_their_total(profiler, clock, tmp_path, suffix):
    profiler.gpu_resources.add("a", ResourceKind.TEXTURE, "7", 64, "4x4")
    profiler.gpu_resources.add("b", ResourceKind.PROGRAM, "lit", None)
    for size_bytes in (64, 256):
        profiler.gpu_resources.resize("a", size_bytes)
        clock.advance(1000)
        profiler.end_frame()
    profiler.snapshot().save(path := tmp_path / f"run{suffix}")
    loaded = registry.load(path)
    assert [frame.columns[BYTES_COLUMN] for frame in loaded.frames] == [64, 256]
    assert [(r.name, r.size_bytes, r.site.file) for r in resources_of(loaded)] == [
        ("7", 256, __file__),
        ("lit", None, __file__),
    ]


def test_those_past_the_limit_are_counted(profiler, monkeypatch):
    monkeypatch.setattr(gpu_resources, "MAX_RESOURCES", 3)
    for key in range(5):
        profiler.gpu_resources.add(key, ResourceKind.BUFFER, "", 1)
    capture = profiler.snapshot()
    assert (len(resources_of(capture)), capture.drops[gpu_resources.UNLISTED]) == (3, 2)


def test_damaged_rows_are_left_out(profiler):
    rows = [None, ["texture"], ["cloud", "", "", 1, 0, 0], ["buffer", "", "", 1, 999, 0]]
    rows += [["buffer", "", "", float("inf"), 0, 0], ["buffer", "kept", "", 1, 0, 0]]
    capture = replace(profiler.snapshot(), attachments={gpu_resources.ATTACHMENT: rows})
    assert [resource.name for resource in resources_of(capture)] == ["kept"]
