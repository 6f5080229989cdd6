import gzip
import itertools
import json
import random
from pathlib import Path

import pytest

from framescope.core.analysis import report
from framescope.core.analysis.sections.scopes import scopes
from framescope.core.formats.registry import load
from harness.captures import contents
from harness.spans import assert_no_bar_hides_another, excerpt_of, spans_of

PUBLIC = Path(__file__).parents[3] / "shared" / "traces"


def event(phase, name, ts, dur=None, **more):
    timing = {} if dur is None else {"dur": dur}
    return {"ph": phase, "name": name, "ts": ts, "pid": 1, "tid": 1, **timing, **more}


@pytest.fixture
def opened(tmp_path):
    def open_events(*events):
        (tmp_path / "trace").write_text(json.dumps(events))
        return load(tmp_path / "trace")

    return open_events


def outline(capture):
    return [
        (span.site.name, span.depth, span.start_ns, span.duration_ns) for span in spans_of(capture)
    ]


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the public sample traces are not here")
@pytest.mark.slow
def test_public_traces_give_their_totals_and_survive_our_formats(tmp_path):
    expected = json.loads((PUBLIC / "expected.json").read_text())
    assert any(expected.values())
    for name, totals in expected.items():
        capture = load(PUBLIC / name)
        rows = scopes(capture)
        assert bool(rows) == bool(totals)
        for wanted, figures in totals.items():
            own = [scope for scope in rows if scope["name"] == wanted]
            found = {key: sum(scope[key] for scope in own) for key in figures}
            assert found == pytest.approx(figures, abs=1e-5), (name, wanted)
        for suffix in (".json", ".fscope"):
            capture.save(tmp_path / f"again{suffix}")
            assert scopes(load(tmp_path / f"again{suffix}")) == rows, name


