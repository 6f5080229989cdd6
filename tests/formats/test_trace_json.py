import gzip
import math
import os
import sys

import pytest

from framescope.core.formats.registry import load
from harness.driver import run
from harness.names import AWKWARD_NAMES
from harness.spans import events_of, here, load_events, slices, spans_of, strict_json


def test_the_shape_of_the_file(profiler, clock, tmp_path):
    clock.advance(1)
    with profiler.recorder.scope("physics"):
        line = here(-1)
        profiler.tag(level=3, line="of sight")
        profiler.counter("enemies", 12)
        clock.advance(2)
    profiler.end_frame()
    profiler.snapshot().save(tmp_path / "run.json")
    events = load_events(tmp_path / "run.json")

    frame, span = slices(events)
    assert (frame["cat"], frame["ts"], frame["dur"], frame["args"]["frame"]) == (
        "frame",
        0,
        3000,
        0,
    )
    assert (span["name"], span["cat"], span["ts"], span["dur"]) == ("physics", "scope", 1000, 2000)
    where = {"file": __file__, "line": line}
    assert span["args"] == {**where, "frame": 0, "level": 3, "tag.line": "of sight"}
    assert [(e["name"], e["args"]) for e in events if e["ph"] == "C"] == [
        ("enemies", {"value": 12})
    ]
    metadata = {(e["name"], e.get("tid")): e["args"] for e in events if e["ph"] == "M"}
    assert metadata["thread_name", span["tid"]] == {"name": "MainThread"}
    assert metadata["thread_sort_index", span["tid"]] == {"sort_index": 1}


def test_an_empty_capture_and_gzip(profiler, tmp_path):
    profiler.snapshot().save(str(tmp_path / "RUN.JSON.GZ"))
    trace = strict_json(gzip.decompress((tmp_path / "RUN.JSON.GZ").read_bytes()))
    assert trace["traceEvents"] and not slices(trace["traceEvents"])


def test_values_that_json_lacks(profiler):
    with profiler.recorder.scope("scope"):
        profiler.tag(speed=math.inf)
    for value in (math.nan, math.inf, -math.inf, 5, 5):
        profiler.counter("odd", value)
    events = events_of(profiler.snapshot())
    assert [e["args"]["value"] for e in events if e["ph"] == "C"] == [5, 5]
    assert slices(events)[0]["args"]["speed"] == "inf"


def test_names_are_intact_in_the_file_under_any_locale(tmp_path):
    script = f"""
import threading, framescope as fs
def work(name):
    with fs.scope(name):
        fs.tag(**{{name: name}})
for name in {AWKWARD_NAMES!a}:
    thread = threading.Thread(target=work, args=[name], name=name)
    thread.start()
    thread.join()
fs.frame()
fs.snapshot().save("run.json")
"""
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = run([sys.executable, "-c", script], tmp_path, **ascii_only)
    assert done.returncode == 0, done.stderr
    events = load_events(tmp_path / "run.json")
    threads = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    found = [(e["name"], threads[e["tid"]], e["args"][e["name"]]) for e in slices(events, "scope")]
    assert found == [(name.replace("\udc80", "\ufffddc80"),) * 3 for name in AWKWARD_NAMES]


def test_no_surrogate_is_escaped_since_perfetto_refuses_the_file(profiler, tmp_path):
    names = ["\U0001f680 launch", "lone\udc80", "\ufffddc80", "\\uFFFDdc80", "\\\ud83d"]
    for name in names:
        with profiler.recorder.scope(name):
            profiler.tag(**{name: name})
    profiler.end_frame()
    profiler.snapshot().save(tmp_path / "run.json")
    text = (tmp_path / "run.json").read_text(encoding="utf-8")
    assert "\U0001f680" in text and "\\ud" not in text
    spans = spans_of(load(tmp_path / "run.json"))
    assert [(span.site.name, span.tags) for span in spans] == [(n, {n: n}) for n in names]


def test_names_without_emoji_are_ascii_so_that_any_code_page_reads_them(profiler, tmp_path):
    name = "J\xf6rg \u4e16 \ufffdd800"
    with profiler.recorder.scope(name):
        pass
    profiler.end_frame()
    profiler.snapshot().save(tmp_path / "run.json")
    assert (tmp_path / "run.json").read_bytes().isascii()
    assert [span.site.name for span in spans_of(load(tmp_path / "run.json"))] == [name]


def test_for_speedscope_a_scope_has_the_same_args_in_every_frame(profiler, tmp_path):
    for _ in range(3):
        with profiler.recorder.scope("physics"):
            pass
        profiler.end_frame()
    profiler.snapshot().save(tmp_path / "run.speedscope")
    spans = slices(load_events(tmp_path / "run.speedscope"), "scope")
    assert len(spans) == 3 and len({repr(span["args"]) for span in spans}) == 1
    spans = slices(events_of(load(tmp_path / "run.speedscope")), "scope")
    assert [span["args"]["frame"] for span in spans] == [0, 1, 2]


def test_an_unknown_suffix_is_refused(profiler, tmp_path):
    with pytest.raises(ValueError, match=r"must end in \.fscope, \.json"):
        profiler.snapshot().save(tmp_path / "run.txt")
    assert not os.listdir(tmp_path)


def test_a_failed_save_leaves_the_old_file(profiler, tmp_path, monkeypatch):
    def disk_full(_):
        yield b"{"
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("framescope.core.formats.trace_event.writer.encode", disk_full)
    (tmp_path / "run.json").write_text("old")
    with pytest.raises(OSError, match=r"No space.*run\.json"):
        profiler.snapshot().save(tmp_path / "run.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
