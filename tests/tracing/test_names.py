"""A call into a library has the name that the game wrote, at the game's line."""

import sys
from types import ModuleType

import pytest

from framescope.core.analysis.report import report
from framescope.core.analysis.spans.call_counts import CallCounts
from framescope.core.analysis.thresholds import Limit, breaches
from framescope.core.model.records import MAX_DEPTH
from framescope.core.model.sites import FUNCTION_NAMES, Kind
from harness.spans import recorded

LIBRARY = """
import functools
def _wrap(native):
    def wrapped_func(*args, **keywords): return native(*args)
    return wrapped_func
draw_pixel, make_noise = _wrap(abs), _wrap(abs)
class LateBind:
    def __call__(self, *args): pass
glFlush = LateBind()
class Unloaded:
    def __call__(self, x): type(self).__call__ = staticmethod(abs)
glEnable = Unloaded()
class Group:
    def __init__(self): self.count = 0
    def draw(self): pass
    @property
    def size(self): return self.count
    def _get_x(self): return self.count
    def _set_x(self, x): self.count = x
    x = property(_get_x, _set_x)
    def tidy(self):
        for _ in range(300): self.draw()
def scale(factor, x): return factor * x
double = functools.partial(scale, 2)
def poll(): pass
def run(frames, end_frame):
    for _ in range(frames):
        poll(); end_frame()
"""


@pytest.fixture(autouse=True)
def engine(monkeypatch):
    module = ModuleType("engine")
    module.__file__ = "/site-packages/engine.py"
    exec(compile(LIBRARY, module.__file__, "exec"), vars(module))
    monkeypatch.setitem(sys.modules, "engine", module)


def library_calls(profiler):
    spans = [span for span in recorded(profiler) if span.site.kind == Kind.LIBRARY]
    assert all(span.depth < MAX_DEPTH for span in spans)
    return [(span.site.name, span.site.line) for span in spans]


def test_wrappers_classes_and_foreign_functions(trace, profiler):
    import ctypes

    import pygame

    version = ctypes.PYFUNCTYPE(ctypes.c_char_p)(("Py_GetVersion", ctypes.pythonapi))
    sys.modules["engine"].get_version, sys.modules["engine"].Surface = version, pygame.Surface
    trace("""import engine
from engine import *
draw_pixel(1); engine.make_noise(*[2])
glFlush()
group = Group()
group.draw()
(group
    .draw())
group.size
double(3)
get_version()
Surface((1, 1)).fill(0)
list(range(3)), ValueError()
""")
    assert library_calls(profiler) == [
        *(("draw_pixel", 3), ("make_noise", 3), ("glFlush", 4), ("Group", 5)),
        *(("Group.draw", 6), ("Group.draw", 8), ("Group.size", 9), ("double", 10)),
        *(("get_version", 11), ("Surface", 12), ("Surface.fill", 12)),
    ]
    assert {span.site.file for span in recorded(profiler)} == {"/games/game.py"}


def test_a_c_function_of_a_submodule_is_named_as_written_and_limited_by_either_name(
    trace, profiler
):
    capture = trace("""import pygame
from pygame.transform import flip
picture = pygame.Surface((2, 2))
def turn(): pygame.transform.rotate(picture, 9)
def mirror(): flip(picture, True, True)
turn(); mirror()
""")["capture"]
    assert library_calls(profiler)[-2:] == [("transform.rotate", 4), ("flip", 5)]
    limits = [Limit.of_scope(f"{name}:0") for name in ("rotate", "transform.rotate")]
    assert len(list(breaches(report(capture), limits, capture.tables[FUNCTION_NAMES]))) == 2


@pytest.mark.parametrize(
    "call",
    [
        "holder.draw_pixel(1, colour=2)",
        "engine.draw_pixel(1, colour=2)",
        "holder.draw_pixel(*[1], **{'colour': 2})",
        "holder.draw_pixel(\n1 if holder else 2,\n)",
        "[draw_pixel(x) for x in [1]]",
        "(lambda draw_pixel: draw_pixel(1))(draw_pixel)",
    ],
)
def test_however_the_call_is_written(trace, profiler, call):
    trace(f"import engine\nfrom engine import *\nholder = engine\n{call}")
    assert library_calls(profiler) == [("draw_pixel", 4)]


def test_a_property_has_the_attributes_name_and_both_halves_are_counted(trace, profiler):
    capture = trace("""import engine
group = engine.Group()
for _ in range(12):
    for _ in range(300): group.x += 1
    profiler.closer.start_ns -= 250_000_000
    profiler.end_frame()
""")["capture"]
    assert set(library_calls(profiler)) == {("Group", 2), ("Group.x", 4)}
    counts = CallCounts(capture, capture.frames[4:12])
    assert [counts.without_spans(site, 0, False) for site in counts.muted] == [8 * 600]


def test_a_function_that_loads_its_native_code_at_the_first_call(trace, profiler):
    trace("from engine import *\nfor x in range(3): glEnable(x)")
    assert library_calls(profiler) == [("glEnable", 2)] * 3


def test_muting_one_wrapped_call_leaves_the_others(trace, profiler):
    names = trace("""from engine import *
for frame in range(4):
    for x in range(300): draw_pixel(x)
    if frame == 3: make_noise(1)
    profiler.end_frame()
""")
    assert names["states"] == {"draw_pixel": "TINY"}
    assert len(recorded(profiler, "make_noise")) == 1


def test_a_function_that_the_library_calls_much_has_a_span_where_the_game_does(trace, profiler):
    trace("import engine\ngroup = engine.Group()\nfor _ in range(3): group.tidy(); group.draw()")
    assert len(recorded(profiler, "Group.draw")) == 3


def test_a_call_with_wrong_arguments_leaves_no_span_open(trace, profiler):
    trace("""import engine
def step():
    try: engine.poll(1)
    except TypeError: pass
step(); step()
""")
    assert [span.depth for span in recorded(profiler, "step")] == [1, 1]
    assert library_calls(profiler) == []


@pytest.mark.parametrize("pattern", ["engine", "draw_pixel", "*.wrapped_func"])
def test_exclude_takes_either_name(trace, profiler, pattern):
    trace("from engine import *\ndraw_pixel(1)", exclude=[pattern])
    assert library_calls(profiler) == []


def test_a_limit_may_name_the_function_behind_a_call(trace):
    capture = trace("import engine\nengine.Group()")["capture"]
    limits = [Limit.of_scope(f"{name}:0") for name in ("Group", "Group.__init__")]
    assert len(list(breaches(report(capture), limits, capture.tables[FUNCTION_NAMES]))) == 2


def test_naming_runs_none_of_the_games_code(trace, profiler):
    names = trace("""asked = []
class Spy:
    def __getattr__(self, name): asked.append(name)
    def __call__(self): pass
Spy()()
""")
    assert names["asked"] == [] and library_calls(profiler) == []


def test_the_loop_of_an_unknown_engine_has_phases(trace, profiler):
    trace("import engine\nengine.run(8, profiler.end_frame)")
    assert [(span.frame, span.depth) for span in recorded(profiler, "poll")] == [
        (frame, 2) for frame in range(3, 8)
    ]
