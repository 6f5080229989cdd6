import csv
import gzip
import io
import json
import random
import tarfile
from pathlib import Path

import pytest
import zstandard

import framescope as fs
from framescope.cli.reporters import report_text
from framescope.core.analysis import report
from framescope.core.analysis.compare import compare
from framescope.core.analysis.sections.scopes import scopes
from framescope.core.formats.fscope import archive as fscope
from framescope.core.formats.limits import CaptureError
from framescope.core.formats.registry import load
from framescope.core.live.profiler import Profiler
from harness.captures import contents, random_capture
from harness.clock import Clock
from harness.spans import assert_tids_nest, load_events, spans_of

SAMPLES = Path(__file__).parent / "samples"


@pytest.mark.parametrize("suffix", [".fscope", ".json", ".json.gz"])
@pytest.mark.slow
def test_any_capture_survives_unchanged(tmp_path, suffix):
    path, has_kept = tmp_path / f"run{suffix}", False
    for seed in range(60):
        capture = random_capture(seed, steps=seed * 5)
        capture.save(path)
        again = fs.load(path)
        assert (again.warnings, contents(again)) == ((), contents(capture)), seed
        has_kept |= bool(capture.kept)
        if suffix == ".json":
            assert_tids_nest(load_events(path))
    assert has_kept


def test_spans_that_touch_still_touch_in_speedscopes_arithmetic(tmp_path):
    pick, clock = random.Random(1), Clock()
    profiler = Profiler(clock=clock)
    clock.advance(ns=10_315_137)
    for _ in range(100):
        for _ in range(3):
            with profiler.recorder.scope("outer"):
                clock.advance(ns=pick.randrange(1, 10**6))
                with profiler.recorder.scope("inner"):
                    clock.advance(ns=pick.randrange(1, 10**6))
        profiler.end_frame()
    profiler.finished_frames().save(tmp_path / "run.json")
    events = load_events(tmp_path / "run.json")
    frames, outer, inner = (
        [(e["ts"] - first, e["ts"] - first + e["dur"]) for e in events if e["name"] == name]
        for name, first in (("frame", 0), ("outer", 10_315.137), ("inner", 10_315.137))
    )
    assert [end for _, end in inner] == [end for _, end in outer] and len(outer) == 300
    for spans in (frames, outer):
        assert [end for _, end in spans[:-1]] == [start for start, _ in spans[1:]]


@pytest.mark.parametrize("name", sorted(path.name for path in SAMPLES.glob("version-*")))
def test_a_file_of_each_released_version_opens_whole(name):
    expected = json.loads((SAMPLES / "report.json").read_text())
    found = report.report(load(SAMPLES / name))
    released_keys = expected["scopes"][0]
    found["scopes"] = [{key: scope[key] for key in released_keys} for scope in found["scopes"]]
    assert expected and {key: found[key] for key in expected} == expected


def test_fscope_is_a_tar_file_and_a_newer_version_is_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(fscope, "VERSION", 2)
        random_capture(1).save(tmp_path / "run.fscope")
    with tarfile.open(tmp_path / "run.fscope") as archive:
        assert json.load(archive.extractfile("framescope.json"))["version"] == 2
    with pytest.raises(CaptureError, match=r"version 2.*Upgrade"):
        load(tmp_path / "run.fscope")


def use(path, seen):
    """All that a command does with a file. Only CaptureError may come of it."""
    try:
        capture = load(path)
    except CaptureError:
        return False
    if (what := tuple(contents(capture))) in seen:  # much damage ends a file at the same frame
        return True
    seen.add(what)
    found = report.report(capture)
    json.dumps(found, allow_nan=False)
    list(report_text.full(found, scopes(capture)))
    compare.compare(capture, capture)
    for suffix in (".json", ".fscope", ".csv"):
        capture.save(path.with_name(f"out{suffix}"))
    return True


def damaged(data, pick):
    data, at = bytearray(data), pick.randrange(len(data))
    kind = pick.randrange(4)
    if kind == 0:
        del data[at:]
    elif kind == 1:
        del data[at : at + pick.randrange(40)]
    else:
        for _ in range(kind * 2):
            data[pick.randrange(len(data))] = pick.choice([0, 255, *b'-9e"[{', pick.randrange(256)])
    return bytes(data)


