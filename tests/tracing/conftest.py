import pytest

from framescope.core.live.profiler import Profiler
from framescope.core.tracing.tracer import Tracer


@pytest.fixture
def profiler():
    return Profiler()


@pytest.fixture
def trace(profiler):
    """Runs source text as a game's module, under the tracer. Returns its names."""

    def run(source, **patterns):
        names = {"__name__": "game", "profiler": profiler, "scope": profiler.recorder.scope}
        code = compile(source, "/games/game.py", "exec")
        profiler.restart_frame()
        # The test's own frames are no part of the game.
        exclude = [*patterns.get("exclude", ()), "tests/*"]
        profiler.tracer = Tracer(profiler.state, patterns.get("include", ()), exclude)
        try:
            exec(code, names)
            profiler.end_frame()
            names["capture"] = profiler.finished_frames()
            names["states"] = profiler.tracer and {
                profiler.sites[site].name: state.name
                for site, state in profiler.tracer.states().items()
            }
        finally:
            if profiler.tracer:
                profiler.tracer.stop()
        return names

    return run
