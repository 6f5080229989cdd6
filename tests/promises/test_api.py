"""The Python API. Each game has a process of its own, since there is one profiler a process."""

import pytest

import framescope as fs

from .public import events, frame_numbers, names, python, read_json, write

RECORDING = """
    import logging, sys, threading

    before = set(sys.modules)
    import framescope as fs

    loaded = {name.partition(".")[0] for name in set(sys.modules) - before}
    assert loaded - sys.stdlib_module_names == {"framescope"}, loaded
    logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(name)s> %(message)s")

    class Enemy:
        @fs.profile
        def think(self):
            return 1

        @fs.profile("by position")
        def move(self):
            return 2

        @fs.profile(name="by keyword")
        def steps(self):
            yield 3

    def work():
        fs.name_thread(name="loader")
        with fs.scope("load"):
            pass

    with fs.scope(name="update"):
        fs.tag(level=3, boss=True, at=(1, 2))
    assert (Enemy().think(), Enemy().move(), list(Enemy().steps())) == (1, 2, [3])
    fs.begin(name="outer")
    fs.begin("inner")
    fs.end(name=None)
    fs.end(name="outer")
    fs.begin("misspelt")
    fs.end("unheard of")
    fs.counter(name="enemies", value=7)
    fs.mark(name="spawn")
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    fs.set_enabled(enabled=False)
    with fs.scope("unrecorded"):
        pass
    fs.set_enabled(enabled=True)
    fs.frame()
    fs.log_frame()

    with fs.scope("discarded"):
        fs.discard_frame()
    fs.frame()

    heard = []
    stop = fs.listen(
        on_begin=lambda *said: heard.append(("begin", *said)),
        on_end=lambda *said: heard.append(("end", *said)),
    )
    with fs.scope("a"), fs.gpu_scope(name="b", encoder=None):
        pass
    stop()
    with fs.scope("c"):
        pass
    assert heard == [
        ("begin", "a", "scope"), ("begin", "b", "gpu"), ("end", "b", "gpu"), ("end", "a", "scope")
    ]
    fs.frame()
    capture = fs.snapshot()
    fs.frame()
    assert isinstance(capture, fs.Capture) and (len(capture), len(fs.snapshot())) == (2, 3)
    capture.save(path="out.json", sources=True)
"""


@pytest.mark.parametrize("recorder", ["", "python"])
def test_recording(tmp_path, recorder):
    game = write(tmp_path / "game.py", RECORDING)
    log = python(game, cwd=tmp_path, FRAMESCOPE_RECORDER=recorder).stdout
    assert "framescope> " in log and "unheard of" in log and "Enemy.think" in log
    trace = read_json(tmp_path / "out.json")
    scopes = names(trace, "scope")
    assert scopes >= {"Enemy.think", "by position", "outer", "inner", "misspelt"}
    assert not scopes & {"unrecorded", "discarded"}
    assert len(events(trace, "scope", "by keyword")) == 2
    update = events(trace, "scope", "update")[0]["args"]
    assert (update["level"], update["boss"], update["at"]) == (3, True, "(1, 2)")
    lines = trace["framescope"]["sources"][update["file"]].splitlines()
    assert lines[update["line"] - 1] == 'with fs.scope(name="update"):'
    assert events(trace, "counter", "enemies")[0]["args"]["value"] == 7
    assert "spawn" in names(trace, "mark")
    tracks = {e["tid"]: e["args"] for e in trace["traceEvents"] if e["name"] == "thread_name"}
    assert tracks[events(trace, "scope", "load")[0]["tid"]]["name"] == "loader"


SAVING = """
    import os
    import framescope as fs

    def play(frames):
        for _ in range(frames):
            with fs.scope("update"):
                pass
            fs.frame()

    assert fs.stop_capture() is None
    handle = fs.start_capture(path="part.json", frames=3, sources=True, after=2)
    try:
        fs.start_capture("second.json")
    except RuntimeError:
        pass
    else:
        raise AssertionError("two captures ran at once")
    play(8)
    assert os.path.samefile(handle.wait(), "part.json")
    assert os.path.samefile(handle.path, "part.json")
    fs.start_capture()
    play(2)
    assert len(fs.load(fs.stop_capture().wait())) == 2
    fs.save(path="history.json", sources=False).wait()
    assert len(fs.load(fs.save().wait())) == 10
"""


def test_saving(tmp_path):
    folder = tmp_path / "unnamed"
    python(write(tmp_path / "game.py", SAVING), cwd=tmp_path, FRAMESCOPE_CAPTURES=str(folder))
    part, history = (read_json(tmp_path / name) for name in ("part.json", "history.json"))
    assert frame_numbers(part) == [2, 3, 4] and part["framescope"]["sources"]
    assert len(frame_numbers(history)) == 10 and not history["framescope"].get("sources")
    assert len(list(folder.glob("game-*.fscope"))) == 2


ATTACHING = """
    import colorsys, time
    import framescope as fs

    def wanted():
        colorsys.hls_to_rgb(0.5, 0.5, 0.5)

    def unwanted():
        pass

    def after_detach():
        pass

    def play():
        for number in range(20):
            wanted()
            unwanted()
            if number == 18:
                until = time.perf_counter() + 0.5
                while time.perf_counter() < until:
                    pass
            fs.frame()

    fs.attach(
        overlay="off", history=5, budget_ms=40, gpu_latency=2, mode_key="F1", pause_key="p",
        log_key="grave", save_key="9", trace=True, include="colorsys", exclude=["unwanted"],
        pause_on=("hitch", "30", "wanted:5"), auto_gpu=False, gpu_timer="elapsed",
        gpu_counters="samples", save_hitches="hitches",
    )
    fs.attach(history=100)
    play()
    fs.detach()
    after_detach()
    with fs.scope("still recorded"):
        pass
    fs.frame()
    fs.snapshot().save("out.json")
"""


def test_attaching(tmp_path):
    (tmp_path / "hitches").mkdir()
    python(write(tmp_path / "game.py", ATTACHING), cwd=tmp_path)
    trace = read_json(tmp_path / "out.json")
    assert frame_numbers(trace) == [16, 17, 18, 19, 20]
    assert trace["otherData"]["budget_ns"] == 40_000_000
    assert names(trace, "call") >= {"wanted", "_v"}
    assert not names(trace, "call") & {"unwanted", "after_detach"}
    assert "still recorded" in names(trace, "scope")
    assert len(fs.load(next((tmp_path / "hitches").glob("*.fscope"))))


@pytest.mark.parametrize(
    "bad",
    [
        {"overlay": "big"},
        {"history": 10_000_001},
        {"budget_ms": -1},
        {"gpu_latency": 65},
        {"mode_key": "F99"},
        {"pause_key": "F99"},
        {"log_key": "F99"},
        {"save_key": "F99"},
        {"pause_on": "whenever"},
        {"gpu_timer": "sundial"},
        {"gpu_counters": "sheep"},
    ],
    ids=lambda bad: next(iter(bad)),
)
def test_attach_refuses_a_bad_value(bad):
    with pytest.raises(ValueError):
        fs.attach(**bad)
