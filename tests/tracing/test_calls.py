import sys

import pytest

from framescope.core.model.records import MAX_DEPTH
from framescope.core.model.sites import Kind
from harness.driver import framescope, run
from harness.spans import assert_no_bar_hides_another, load_events, recorded, slices


def calls(profiler):
    return [(span.site.name, span.depth) for span in recorded(profiler)][1:]


def test_the_games_functions_and_its_library_calls_one_level_deep(trace, profiler):
    trace("""import json, zlib
class Level:
    def load(self):
        return [json.loads(text) for text in ("1",)], zlib.crc32(b""), len("")
Level().load()
""")
    assert calls(profiler) == [("Level.load", 1), ("loads", 2), ("crc32", 2)]
    places = {span.site.name: span.site[1:] for span in recorded(profiler)}
    assert places["Level.load"] == (Kind.CALL, "/games/game.py", 3)
    assert places["crc32"] == (Kind.LIBRARY, "/games/game.py", 4)


def test_every_thread(trace, profiler):
    trace("""import threading
def work(): pass
thread = threading.Thread(target=work, name="worker"); thread.start(); thread.join()
""")
    assert [span.track.name for span in recorded(profiler, "work")] == ["worker"]


def test_generators_coroutines_and_exceptions(trace, profiler):
    names = trace("""import asyncio
def numbers():
    try:
        yield 1
        yield 2
    except KeyError:
        yield 3
def fail(): int("x")
async def task():
    await asyncio.sleep(0)
    return 7
made = numbers()
got = [next(made), made.throw(KeyError()), asyncio.run(task())]
try:
    fail()
except ValueError:
    got.append("caught")
made.close()
""")
    assert names["got"] == [1, 3, 7, "caught"]
    assert [len(recorded(profiler, name)) for name in ("task", "fail")] == [2, 1]
    assert len(recorded(profiler, "numbers")) in (2, 3)  # from 3.13, close() need not run it
    assert all(s.frame == 0 and s.depth < MAX_DEPTH for s in recorded(profiler))
    assert_no_bar_hides_another(names["capture"])


DEEP = """
import sys, threading
sys.setrecursionlimit(400_000)
def down(n): return n and down(n - 1) + 1
def after(): pass
threading.stack_size(512 * 1024)
thread = threading.Thread(target=lambda: print(down(300_000))); thread.start(); thread.join()
sys.setrecursionlimit(900)
def endless(n):
    try: return endless(n + 1)
    except RecursionError: return n
print(endless(0) > 850)
after()
"""


def test_deep_recursion(tmp_path):
    (tmp_path / "game.py").write_text(DEEP)
    done = framescope("run", "--overlay=off", "--save", "run.json", "game.py", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "300000\nTrue\n"), done.stderr
    assert len(slices(load_events(tmp_path / "run.json"), "call", "after")) == 1


BUSY = """import time, zlib
def tiny(): pass
def rare(): pass
def long():
    until = time.perf_counter() + 0.00003
    while time.perf_counter() < until: pass
def frame():
    for _ in range(300):
        tiny(); long()
    rare()
    profiler.end_frame()
for _ in range(4): frame()
"""


def test_tiny_frequent_functions_mute_themselves(trace, profiler):
    names = trace(BUSY)
    assert names["states"] == {"tiny": "TINY"}
    counts = [len(recorded(profiler, name)) for name in ("long", "rare")]
    assert counts == [1200, 4] and 200 <= len(recorded(profiler, "tiny")) < 1200
    assert [profiler.sites[site].name for site in names["capture"].muted] == ["tiny"]


def test_a_tiny_function_that_runs_once_a_frame_stays(trace, profiler):
    source = "def tiny(): pass\nfor _ in range(500): tiny(); profiler.end_frame()"
    assert trace(source)["states"] == {}
    assert len(recorded(profiler, "tiny")) == 500


def test_pinning_and_muting_while_the_game_runs(trace, profiler):
    trace(
        BUSY
        + """from framescope.core.model.conditions import TraceState
number = {site.name: number for number, site in profiler.sites.items()}
profiler.tracer.set_state(number["tiny"], TraceState.PINNED)
profiler.tracer.set_state(number["long"], TraceState.MUTED_BY_USER)
frame(); frame()
"""
    )
    late = [span.site.name for span in recorded(profiler) if span.frame in (4, 5)]
    assert (late.count("tiny"), late.count("long")) == (600, 0)


def test_include_and_exclude(trace, profiler):
    source = "import json\ndef quiet(): pass\nquiet(); json.loads('1')"
    trace(source, include=["json"], exclude=["game.qui*", "*.raw_decode"])
    names = [name for name, _ in calls(profiler)]
    assert "JSONDecoder.decode" in names and not {"quiet", "JSONDecoder.raw_decode"} & {*names}


