"""GPU spans and render statistics of games that say nothing to us."""

import statistics
import sys

import pytest

from framescope.core.model.render_counts import NAMES
from harness.driver import GAMES, framescope, run
from harness.spans import assert_tids_nest, load_events, slices
from harness.systems import needs_wgpu, steers_mesa
from harness.timing import measures_real_time

pytestmark = pytest.mark.usefixtures("display")

FRAME = dict(zip(NAMES, (3, 58, 27, 0, 1, 1, 2, 2, 1, 1, 1, 1, 16, 1, 96, 1, 1), strict=True))
# moderngl binds buffers out of sight, and this scene keeps its one program there.
HIDDEN = {"vertex_buffer_binds": None, "index_buffer_binds": None, "pipeline_changes": 0}


def play(folder, *command, **environment):
    environment = {"GALLIUM_DRIVER": "softpipe", **environment}
    done = framescope("run", "--save", "run.json", *command, cwd=folder, **environment)
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    return load_events(folder / "run.json")


@pytest.mark.parametrize(
    ("library", "timer"),
    [("pyopengl", "auto"), ("pyglet", "auto"), ("moderngl", "auto"), ("pyopengl", "elapsed")],
)
@steers_mesa
@measures_real_time
def test_counts_are_exact_and_sleep_is_no_gpu_time(tmp_path, library, timer):
    events = play(tmp_path, "--gpu-timer", timer, GAMES / "known_scene.py", library)
    expected = FRAME | (HIDDEN if library == "moderngl" else {})
    frames = slices(events, "frame")[2:]
    for frame in frames:
        assert {name: frame["args"][name] for name in NAMES} == expected
    assert statistics.median(frame["args"]["gpu_ms"] for frame in frames) < 30

    for name, draws, vertices in (("shadows", 2, 52), ("scene", 1, 6)):
        spans = [span["args"] for span in slices(events, "gpu", name) if span["args"]["frame"] > 1]
        assert {span["file"] for span in spans} == {str(GAMES / "known_scene.py")}
        # A pause of the machine's splits a pass in two.
        totals = [sum(span[key] for span in spans) for key in ("draw_calls", "vertices")]
        assert totals == [10 * draws, 10 * vertices] and 10 <= len(spans) <= 20
    assert_tids_nest(events)


LEGACY = """
import threading, glfw, framescope as fs
from OpenGL.GL import *
glfw.init()
window = glfw.create_window(32, 32, "", None, None)
glfw.make_context_current(window)
assert glDrawArrays and glDrawArrays.__name__ == "glDrawArrays"
def triangle():
    glBegin(GL_TRIANGLES)
    for corner in range(3): glVertex2f(corner, corner % 2)
    fs.snapshot()  # no query may be read here
    glEnd()
shape, targets = glGenLists(1), glGenFramebuffers(2)
glNewList(shape, GL_COMPILE); triangle(); glEndList()
def immediate(): triangle(); threading.Event().wait(0.1); triangle()
def listed(): glCallList(shape)
def flood():
    for n in range(3000):
        glBindFramebuffer(GL_FRAMEBUFFER, targets[0]); glBindFramebuffer(GL_FRAMEBUFFER, 0)
        glClear(GL_COLOR_BUFFER_BIT)
glfw.swap_buffers(window)
for draw in (immediate, listed, flood, listed, triangle):
    draw()
    glfw.swap_buffers(window)
assert not glGetError()
"""


@steers_mesa
@measures_real_time
def test_old_opengl_unhooked_sleeps_and_a_flood_of_passes(tmp_path):
    (tmp_path / "game.py").write_text(LEGACY)
    events = play(tmp_path, "--overlay=off", "game.py")
    _, immediate, listed, flood, *_ = (frame["args"] for frame in slices(events, "frame"))
    assert (immediate["draw_calls"], immediate["vertices"]) == (2, None) and immediate[
        "gpu_ms"
    ] < 50
    assert (listed["draw_calls"], listed["gpu"]) == (None, "ready")
    spans = [span for span in slices(events, "gpu") if span["args"]["frame"] == 3]
    assert flood["clears"] == sum(span["args"]["clears"] for span in spans) == 3000
    assert len(spans) < 140 and {span["name"] for span in spans} == {"flood"}


@pytest.mark.parametrize("game", ["on_panda.py panda3d", "on_raylib.py pyray"])
def test_libraries_that_draw_from_c_get_a_time_and_unknown_counts(start, tmp_path, game):
    running = start(*game.split(), options=["--overlay=off", "--save", "run.json"])
    running.frames(20)
    running.quit()
    frames = slices(load_events(tmp_path / "run.json"), "frame")[3:-3]
    assert {(frame["args"]["gpu"], frame["args"]["draw_calls"]) for frame in frames} == {
        ("ready", None)
    }


def test_panda_s_regions_are_timed_and_the_game_sees_no_change(tmp_path):
    game = GAMES / "panda_regions.py"
    alone = run([sys.executable, game])
    timed = framescope("run", "--overlay=off", "--save", "run.json", game, cwd=tmp_path)
    assert timed.stdout == alone.stdout and alone.stdout.startswith("6 "), timed.stderr
    events = load_events(tmp_path / "run.json")
    on_gpu = {"draw", "draw eye in mirror", "draw cam in window1", "draw cam2dp in window1"}
    assert {span["name"] for span in slices(events, "gpu")} == on_gpu
    on_cpu = {span["name"] for span in slices(events, "call")}
    assert on_cpu >= {*on_gpu, "cull", "cull eye in mirror", "cull cam2d in window1"}


def test_a_game_without_opengl_has_no_counts(tmp_path):
    events = play(tmp_path, "--frames", 5, "-m", "pygame.examples.chimp", GALLIUM_DRIVER="llvmpipe")
    assert ["draw_calls" in frame["args"] for frame in slices(events, "frame")] == [False] * 5


OWN_QUERIES = """
import sys, glfw, framescope as fs
from OpenGL.GL import *
glfw.init()
window = glfw.create_window(32, 32, "", None, None)
glfw.make_context_current(window)
glViewport(0, 0, 32, 32)
target = {"time": GL_TIME_ELAPSED, "samples": GL_SAMPLES_PASSED}[sys.argv[1]]
(query,), results = glGenQueries(1), []
for _ in range(5):
    with fs.gpu_scope("around"):
        glRectf(-1, -1, 1, 1)
        glBeginQuery(target, query)
        with fs.gpu_scope("inside"):
            glRectf(-1, -1, 0, 0)
        glEndQuery(target)
    results.append(int(glGetQueryObjectuiv(query, GL_QUERY_RESULT)))
    glfw.swap_buffers(window)
print(glGetError(), *results)
"""


@pytest.mark.parametrize("timer", ["timestamp", "elapsed"])
@pytest.mark.parametrize("kind", ["time", "samples"])
def test_the_games_own_queries_are_undisturbed(tmp_path, timer, kind):
    (tmp_path / "game.py").write_text(OWN_QUERIES)
    options = ["--overlay=off", "--gpu-timer", timer, "--gpu-counters", "samples"]
    done = framescope("run", *options, "game.py", kind, cwd=tmp_path, GALLIUM_DRIVER="softpipe")
    assert done.returncode == 0, done.stderr
    error, *results = map(int, done.stdout.split())
    assert error == 0 and (results == [256] * 5 if kind == "samples" else min(results) > 0)


@needs_wgpu
@measures_real_time
def test_wgpu_work_of_1_2_4_and_its_scopes():
    done = run([sys.executable, GAMES / "wgpu_scopes.py"])
    assert (done.returncode, done.stdout) == (0, "checked\n"), done.stderr
