import io
import json
import os
import sys

import pytest

from framescope import cli
from framescope.cli import file_commands, terminal
from framescope.core.analysis.hitches.detect import judged_again
from framescope.core.analysis.thresholds import Limit, breaches
from framescope.core.live.profiler import Profiler
from framescope.core.model.sites import Kind
from harness.clock import Clock
from harness.driver import framescope
from harness.in_process import in_process
from harness.runs import simulated_run


@pytest.fixture
def saved(tmp_path):
    simulated_run(1).save(tmp_path / "a.fscope")
    return tmp_path / "a.fscope"


def test_convert_compare_and_report(saved, tmp_path):
    simulated_run(2, "ai").save(tmp_path / "b.json.gz")
    assert in_process("convert", saved, tmp_path / "a.json").returncode == 0
    text = in_process("compare", tmp_path / "a.json", tmp_path / "b.json.gz").stdout
    assert "1 site changed" in text and "slower" in next(
        x for x in text.splitlines() if x.startswith("ai ")
    )
    data = json.loads(in_process("compare", "--json", saved, saved).stdout)
    assert data["changes"] and not any(change["significant"] for change in data["changes"])
    assert "300 frames, 1,800 spans" in framescope("report", saved, PYTHONIOENCODING="ascii").stdout


@pytest.mark.parametrize(
    ("limits", "code"),
    [
        ("--max-p99 20 --max-hitches 0 --max-scope draw:p95:8 --max-scope ai:9", 0),
        ("--max-p99 16", 1),
        ("--max-scope draw:4", 1),
        ("--max-scope drwa:4", 2),
        ("--max-scope draw", 2),
        ("--max-p99 fast", 2),
    ],
)
def test_limits(saved, limits, code):
    done = in_process("report", saved, *limits.split())
    assert (done.returncode, done.stderr.count("\n")) == (code, bool(code))


BAD = {
    "missing": (None, "No such file"),
    "empty": (b"", "empty"),
    "picture": (b"\x89PNG\r\n", "PNG"),
    "text": (b"Dear diary", "neither"),
    "other JSON": (b'{"name": "package"}', "no trace"),
    "numbers": (b"[1, 2]", "no trace"),
    "cut": (b'{"traceEvents": [{"ph": "X", "na', "cut short"),
    "deep": (b"[" * 100_000, "nested"),
    "bad gzip": (b"\x1f\x8b\x08\x00 no more of it", "gzip"),
    "cut fscope": (b"framescope.json\0", "header"),
}