def test_scopes_keep_their_place_and_their_tags(trace, profiler):
    names = trace("""import contextlib
from framescope.core.live.decorator import decorate
@contextlib.contextmanager
def timed():
    with scope("block"):
        yield
def note(): profiler.tag(level=3)
def own(): pass
own = decorate(own, None, profiler)
for _ in range(6):
    with timed():
        note()
own()
""")
    blocks = recorded(profiler, "block")
    assert [(span.depth < MAX_DEPTH, span.tags) for span in blocks] == [(True, {"level": 3})] * 6
    assert names["states"] == {"timed": "TANGLED"}
    assert [span.site.kind for span in recorded(profiler, "own")] == [Kind.SCOPE]
    assert_no_bar_hides_another(names["capture"])


def test_disabling_and_enabling(trace, profiler):
    trace("""def step(): pass
def frame(enabled):
    profiler.set_enabled(enabled); step()
for enabled in (True, False, False, True): frame(enabled)
""")
    assert len(recorded(profiler, "step")) == 2
    assert all(span.frame == 0 for span in recorded(profiler))


def test_beside_cprofile_and_a_debuggers_trace_function(trace, profiler):
    names = trace("""import cProfile, pstats, sys, zlib
def step(): return zlib.crc32(b"")
other = cProfile.Profile()
other.enable(); step(); step(); other.disable()
counted = [calls[0] for where, calls in pstats.Stats(other).stats.items() if where[2] == "step"]
lines = []
def debugger(frame, event, _):
    if frame.f_code.co_name == "step":
        lines.append(event)
        return debugger
sys.settrace(debugger); step(); sys.settrace(None)
step()
unseen = sys.gettrace(), sys.getprofile()
""")
    assert (names["counted"], names["lines"]) == ([2], ["call", "line", "return"])
    assert names["unseen"] == (None, None)
    assert len(recorded(profiler, "step")) == 4
    assert all(span.frame == 0 for span in recorded(profiler))


def test_beside_coverage(tmp_path):
    (tmp_path / "game.py").write_text("def step():\n    return 1\nfor _ in range(3):\n    step()\n")
    command = ["-m", "framescope", "run", "--overlay=off", "--save", "run.json", "game.py"]
    run([sys.executable, "-m", "coverage", "run", "--include=game.py", *command], tmp_path)
    assert "100%" in run([sys.executable, "-m", "coverage", "report"], tmp_path).stdout
    assert len(slices(load_events(tmp_path / "run.json"), "call", "step")) == 3


TAKEN = """
import ctypes, sys, framescope as fs
if sys.version_info >= (3, 12):
    for tool in (3, 4): sys.monitoring.use_tool_id(tool, "other")
else:
    from framescope.core.live.profiler import Profiler
    from framescope.core.tracing.tracer import Tracer
    Tracer(Profiler().state)
fs.attach(overlay="off", trace=True)
print("goes on")
"""


@pytest.mark.parametrize("recorder", ["C", "python"])
def test_it_steps_aside_and_says_so(recorder):
    source = (
        TAKEN if recorder == "C" else "import framescope as fs\n" + TAKEN[TAKEN.index("fs.a") :]
    )
    done = run([sys.executable, "-c", source], FRAMESCOPE_RECORDER=recorder)
    assert done.stdout == "goes on\n" and done.stderr.count("\n") == 1
    assert "automatic tracing is off" in done.stderr


LATE = """
import gc, sys, zlib, framescope as fs
def step(): pass
def state():
    return gc.callbacks[:], sys.modules["_frozen_importlib"]._find_and_load, sys.meta_path[:]
def main():
    before = state()
    for frame in range(9):
        if frame == 3: fs.attach(overlay="off", trace=True)
        if frame == 6: fs.detach()
        step(); zlib.crc32(b""); fs.frame()
    assert state() == before
    fs.snapshot().save("run.json")
main()
"""


def test_attaching_late_and_detaching(tmp_path):
    (tmp_path / "game.py").write_text(LATE)
    assert run([sys.executable, "game.py"], tmp_path).stderr == ""
    events = load_events(tmp_path / "run.json")
    for name in ("step", "crc32"):
        assert [event["args"]["frame"] for event in slices(events, "call", name)] == [3, 4, 5]


def test_a_breakpoint_in_a_traced_function(trace, capsys):
    names = trace("""import io, pdb, zlib
said = io.StringIO()
def step():
    zlib.crc32(b"")
    pdb.Pdb(stdin=io.StringIO("next\\ncontinue\\n"), stdout=said, nosigint=True).set_trace()
    first = 1
    return first
result = step()
""")
    assert names["result"] == 1 and "step()" in names["said"].getvalue()
    assert capsys.readouterr().out == ""
