import inspect
import logging
import os
import signal
import subprocess
import sys
import time

import hypothesis
import pytest

from framescope.core import notices
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.recorder import backend
from framescope.live_source import LiveSource
from harness.clock import Clock
from harness.desktops import desktop
from harness.driver import RunningGame, run
from harness.systems import why_skipped

pytest.register_assert_rewrite("harness.contract")
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")
os.environ.update(LP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # tests already run side by side
# A shell starts background jobs with Ctrl+C ignored, which our games would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

PROCESS_STARTERS = (subprocess, run)


def _starts_processes(function, seen):
    """Whether it names a starter of processes, itself or through the tests' own functions."""
    function = inspect.unwrap(function)
    code = getattr(function, "__code__", None)
    if function in seen or not code or not code.co_filename.startswith(os.path.dirname(__file__)):
        return False
    seen.add(function)
    used = [function.__globals__.get(name) for name in _names_in(code)]
    if any(each is starter for each in used for starter in PROCESS_STARTERS):
        return True
    return any(_starts_processes(each, seen) for each in used if inspect.isfunction(each))


def _names_in(code):
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names_in(inner)


def _lot_of(item):
    """What is dealt to one share: a test, or all in a file that use a module's fixture."""
    fixtures = item._fixtureinfo.name2fixturedefs.values()
    return item.path if any(each[-1].scope == "module" for each in fixtures) else item.nodeid


def pytest_addoption(parser):
    parser.addoption("--share", default="1/1", help="run only a share of the tests, such as 2/3")


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(config, items):
    number, shares = map(int, config.getoption("share").split("/"))
    lots = set(list(dict.fromkeys(map(_lot_of, items)))[number - 1 :: shares])
    items[:] = [item for item in items if _lot_of(item) in lots]
    for item in items:
        if reason := why_skipped(item):
            item.add_marker(pytest.mark.skip(reason))
        if "display" in item.fixturenames:
            item.add_marker("display")
            if sys.platform != "linux":  # where all workers share one pointer and one focus
                item.add_marker(pytest.mark.xdist_group("desktop"))
        if "start" in item.fixturenames or _starts_processes(item.function, set()):
            item.add_marker("process")
        if not any(item.get_closest_marker(name) for name in ("display", "process", "slow")):
            item.add_marker("quick")


@pytest.fixture(autouse=True)
def no_leaked_state():
    before = time.sleep, sys.meta_path[:]
    yield
    faults = [said for key, said in notices.said.items() if "failed" in key]
    notices.said.clear()
    assert (time.sleep, sys.meta_path) == before
    assert not faults, "an error boundary swallowed a fault"


@pytest.fixture(autouse=True)
def config_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("config")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder))
    return folder / "framescope"


@pytest.fixture
def warnings_said(caplog):
    caplog.set_level(logging.WARNING, "framescope")
    return lambda: [record.getMessage() for record in caplog.records]


@pytest.fixture(params=["C", "Python"])
def each_backend(request):
    return backend.load_c() if request.param == "C" else backend.PYTHON


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def profiler(each_backend, clock):
    return Profiler(each_backend, clock)


@pytest.fixture
def saves(profiler):
    return Saves(profiler)


@pytest.fixture
def source(profiler, saves):
    return LiveSource(profiler, saves)


@pytest.fixture(scope="session")
def display():
    """The desktop on which windows open: on Linux, a private X server."""
    with desktop.session() as variables:
        os.environ.update(variables, SDL_AUDIODRIVER="dummy", PYGAME_HIDE_SUPPORT_PROMPT="1")
        os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"  # as on Windows, and far quicker on Mesa
        os.environ.pop("WAYLAND_DISPLAY", None)
        yield variables.get("DISPLAY")
        if "glfw" in sys.modules:
            sys.modules["glfw"].terminate()  # Xlib ends the process if its server goes first


@pytest.fixture
def gl_window(display):
    """Opens real GL windows in this process."""
    from harness.windows import Windows

    windows = Windows()
    yield windows
    windows.close_all()


@pytest.fixture
def start(display, tmp_path):
    """Starts a game of tests/games in a process of its own."""
    games = []

    def start_game(*args, wait=True, **keywords):
        games.append(RunningGame(tmp_path, *args, **keywords))
        if wait:
            games[-1].wait_for_window()
        return games[-1]

    yield start_game
    for game in games:
        game.kill()
