import gzip
import json
from pathlib import Path

import pytest

from framescope.core.analysis import report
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
        scopes = report.scopes(capture)
        assert bool(scopes) == bool(totals)
        for wanted, figures in totals.items():
            own = [scope for scope in scopes if scope["name"] == wanted]
            found = {key: sum(scope[key] for scope in own) for key in figures}
            assert found == pytest.approx(figures, abs=1e-5), (name, wanted)
        for suffix in (".json", ".fscope"):
            capture.save(tmp_path / f"again{suffix}")
            assert report.scopes(load(tmp_path / f"again{suffix}")) == scopes, name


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
    assert outline(capture) == [("outer", 0, -1000, 10_000), ("inner", 1, 2000, 2000)]
    assert spans_of(capture)[0].tags == {"level": 3, "nested": "{'a': 1}"}
    assert (
        len(capture) == 0 and sum(capture.drops.values()) == 5 and "skipped" in capture.warnings[0]
    )


def test_epoch_times_keep_their_durations(opened):
    (span,) = spans_of(opened(event("X", "a", 1_700_000_000_000_001, 0.002)))
    assert (span.start_ns, span.duration_ns) == (1_700_000_000_000_001_000, 2)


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