@pytest.mark.parametrize("suffix", [".fscope", ".json", ".json.gz"])
def test_damaged_files_give_an_error_or_open_as_far_as_they_can(tmp_path, suffix):
    path, pick = tmp_path / f"run{suffix}", random.Random(1)
    random_capture(3, steps=80).save(path)
    whole, outcomes, seen = path.read_bytes(), set(), set()
    for _ in range(150):
        path.write_bytes(damaged(whole, pick))
        outcomes.add(use(path, seen))
    assert outcomes == {True, False}


def test_chunks_that_are_wrong_though_their_checksums_are_right(tmp_path):
    path, pick = tmp_path / "run.fscope", random.Random(2)
    random_capture(3, steps=80).save(path)
    members = list(fscope.members(io.BytesIO(path.read_bytes())))
    outcomes, seen = set(), set()
    for _ in range(200):
        victim = pick.choice(members[1:])
        path.write_bytes(
            b"".join(
                fscope._member(name, zstandard.compress(damaged(zstandard.decompress(data), pick)))
                if name == victim[0]
                else fscope._member(name, data)
                for name, data in members
            )
        )
        outcomes.add(use(path, seen))
    assert outcomes == {True, False}
    assert len(seen) > 1, "what opens should depend on where the damage is"


ODD_VALUES = [
    None,
    True,
    -1,
    0,
    2**70,
    -(2**62),
    1e308,
    0.5,
    "",
    "x",
    "nan",
    [],
    [[]],
    [1, 2],
    {},
    {"a": {}},
]


@pytest.mark.slow
def test_json_with_any_value_in_any_place(tmp_path):
    path, pick = tmp_path / "run.json", random.Random(3)
    random_capture(3, steps=60).save(path)
    text, outcomes, seen = path.read_text(), set(), set()
    for _ in range(120):
        trace = json.loads(text)
        for _ in range(4):
            owner = pick.choice([trace, *[pick.choice(trace["traceEvents"])] * 6])
            key = pick.choice(list(owner))
            while key != "traceEvents":
                if not (
                    isinstance(inner := owner[key], dict | list) and inner and pick.random() < 0.8
                ):
                    owner[key] = pick.choice(ODD_VALUES)
                    break
                owner, key = (
                    inner,
                    pick.choice(list(inner) if isinstance(inner, dict) else range(len(inner))),
                )
        path.write_text(json.dumps(trace))
        outcomes.add(use(path, seen))
    assert outcomes == {True}, "an odd value costs its event, and not the file"
    assert len(seen) > 60, "most of the changes should reach the capture"


def test_a_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("framescope.core.formats.limits.RATIO_GRACE_BYTES", 1 << 20)
    path = tmp_path / "run.json"
    path.write_bytes(gzip.compress(b'{"traceEvents":[') + gzip.compress(b" " * 10**6) * 2000)
    with pytest.raises(CaptureError, match="times its size"):
        load(path)


def test_csv_keeps_names_as_text(tmp_path):
    capture = random_capture(5, steps=400)
    for name, key in (("spans.csv", "track"), ("run.stats.csv", "count")):
        capture.save(tmp_path / name)
        with (tmp_path / name).open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        names = {row["name"] for row in rows if row[key]}
        assert {"'=cmd()", "two\nlines", 'say "hi"', "敵の更新"} <= names and "=cmd()" not in names
    finished = [span for span in spans_of(capture) if span.frame is not None]
    with (tmp_path / "spans.csv").open(newline="", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["frame"] and row["kind"] != "frame"]
    assert sorted(float(row["duration_ms"]) for row in rows) == sorted(
        s.duration_ns / 1e6 for s in finished
    )


def test_whole_numbers_may_be_written_with_a_point(tmp_path):
    sample = SAMPLES / "version-1.json.gz"
    text = gzip.decompress(sample.read_bytes())
    trace = json.loads(text, parse_int=lambda digits: (float if len(digits) < 16 else int)(digits))
    (tmp_path / "run.json").write_text(json.dumps(trace))
    found, expected = (report.report(load(path)) for path in (tmp_path / "run.json", sample))
    assert found == expected
