"""Finds out which timer and which counters the current GL context has."""

from collections.abc import Sequence

from framescope.core.gpu.gl import counters, entry_points
from framescope.core.gpu.gl.intel import IntelCounters
from framescope.core.gpu.gl.queries import GlQueryCalls
from framescope.core.gpu.gl.timers import GlElapsed, GlTimestamps
from framescope.core.gpu.source import Meter, NoTimerError, QueryOptions, TimestampSource
from framescope.core.notices import warn_once
from framescope.core.recorder.backend import Backend

_EXTENSIONS = ("GL_ARB_timer_query", "GL_EXT_timer_query", "GL_EXT_disjoint_timer_query")
_DESKTOP_NEED = "OpenGL 3.3, GL_ARB_timer_query or a like extension"
_ES_NEED = "GL_EXT_disjoint_timer_query, which the driver lacks"


class GlApi:
    """OpenGL as a GpuApi."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.current_context = entry_points.current_context

    def open_source(self, query_options: QueryOptions, /) -> TimestampSource:
        api = entry_points.Gl()
        if not api.has((3, 3), *_EXTENSIONS):
            need = _ES_NEED if api.is_es else _DESKTOP_NEED
            raise NoTimerError(f"timers need {need}, and this context is {api.version_text}")
        calls = GlQueryCalls(api, self._backend)
        if query_options.timer != "elapsed":
            try:
                return GlTimestamps(calls)
            except NoTimerError:
                if query_options.timer == "timestamp":
                    raise
        return GlElapsed(calls)

    def open_meters(self, query_options: QueryOptions, /) -> list[Meter]:
        meters: list[Meter] = []
        for name in dict.fromkeys(query_options.counters):
            api = entry_points.Gl()
            found = self._meters(name, api)
            meters += found
            if not found:
                warn_once(("counters", name), f"{api.renderer} has no {name} counters")
        return meters

    def _meters(self, name: str, api: entry_points.Gl) -> Sequence[Meter]:
        if name == "intel":
            if "GL_INTEL_performance_query" not in api.extensions:
                return []
            intel = IntelCounters(api)
            return [intel] if intel.counters else []
        make = counters.samples_passed if name == "samples" else counters.pipeline_statistics
        return make(GlQueryCalls(api, self._backend))
