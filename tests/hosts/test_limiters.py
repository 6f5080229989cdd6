"""The budget follows the game's own limiter, and a sleep is told from a present."""

import textwrap

import pytest

import framescope as fs
from framescope.core.analysis.hitches import detect
from harness.driver import complaints, framescope, other_version
from harness.spans import load_events, slices

MS = 1_000_000


def play(profiler, clock, frames, limit_ms, took_ms=None):
    for _ in range(frames):
        profiler.closer.budget.limit(limit_ms / 1000)
        clock.advance(took_ms or limit_ms)
        profiler.end_frame()


def test_each_frame_is_judged_by_its_own_limiter(profiler, clock):
    play(profiler, clock, 50, 20)
    play(profiler, clock, 10, 100)  # a menu
    play(profiler, clock, 40, 20)
    play(profiler, clock, 1, 20, took_ms=60)
    play(profiler, clock, 10, 100)
    capture = profiler.finished_frames()
    assert [frame.number for frame in capture.frames if frame.is_hitch] == [100]
    assert (capture.budget_ns, capture.frames[55].columns["budget_ns"]) == (20 * MS, 100 * MS)
    judged = detect.judged_again(capture, 30 * MS)
    assert {frame.columns["budget_ns"] for frame in judged.frames} == {30 * MS}


def test_a_limiter_is_forgotten_with_its_frames(profiler, clock):
    profiler.history.max_frames = 20
    play(profiler, clock, 100, 100)
    play(profiler, clock, 11, 0, took_ms=5)
    assert profiler.finished_frames().budget_ns == 16_666_667


@pytest.mark.parametrize(
    ("wanted_ms", "refresh_ms", "limit_ms", "budget_ms"),
    [(10, 0, 40, 10), (0, 20, 40, 40), (0, 20, 8, 20), (0, 0, 8, 8), (0, 5, 1, 5)],
)
def test_the_user_and_the_display_have_their_say(
    profiler, clock, wanted_ms, refresh_ms, limit_ms, budget_ms
):
    budget = profiler.closer.budget
    budget.wanted_ns, budget.refresh_ns = wanted_ms * MS, refresh_ms * MS
    play(profiler, clock, 3, limit_ms)
    assert profiler.finished_frames().budget_ns == budget_ms * MS


PYGLET = """
    import pyglet
    window = pyglet.window.Window(64, 64)
"""
# Each is held to 25 frames a second, and sleeps in a wait of this name.
GAMES = {
    "pygame": (
        "Clock.tick_busy_loop",
        """
        import threading, pygame
        pygame.display.set_mode((64, 64))
        clock = pygame.time.Clock()
        while True:
            worker = threading.Thread(target=pygame.time.Clock().tick, args=[20])
            worker.start()
            pygame.display.flip()
            clock.tick_busy_loop(25)
            clock.tick()
        """,
    ),
    "raylib": (
        "present and frame limiter",
        """
        import pyray
        pyray.init_window(64, 64, "")
        pyray.set_target_fps(25)
        while True:
            pyray.begin_drawing()
            pyray.end_drawing()
        """,
    ),
    "raylib, waiting": (
        "present and wait for events",
        """
        from raylib import rl
        rl.InitWindow(64, 64, b"")
        rl.SetTargetFPS(25)
        rl.EnableEventWaiting()
        while True:
            rl.glfwPostEmptyEvent()
            rl.BeginDrawing()
            rl.EndDrawing()
        """,
    ),
    "pyglet": ("idle", f"{PYGLET}    pyglet.app.run(1 / 25)"),
    "pyglet3": ("idle", f"{PYGLET}    pyglet.app.run(1 / 25)"),
    "pyglet1": (
        "idle",
        f"{PYGLET}    pyglet.clock.schedule_interval(id, 1 / 25); pyglet.app.run()",
    ),
    "arcade": (
        "idle",
        "import arcade; arcade.Window(64, 64, update_rate=1 / 50, draw_rate=1 / 25).run()",
    ),
    "panda3d": (
        "frame limiter",
        """
        from panda3d.core import ClockObject, loadPrcFileData
        loadPrcFileData("", "win-size 64 64\\naudio-library-name null")
        from direct.showbase.ShowBase import ShowBase
        base = ShowBase()
        base.clock.set_mode(ClockObject.M_limited)
        base.clock.set_frame_rate(25)
        base.run()
        """,
    ),
    # As pyglet's CocoaAlternateEventLoop runs: a timer calls nsapp_step() from inside NSApp.run().
    "pyglet on Cocoa": (
        "idle",
        """
        import threading, pyglet.app
        loop = pyglet.app.event_loop
        type(pyglet.app.platform_event_loop).nsapp_step = lambda _: loop.idle()
        window = pyglet.window.Window(64, 64)
        loop.clock.schedule_interval(loop._redraw_windows, 1 / 25)
        loop.is_running = True
        while True:
            pyglet.app.platform_event_loop.nsapp_step()
            window.dispatch_event("on_expose")
            threading.Event().wait(0.04)
        """,
    ),
}


