"""The commands that need no display, with their flags and exit codes."""

import json
import re
import sys
import zipfile

import pytest

import framescope as fs

from .public import (
    WHOLE,
    frame_numbers,
    framescope,
    holds,
    names,
    python,
    read_json,
    report,
    write,
)

GAME = """
    import colorsys, sys, time
    import framescope as fs

    def wanted():
        colorsys.hls_to_rgb(0.5, 0.5, 0.5)

    def unwanted():
        pass

    print(sys.argv[1:])
    for number in range(20):
        with fs.scope("update"):
            wanted()
            unwanted()
        if number == 15 and "hitch" in sys.argv:
            until = time.perf_counter() + 0.5
            while time.perf_counter() < until:
                pass
        fs.frame()
    sys.exit(7)
"""
PROFILER_OPTIONS = [
    *("--overlay", "off", "--history", 8, "--budget", 40, "--trace", "--sources"),
    *("--include", "colorsys", "--include", "ui/*.py", "--exclude", "unwanted", "--exclude", "x"),
    *("--pause-on", "hitch", "--pause-on", 30, "--pause-on", "update:5", "--auto-gpu"),
    *("--gpu-latency", 64, "--gpu-timer", "auto", "--gpu-counters", "samples"),
    *("--gpu-counters", "pipeline", "--gpu-counters", "intel", "--mode-key", "insert"),
    *("--pause-key", "scrolllock", "--log-key", "pageup", "--save-key", "pagedown"),
    *("--save-hitches", "hitches", "--capture", "part.json"),
    *("--capture-frames", 3, "--capture-after", 2),
]


def refusal(*arguments, **keywords):
    (line,) = framescope(*arguments, code=2, **keywords).stderr.splitlines()
    return line


def test_run_a_script_with_every_profiler_option(tmp_path):
    game = write(tmp_path / "game.py", GAME)
    options = [*PROFILER_OPTIONS, "--save", "out.json"]
    done = framescope("run", *options, game, "hitch", "--frames", cwd=tmp_path, code=7)
    assert "['hitch', '--frames']" in done.stdout
    trace = read_json(tmp_path / "out.json")
    assert frame_numbers(trace) == list(range(12, 20))
    assert trace["otherData"]["budget_ns"] == 40_000_000
    assert names(trace, "call") >= {"wanted", "_v"} and "unwanted" not in names(trace, "call")
    assert game.read_text() in trace["framescope"]["sources"].values()
    assert frame_numbers(read_json(tmp_path / "part.json")) == [2, 3, 4]
    assert len(fs.load(next((tmp_path / "hitches").glob("*.fscope"))))


def test_run_a_module_for_some_frames_then_add_its_sources(tmp_path):
    game = write(tmp_path / "game.py", GAME)
    options = ["--overlay", "off", "--no-trace", "--frames", 5, "--save", "out.json"]
    framescope("run", *options, "-m", "game", cwd=tmp_path)
    trace = read_json(tmp_path / "out.json")
    assert len(frame_numbers(trace)) == 5
    assert not names(trace, "call") and not trace["framescope"].get("sources")
    framescope("convert", "--sources", "out.json", "more.json", cwd=tmp_path)
    assert game.read_text() in read_json(tmp_path / "more.json")["framescope"]["sources"].values()


def test_run_a_folder_and_a_zip_file(tmp_path):
    main = write(tmp_path / "__main__.py", GAME)
    with zipfile.ZipFile(tmp_path / "game.zip", "w") as archive:
        archive.write(main, main.name)
    for game in (tmp_path, tmp_path / "game.zip"):
        assert "['easy']" in framescope("run", "--overlay", "off", game, "easy", code=7).stdout


def test_a_good_run_whose_file_cannot_be_written_exits_with_2(tmp_path):
    game = write(tmp_path / "game.py", "import os, framescope as fs", "fs.frame()")
    write(game, game.read_text(), "os.mkdir('out.json')")
    done = framescope("run", "--overlay", "off", "--save", "out.json", game, cwd=tmp_path, code=2)
    assert "out.json" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["report", "missing.fscope"], "missing.fscope"),
        (["view", "missing.fscope"], "missing.fscope"),
        (["view", WHOLE, "missing.fscope"], "missing.fscope"),
        (["convert", WHOLE, "out.unheard"], "out.unheard"),
        (["demo", "--frames", 3, "--capture", "a.json", "--capture-after", 3], "--capture-after"),
    ],
)
def test_a_mistake_exits_with_2_and_one_line(tmp_path, arguments, cause):
    assert cause in refusal(*arguments, cwd=tmp_path)