@pytest.mark.parametrize("kind", BAD)
def test_a_bad_file_gets_one_line_and_exit_code_2(tmp_path, kind):
    data, cause = BAD[kind]
    if data is not None:
        (tmp_path / "file").write_bytes(data)
    command = [["report"], ["view"], ["compare", "file"]][len(kind) % 3]
    done = in_process(*command, "file", cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr and "'file'" in done.stderr


def test_a_cut_file_opens_with_a_warning_and_a_failed_convert_harms_nothing(saved, tmp_path):
    in_process("convert", saved, tmp_path / "a.json")
    whole = (tmp_path / "a.json").read_bytes()
    (tmp_path / "cut.json").write_bytes(whole[: len(whole) // 2])
    done = in_process("report", "--json", tmp_path / "cut.json")
    assert 140 < json.loads(done.stdout)["frames"] < 160 and "cut short" in done.stderr
    for source in ("missing.json", "a.json"):
        assert in_process("convert", source, "a.json", cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.json").read_bytes() == whole


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_progress_on_a_terminal(saved, monkeypatch, is_terminal):
    monkeypatch.setattr(terminal, "PROGRESS_AFTER_S", 0)
    monkeypatch.setattr(sys, "stderr", stderr := io.StringIO())
    stderr.isatty = lambda: is_terminal
    file_commands.convert(str(saved), str(saved.with_name("b.fscope")), sources=False)
    shown = stderr.getvalue()
    assert "reading a.fscope" in shown if is_terminal else not shown


def test_a_reader_that_leaves_early_is_no_error(saved, monkeypatch, capsys):
    """As with `| head`. Windows reports it as EINVAL, and not as a broken pipe."""
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert cli.main(["report", str(saved)]) == 0
    assert not capsys.readouterr().err


@pytest.mark.linux_only("/dev/full")
def test_a_full_disk_for_the_output_is_not_taken_for_a_broken_limit(saved, monkeypatch, capsys):
    with open("/dev/full", "w") as full:
        monkeypatch.setattr(sys, "stdout", full)
        assert cli.main(["report", str(saved)]) == 2
    assert "No space" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("command", "step"),
    [
        ("report", "framescope.core.formats.fscope.archive.decode"),
        ("report", "framescope.core.analysis.report.report"),
        ("compare", "framescope.core.analysis.compare.compare.compare"),
        ("convert", "framescope.core.formats.trace_event.writer.encode"),
    ],
)
def test_no_memory_gets_one_line_and_exit_code_2(saved, monkeypatch, capsys, command, step):
    def exhaust(*_, **__):
        raise MemoryError

    monkeypatch.setattr(step, exhaust)
    second = {"report": [], "compare": [saved], "convert": [f"{saved}.json"]}[command]
    assert cli.main([command, str(saved), *map(str, second)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "memory" in line


def test_start_up_is_in_the_totals_and_not_among_the_top_sites(clock, tmp_path):
    profiler = Profiler(clock=clock)
    with profiler.recorder.scope("main"):
        for name, time_ms in (("load", 500), ("update", 2), ("update", 2)):
            with profiler.recorder.scope(name):
                clock.advance(time_ms)
            clock.advance(1)
            profiler.end_frame()
    profiler.finished_frames().save(path := tmp_path / "run.fscope")
    lines = in_process("report", path).stdout.splitlines()
    assert [line.split()[:6] for line in lines[-2:]] == [
        ["2.00", "66.7%", "2.00", "1", "2.00", "update"],
        ["1.00", "33.3%", "3.00", "0.5", "6.00", "main"],
    ]
    data = json.loads(in_process("report", "--json", path).stdout)
    totals_ms = {scope["name"]: scope["total_ms"] for scope in data["scopes"]}
    assert (data["start_up_ms"], totals_ms) == (501, {"main": 507, "load": 500, "update": 4})


def test_view_takes_the_earlier_capture_first_as_compare_does(monkeypatch):
    shown = []
    monkeypatch.setattr("framescope.cli.view.show", lambda *paths: shown.append(paths))
    for files in ([], ["a"], ["a", "b"]):
        in_process("view", *files)
    assert shown == [(None, None), ("a", None), ("b", "a")]


def test_another_budget_still_excuses_an_idle_wait():
    clock = Clock()
    profiler = Profiler(clock=clock)
    for frame in range(40):
        clock.advance(14 if frame == 30 else 2)
        profiler.closer.is_idle = frame == 20
        with profiler.recorder.scope_at(profiler.sites.intern("event.wait", Kind.WAIT)):
            clock.advance(900 if frame == 20 else 3)
        profiler.end_frame()
    frames = judged_again(profiler.finished_frames(), 5_000_000).frames
    assert [frame.number for frame in frames if frame.is_hitch] == [30]


def test_a_limit_on_a_total_does_not_add_the_cpu_to_the_gpu():
    sky = {"name": "sky", "total_ms": 4, "warning": ""}
    sides = [sky | {"kind": kind} for kind in ("scope", "scope", "gpu")]
    assert not list(breaches({"scopes": sides}, [Limit("total", 8, "sky")]))
    (breach,) = breaches({"scopes": sides}, [Limit("total", 7, "sky")])
    assert "8.000 ms" in breach


def test_a_program_that_draws_once_and_slowly_is_summed_up(tmp_path):
    source = "import time, framescope as fs\ntime.sleep(0.3)\nfs.frame()"
    (tmp_path / "once.py").write_text(source)
    assert "Only start-up was recorded" in framescope("run", "once.py", cwd=tmp_path).stderr
