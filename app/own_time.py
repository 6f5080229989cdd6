"""Shows what drawing the overlay costs, as `overlay` spans."""

from framescope.core.profiler import Profiler
from framescope.core.sites import Kind
from framescope.core.twin import Scope


class OwnTime:
    """On the GPU only beside the game's own GPU scopes: alone there, the bar would be noise."""

    def __init__(self, profiler: Profiler) -> None:
        site = profiler.sites.intern("overlay", Kind.OVERLAY)
        self._profiler = profiler
        self._on_cpu = profiler.recorder.scope_at(site)
        self._on_both = profiler.recorder.gpu_scope_at(site)
        self._scope: Scope = self._on_cpu

    def __enter__(self) -> None:
        is_timing = self._profiler.gpu.is_timing()
        self._scope = self._on_both if is_timing else self._on_cpu
        self._scope.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._scope.__exit__(None, None, None)