@pytest.mark.usefixtures("display")
@pytest.mark.parametrize("library", GAMES)
def test_a_librarys_limiter_sets_the_budget_and_its_sleep_is_no_present(tmp_path, library):
    sleep, source = GAMES[library]
    (tmp_path / "game.py").write_text(textwrap.dedent(source))
    version = {"PYTHONPATH": other_version(library)} if library[-1] in "13" else {}
    options = ["--overlay=off", "--no-trace", "--frames", 10, "--capture", "run.json"]
    done = framescope("run", *options, "game.py", cwd=tmp_path, **version)
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr
    assert fs.load(tmp_path / "run.json").budget_ns == 40 * MS
    assert (
        sum(wait["dur"] for wait in slices(load_events(tmp_path / "run.json"), "wait", sleep))
        > 40_000
    )


ASYNCIO = """
    import asyncio, selectors, socket, framescope as fs
    async def main():
        for _ in range(5):
            await asyncio.sleep(0.03)
            await asyncio.sleep(0)
            fs.frame()
        with selectors.DefaultSelector() as own, socket.socket(type=socket.SOCK_DGRAM) as quiet:
            own.register(quiet, selectors.EVENT_READ)
            own.select(0.001)
        fs.frame()
    asyncio.run(main())
"""


def test_asyncios_sleep_is_idle_and_another_selectors_is_not(tmp_path):
    """On Windows, the loop is a proactor."""
    (tmp_path / "game.py").write_text(textwrap.dedent(ASYNCIO))
    framescope("run", "--overlay=off", "--save", "run.json", "game.py", cwd=tmp_path)
    waits = slices(load_events(tmp_path / "run.json"), "wait", "idle")
    assert {wait["args"].get("frame") for wait in waits} - {None, 6} == set(range(5))
    assert sum(wait["dur"] for wait in waits) > 50_000


GREEN = """
    import gevent, time, framescope as fs
    def work():
        while True:
            until_s = time.perf_counter() + 0.002
            while time.perf_counter() < until_s: pass
            gevent.sleep(0.01)
    gevent.spawn(work)
    for _ in range(5):
        gevent.sleep(0.05)
        fs.frame()
"""


def test_gevents_sleep_is_idle_and_its_greenlets_are_not(tmp_path):
    (tmp_path / "game.py").write_text(textwrap.dedent(GREEN))
    framescope("run", "--overlay=off", "--save", "run.json", "game.py", cwd=tmp_path)
    events = load_events(tmp_path / "run.json")
    waits, turns = slices(events, "wait", "idle"), slices(events, "call", "work")
    assert sum(wait["dur"] for wait in waits) > 50_000 and len(turns) > 3
    assert "stage.py" not in str(waits)
    for turn in turns:
        middle = turn["ts"] + turn["dur"] / 2
        assert not any(wait["ts"] < middle < wait["ts"] + wait["dur"] for wait in waits)