def test_attach_takes_its_flags_and_says_why_it_failed(tmp_path):
    no_process = 2**31 - 1
    line = refusal("attach", *PROFILER_OPTIONS, "--stop-capture", no_process, cwd=tmp_path)
    assert ("3.14" if sys.version_info < (3, 14) else str(no_process)) in line


def test_ctrl_c_exits_with_130():
    interrupt_on_opening = """
import runpy, signal, sys

def interrupt(event, arguments):
    if event == "open" and str(arguments[0]).endswith("whole.fscope"):
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
runpy.run_module("framescope", run_name="__main__")
"""
    assert "Traceback" not in python("-c", interrupt_on_opening, "report", WHOLE, code=130).stderr


def test_version():
    assert re.search(r"\d+\.\d+", framescope("--version").stdout)


@pytest.mark.parametrize(
    "command", ["run", "demo", "attach", "view", "report", "compare", "convert", "doctor"]
)
def test_help(command):
    assert f"framescope {command}" in framescope(command, "--help").stdout


def limits(margin):
    """A limit on each figure of the whole capture, at `margin` times what it is."""
    frame = {"p50": 0.206, "p95": 251.1, "p99": 251.1, "mean": 25.45, "frame": 251.1}
    update = {"": 250, ":max": 250, ":p95": 250, ":mean": 27.8, ":total": 250.1}
    return [
        *(f"--max-{figure}={ms * margin}" for figure, ms in frame.items()),
        *(f"--max-scope=update{figure}:{ms * margin}" for figure, ms in update.items()),
        f"--max-hitches={int(2 * margin)}",
    ]


def test_report_holds_a_capture_to_limits():
    assert "update" in framescope("report", *limits(1.01), WHOLE).stdout
    breaches = report(*limits(0.99), WHOLE, code=1)["breaches"]
    assert len(breaches) == 11 and all(isinstance(each, str) for each in breaches)


def test_report_looks_for_hitches_against_another_budget():
    found = report("--budget", 1000, WHOLE)
    assert found["budget_ms"] == 1000
    assert 26 not in [hitch["frame"] for hitch in found["hitches"]]


def made_up(path, **scopes_ms):
    """Writes 200 frames of the same scopes, as another tool would."""
    events, now_us = [], 0
    for number in range(200):
        common, start_us = {"ph": "X", "pid": 1, "tid": 1}, now_us
        for name, ms in scopes_ms.items():
            place = {"file": "game.py", "line": len(name)}
            events.append(common | {"name": name, "ts": now_us, "dur": ms * 1000, "args": place})
            now_us += ms * 1000
        frame = {"name": "frame", "cat": "frame", "args": {"frame": number}}
        events.append(common | frame | {"ts": start_us, "dur": now_us - start_us})
    path.write_text(json.dumps(events))
    return path


def test_compare(tmp_path):
    steady = {"draw": 3, "sound": 3, "input": 3, "net": 3}
    before = made_up(tmp_path / "a.json", **steady, physics=2, paths=4, old=1)
    after = made_up(tmp_path / "b.json", **steady, physics=10, paths=1, fresh=1)
    found = json.loads(framescope("compare", "--json", before, after).stdout)
    expected = {
        "before": {"frames": 200, "frame_ms": {"p50": 19}},
        "after": {"frames": 200, "frame_ms": {"p50": 24}},
        "frame_verdict": "slower",
        "drift": pytest.approx(1),
        "busy": False,
    }
    assert holds(found, expected), found
    changes = {change["name"]: change for change in found["changes"]}
    physics = {"kind": "scope", "file": "game.py", "line": 7, "before_ms": 2, "after_ms": 10}
    assert holds(changes["physics"], physics | {"ratio": pytest.approx(5), "significant": True})
    verdicts = {"physics": "slower", "paths": "faster", "fresh": "new", "old": "gone"}
    assert holds({name: each["verdict"] for name, each in changes.items()}, verdicts)
    assert holds(changes["draw"], {"verdict": "noise", "significant": False})
    assert "physics" in framescope("compare", before, after).stdout
    alone = report(before)
    assert alone["start_up_ms"] == 19 and alone["verdicts"]["CPU-bound"] >= 199