TEXT = json.dumps({"traceEvents": [event("X", "größe 敵", 1.5, 2)]}, ensure_ascii=False, indent=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_any_encoding_under_any_name(tmp_path, encoding, pack):
    (tmp_path / "trace.fscope").write_bytes(pack(TEXT.replace("\n", "\r\n").encode(encoding)))
    capture = load(tmp_path / "trace.fscope")
    assert (outline(capture), capture.warnings) == ([("größe 敵", 0, 1500, 2000)], ())


def test_begins_and_ends_in_any_order_and_what_is_skipped(opened):
    capture = opened(
        event("E", "", "9"),
        event("B", "outer", -1, args={"level": 3, "nested": {"a": 1}}),
        event("B", "inner", 2),
        event("E", "inner", 4),
        event("E", "stray", 5),
        event("B", "unclosed", 20),
        event("X", "no duration", 3),
        event("X", "backwards", 3, -1),
        event("s", "flow", 3),
        {},
    )
    ended = [("outer", 0, -1000, 10_000), ("inner", 1, 2000, 2000)]
    assert outline(capture) == [*ended, ("unclosed", 0, 20_000, 0)]
    assert spans_of(capture)[0].tags == {"level": 3, "nested": "{'a': 1}"}
    assert (
        len(capture) == 0 and sum(capture.drops.values()) == 4 and "skipped" in capture.warnings[0]
    )


def test_epoch_times_keep_their_durations(opened):
    (span,) = spans_of(opened(event("X", "a", 1_700_000_000_000_001, 0.002)))
    assert (span.start_ns, span.duration_ns) == (1_700_000_000_000_001_000, 2)


def figures(capture, key):
    return {scope["name"]: scope[key] for scope in scopes(capture)}


def test_epoch_times_keep_their_nanoseconds(tmp_path):
    (tmp_path / "trace").write_text(
        '[{"ph":"X","name":"outer","ts":1700000000000000.100,"dur":1.300},'
        '{"ph":"X","name":"inner","ts":"1700000000000000.400","dur":0.900}]'
    )
    assert outline(load(tmp_path / "trace")) == [
        ("outer", 0, 1_700_000_000_000_000_100, 1300),
        ("inner", 1, 1_700_000_000_000_000_400, 900),
    ]


@pytest.mark.parametrize("names", [*itertools.permutations("abc"), ("a", "", ""), ("", "a", "b")])
def test_ends_that_share_a_time_pair_in_any_order(opened, names):
    begins = [event("B", name, 1000 * n) for n, name in enumerate("zabc", -1)]
    capture = opened(*begins, *(event("E", name, 10_000) for name in names), event("E", "", 11_000))
    assert figures(capture, "total_ms") == {"z": 12, "a": 10, "b": 9, "c": 8}
    assert not capture.warnings and not any(span.tags for span in spans_of(capture))


def test_an_end_may_come_before_its_begin_of_the_same_time(opened):
    capture = opened(event("E", "a", 5), event("B", "a", 5), event("X", "b", 6, 1))
    assert (outline(capture), capture.warnings) == ([("a", 0, 5000, 0), ("b", 0, 6000, 1000)], ())


def test_a_begin_with_no_end_is_kept_as_unfinished(opened, tmp_path):
    capture = opened(
        event("B", "open", 5000, args={"level": 3}),
        event("B", "outer", 6000),
        event("B", "lost", 7000),
        event("E", "outer", 9000),
        event("X", "other", 0, 10_000, tid=2),
    )
    capture.save(tmp_path / "again.json")
    for each in (capture, load(tmp_path / "again.json")):
        assert figures(each, "self_ms") == {"open": 2, "outer": 1, "lost": 2, "other": 10}
        (still_open,), (lost,) = spans_of(each, "open"), spans_of(each, "lost")
        assert (still_open.frame, still_open.tags) == (None, {"level": 3})
        assert lost.tags == {"unfinished": True}


@pytest.mark.parametrize(
    ("identity", "expected_ms"),
    [({"id2": {"global": "0x1"}}, 8), ({"id": 1}, 8), ({"id2": {"local": "0x1"}}, 19)],
)
def test_an_async_id_pairs_across_processes_unless_it_is_local(opened, identity, expected_ms):
    capture = opened(
        event("b", "load", 1000, **identity),
        event("e", "load", 9000, pid=2, **identity),
        event("X", "work", 0, 20_000),
    )
    assert figures(capture, "total_ms")["load"] == expected_ms


def test_processes_that_use_the_same_async_id_are_kept_apart(opened):
    edges = [("b", 0, 1), ("b", 1, 2), ("e", 2, 1), ("e", 9, 2)]
    capture = opened(*(event(phase, "load", ts, pid=pid, id=1) for phase, ts, pid in edges))
    assert [span.duration_ns for span in spans_of(capture)] == [2000, 8000]


def test_py_spys_filename_is_the_source(opened):
    places = [{"filename": "ai.py", "line": 7}, {"filename": "ui.py", "line": None}]
    edges = [event(ph, "f", 9 * n, args=args) for n, args in enumerate(places) for ph in "BE"]
    found = [(span.site.file, span.site.line, span.tags) for span in spans_of(opened(*edges))]
    assert found == [("ai.py", 7, {}), ("ui.py", 0, {})]


@pytest.mark.parametrize("more", [{}, {"tap": (1, 2)}], ids=["childless", "with a child"])
def test_spans_that_overlap_keep_their_children(opened, more):
    spans_ms = {"blur": (0, 7), "job": (5, 100), "step": (5.5, 99), "fetch": (10, 90), **more}
    capture = opened(*(event("X", n, 1000 * at, 1000 * ms) for n, (at, ms) in spans_ms.items()))
    blur = {"blur": 5, "tap": 2} if more else {"blur": 7}
    assert figures(capture, "self_ms") == {"job": 1, "step": 9, "fetch": 90, **blur}
    assert len(excerpt_of(capture).tracks) == (2 if more else 1)


def test_any_spans_are_all_kept_and_none_hides_another(opened):
    for seed in range(15):
        pick = random.Random(seed)
        spans = [(pick.randrange(40), pick.choice([0, 1, 3, 9, 27])) for _ in range(30)]
        capture = opened(*(event("X", "a", *span) for span in spans))
        found = [(span.start_ns // 1000, span.duration_ns // 1000) for span in spans_of(capture)]
        assert sorted(found) == sorted(spans) and figures(capture, "self_ms")["a"] >= 0
        assert_no_bar_hides_another(capture)


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b'{"shared":{},"$schema":"https://www.speedscope.app/x.json"}', "a speedscope profile"),
        (b"\x0a\x82\x80\x80\x00\x40\x01\x0a\x02\x50\x02", "a Perfetto protobuf trace"),
        (b"\x0a{" + b"\x08" * 123, "a Perfetto protobuf trace"),
        (b"frame,track,depth,name", "our CSV"),
    ],
    ids=["speedscope", "Perfetto", "Perfetto like JSON", "CSV"],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_other_formats_are_refused_by_name(tmp_path, data, name, pack):
    (tmp_path / "trace").write_bytes(pack(data))
    with pytest.raises(ValueError, match=f"it is {name}"):
        load(tmp_path / "trace")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
def test_json_may_begin_with_a_newline_as_protobuf_does(tmp_path, encoding):
    (tmp_path / "trace").write_bytes(("\n" + TEXT).encode(encoding))
    assert len(spans_of(load(tmp_path / "trace"))) == 1


def test_another_tools_frames_get_hitches_and_causes(opened):
    events, ts = [], 0
    for number in range(20):
        work = 50_000 if number == 12 else 4000
        events += [
            event("X", "frame", ts, work + 12_000, cat="frame", tid=9),
            event("X", "ai", ts, work),
        ]
        events += [event("X", "vsync", ts + work, 12_000, cat="wait")]
        events += [event("C", "units", ts, args={"own": number, "enemy": 1})]
        ts += work + 12_000
    capture = opened(*events)
    found = report.report(capture)
    assert (found["frames"], found["verdicts"]) == (20, {"waiting": 18, "CPU-bound": 1})
    assert [(h["frame"], h["causes"][0]["text"]) for h in found["hitches"]] == [(12, "+46 ms: ai")]
    assert {series.site.name for series in excerpt_of(capture).counters.values()} == {
        "units own",
        "units enemy",
    }


def test_overlapping_gpu_spans_out_of_order(opened, tmp_path):
    spans = [
        event("X", name, 1000 * a, 1000 * (b - a), cat="gpu", tid=2)
        for name, a, b in OVERLAPPING_MS
    ]
    capture = opened(event("X", "frame", 0, 10_000, cat="frame"), *spans)
    assert capture.frames[0].gpu_busy_ns == 8_000_000 and len(spans_of(capture, gpu=True)) == 3
    assert_no_bar_hides_another(capture)
    capture.save(tmp_path / "again.json")
    assert contents(load(tmp_path / "again.json"))[1:] == contents(capture)[1:]


OVERLAPPING_MS = [("instant", 4, 4), ("second", 3, 8), ("first", 0, 5)]
