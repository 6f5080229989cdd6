"""Files that release 0.1.0 wrote open whole."""

import json

import pytest

import framescope as fs

from .public import (
    CAPTURES,
    STATISTICS,
    events,
    frame_numbers,
    framescope,
    holds,
    read_csv,
    read_json,
    report,
)

TRIANGLES = dict.fromkeys(STATISTICS, 0) | {
    "draw_calls": 2,
    "vertices": 6,
    "primitives": 2,
    "vertex_buffer_binds": None,
    "index_buffer_binds": None,
}
TRIANGLES_US = [54.815, 47.247, 49.046, 47.147, 60.486, 120.764, 80.453, 61.349, 54.438]
HITCH_MS = {12: 250.843898, 26: 251.129698}


def figures(p50, longest, mean):
    return {"p50": p50, "p95": longest, "p99": longest, "max": longest, "mean": mean}


def scope(found, name, kind):
    (entry,) = (each for each in found["scopes"] if (each["name"], each["kind"]) == (name, kind))
    return entry


@pytest.mark.parametrize("name", ["whole.fscope", "whole.json"])
def test_the_report_has_the_recorded_figures(name):
    found = report(CAPTURES / name)
    expected = {
        "frames": 10,
        "spans": 112,
        "start_up_ms": None,
        "frame_ms": figures(0.205954, 251.129698, 25.449367),
        "cpu_ms": figures(0.119429, 250.93877, 25.23787),
        "gpu_ms": figures(0.110871, 0.531418, 0.191484),
        "overlay_ms": figures(0.056608, 0.545817, 0.134499),
        "budget_ms": 50,
        "hitch_count": 2,
        "warnings": [],
        "breaches": [],
        "machine": {
            "python": "Python 3.11.7",
            "system": "Linux 7.3.0-fc-v793 x86_64 (2 CPUs)",
            "gpu": "softpipe, OpenGL 3.3 (Compatibility Profile) Mesa 22.3.6",
        },
    }
    assert holds(found, expected), found
    assert not any(found["dropped"].values())
    assert sum(found["verdicts"].values()) == 10
    assert {hitch["frame"]: hitch["ms"] for hitch in found["hitches"]} == HITCH_MS
    for hitch in found["hitches"]:
        cause = hitch["causes"][0]
        assert hitch["verdict"] and cause["text"] and isinstance(cause["function"], str)
        assert cause["extra_ms"] == pytest.approx(250, abs=1)
        # The function begins on line 14: only the stack samples know of line 16.
        place = {"name": "load_level", "kind": "call", "file": "/game/game.py", "line": 16}
        assert holds(cause, place), cause
    triangles = {
        "file": "/game/game.py",
        "line": 34,
        "count": 9,
        "total_ms": 0.575745,
        "self_ms": 0.575745,
        "mean_ms": pytest.approx(0.575745 / 9, abs=1e-6),
        "p95_ms": 0.120764,
        "max_ms": 0.120764,
        "muted": False,
    }
    assert holds(scope(found, "triangles", "gpu"), triangles)
    assert scope(found, "update", "scope")["total_ms"] == 250.114683


@pytest.mark.parametrize("way", ["convert", "save"])
@pytest.mark.parametrize("name", ["whole.fscope", "whole.json"])
def test_everything_survives_being_written_again(tmp_path, name, way):
    if way == "convert":
        framescope("convert", CAPTURES / name, tmp_path / "out.json")
    else:
        fs.load(CAPTURES / name).save(tmp_path / "between.fscope")
        fs.load(tmp_path / "between.fscope").save(tmp_path / "out.json")
    trace = read_json(tmp_path / "out.json")
    assert frame_numbers(trace) == list(range(21, 31))
    triangles = events(trace, "gpu", "triangles")
    assert [each["dur"] for each in triangles] == pytest.approx(TRIANGLES_US)
    assert all(holds(each["args"], TRIANGLES) for each in triangles)
    assert holds(events(trace, "frame")[0]["args"], TRIANGLES | {"clears": 1, "presents": 1})
    assert [each["args"]["level"] for each in events(trace, "scope", "update")] == [3] * 9
    assert [each["args"]["frame"] for each in triangles] == list(range(21, 30))
    assert events(trace, "counter", "enemies")[-1]["args"]["value"] == 29
    assert [each["args"]["frame"] for each in events(trace, "mark", "new level")] == [26]
    source = (CAPTURES / "game.py").read_text(encoding="utf-8")
    assert trace["framescope"]["sources"] == {"/game/game.py": source}
    kept = trace["keptHitches"][0]
    assert frame_numbers(kept) == list(range(5, 13))
    assert len(events(kept, "gpu", "triangles")) == 8
    # How a file holds stack samples is private. They show in the line that a cause names.
    hitches = report(tmp_path / "out.json")["hitches"]
    assert {each["frame"]: each["causes"][0]["line"] for each in hitches} == {12: 16, 26: 16}


def test_gpu_spans_and_statistics_reach_csv(tmp_path):
    framescope("convert", CAPTURES / "whole.fscope", tmp_path / "out.csv")
    rows = read_csv(tmp_path / "out.csv")
    assert [column for column in rows[0] if column in STATISTICS] == STATISTICS
    triangles = [row for row in rows if (row["name"], row["kind"]) == ("triangles", "gpu")]
    assert [float(row["duration_ms"]) * 1000 for row in triangles] == pytest.approx(TRIANGLES_US)
    cells = {key: "" if count is None else str(count) for key, count in TRIANGLES.items()}
    assert all(holds(row, cells | {"track": "GPU"}) for row in triangles)
    fs.load(CAPTURES / "whole.json").save(tmp_path / "out.stats.csv")
    sites = {"scopes": read_csv(tmp_path / "out.stats.csv")}
    assert holds(scope(sites, "triangles", "gpu"), {"count": "9", "total_ms": "0.575745"})


@pytest.mark.parametrize(
    ("name", "frames", "spans", "hitch", "gpu_ms"),
    [("cut.fscope", 16, 195, 12, 0.857981), ("cut.json", 8, 98, 26, 0.521307)],
)
def test_a_file_that_was_cut_short_opens_as_far_as_it_goes(name, frames, spans, hitch, gpu_ms):
    found = report(CAPTURES / name)
    assert (found["frames"], found["spans"]) == (frames, spans)
    assert found["warnings"]
    (only,) = found["hitches"]
    assert (only["frame"], only["ms"], only["causes"][0]["line"]) == (hitch, HITCH_MS[hitch], 16)
    assert holds(scope(found, "triangles", "gpu"), {"count": frames, "total_ms": gpu_ms})


def test_load_warns_of_a_cut_and_raises_for_what_it_cannot_read(tmp_path, caplog):
    assert len(fs.load(path=CAPTURES / "cut.fscope")) == 16
    assert [record.name for record in caplog.records] == ["framescope"]
    with pytest.raises(OSError):
        fs.load(tmp_path / "missing.fscope")
    (tmp_path / "other.json").write_text(json.dumps("no trace"))
    with pytest.raises(ValueError):
        fs.load(tmp_path / "other.json")
