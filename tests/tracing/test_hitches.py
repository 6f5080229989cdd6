import json
import sys

from harness.driver import GAMES, framescope
from harness.spans import load_events, slices
from harness.systems import IS_WINE
from harness.timing import measures_real_time

# In the game's order: the kind, the name, and the function that it happened in.
PLANTED = {
    "loop": ("call", "find_path", ""),
    "gc": ("gc", "garbage collection, generation 2", "spawn_wave"),
    "import": ("import", "import slow_module", "open_menu"),
    "sleep": ("wait", "time.sleep", "nap"),
    "library": ("call", "loads", "load_level"),
    "C call": ("call", "compress", "autosave"),
    "muted": ("call", "think", "plan"),
    "lock": ("call", "take_lock", ""),
    "I/O": ("call", "read", "read_pipe"),
    "GIL": ("call", "crunch", ""),
}
if sys.version_info >= (3, 14):  # it reports the calls that `with` makes
    PLANTED["lock"] = ("call", "lock.__enter__", "take_lock")


def play(folder, *arguments):
    command = ["run", "--overlay=off", "--save", "run.json", "--budget=40", *arguments]
    done = framescope(*command, cwd=folder, SDL_VIDEODRIVER="dummy")
    assert done.returncode == 0, done.stderr
    return done, json.loads(framescope("report", "--json", folder / "run.json").stdout)


def lines_of(kind):
    source = (GAMES / "hitchy.py").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if text.endswith(f"planted: {kind}"))
    # A sample may fall on a loop's other line.
    return {"loop": (line, line + 1), "muted": (line - 1, line)}.get(kind, (line,))


@measures_real_time
def test_the_first_cause_of_each_planted_hitch_is_the_planted_one(tmp_path):
    done, report = play(tmp_path, GAMES / "hitchy.py")
    firsts = {hitch["frame"]: hitch["causes"][0] for hitch in report["hitches"] if hitch["causes"]}
    for number, (kind, expected) in enumerate(PLANTED.items()):
        assert 30 + 15 * number in firsts, f"no cause for the planted {kind}"
        cause = firsts[30 + 15 * number]
        assert (cause["kind"], cause["name"], cause["function"]) == expected
        assert cause["file"] == str(GAMES / "hitchy.py") and cause["line"] in lines_of(kind), kind
    assert "thread cruncher" in firsts[165]["text"]
    assert "blocked" in firsts[135]["text"] or IS_WINE  # which knows no thread's CPU time
    assert " hitches\n" in done.stderr and done.stderr.count(":   frame ") == 3

    events = load_events(tmp_path / "run.json")
    collection = max(slices(events, "gc"), key=lambda e: (e["args"].get("frame") == 45, e["dur"]))
    assert collection["args"]["generation"] == 2 and collection["args"]["freed"] >= 0
    assert [e["args"]["frame"] for e in events if e["name"] == "WARNING: wave 3"] == [10]
    memory = [event["args"]["value"] for event in events if event["name"] == "memory (MB)"]
    assert 50 < min(memory) < max(memory) < 5000


STEADY = """
import time, framescope as fs
def work():
    until = time.perf_counter() + 0.1
    while time.perf_counter() < until: pass
work(); work()  # start-up
for frame in range(40):
    time.sleep(0.005)
    if frame == LATE: work(); work()
    fs.frame()
"""


@measures_real_time
def test_a_steady_game_reports_none(tmp_path):
    (tmp_path / "game.py").write_text(f"LATE = None{STEADY}")
    done, report = play(tmp_path, "--budget=100", "game.py")
    assert report["hitches"] == [] and done.stderr.endswith("100% waiting; 0 hitches\n")


@measures_real_time
def test_without_tracing_the_sampler_still_names_the_line(tmp_path):
    (tmp_path / "game.py").write_text(f"LATE = 20{STEADY}")
    _, report = play(tmp_path, "--no-trace", "--history=5", "game.py")
    kinds = {each["kind"] for each in report["scopes"]}
    assert report["frames"] == 5 and "wait" in kinds and "call" not in kinds
    causes = {hitch["frame"]: hitch["causes"] for hitch in report["hitches"]}
    assert causes.get(20), report["hitches"]
    cause = causes[20][0]
    assert (cause["name"], cause["line"]) == ("work", 5)
