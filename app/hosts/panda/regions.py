"""Times Panda3D's cull and draw phases, and each display region in them.

Our callbacks are on the game's regions only during render_frame(), so the game never finds them.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from framescope.core import real_threads
from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.recorder.call_rules import Rule
from framescope.core.recorder.protocols import Scope
from framescope.stage.draw_calls import ALL
from framescope.stage.stage import Stage

MAX_REGIONS = 32  # a frame; the rest count only in their phases
CULL, DRAW = "cull", "draw"


class RegionTimer:
    def __init__(self, stage: Stage, core: Any, interrupt: Callable[[BaseException], None]) -> None:
        """`interrupt` gets Ctrl+C and the like, which Panda3D would print and then ignore."""
        self._recorder, self._core, self._interrupt = stage.profiler.recorder, core, interrupt
        self._sites = stage.profiler.sites
        self._hide_counts = stage.draw_calls.reporter(Rule(hides=ALL))
        self._is_wanted = stage.draw_calls.is_on
        self._boundary = Boundary("timing Panda3D's display regions")
        self._removals: list[Callable[[], None]] = []
        self._is_timing = False
        self._phase_name = ""
        self._phase: Scope | None = None

    def begin(self, engine: Any, window: Any) -> bool:
        """Put callbacks on the regions that share `window`'s context. Return whether any draws."""
        # Panda3D lets go of the GIL while it renders, but not inside a callback. With another
        # thread of the game's, each callback would hold that up, and wait for it in turn.
        is_alone = len(real_threads.games) <= 1
        has_phases = engine.get_threading_model().get_cull_sorting()  # or it draws as it culls
        is_wanted = self._is_wanted and self._recorder.enabled and not self._boundary.failed
        if is_wanted and is_alone and has_phases:
            with self._boundary:
                regions = _named_regions(engine, window)
                for name, region in list(regions.items())[:MAX_REGIONS]:
                    self._add_callbacks(name, region)
        return self._is_timing

    def _add_callbacks(self, name: str, region: Any) -> None:
        callback = self._core.PythonCallbackObject
        if not region.get_cull_callback():
            region.set_cull_callback(callback(partial(self._run, CULL, name)))
            self._removals.append(partial(_remove, region, CULL, region.get_cull_callback()))
        if not region.get_draw_callback():
            region.set_draw_callback(callback(partial(self._run, DRAW, name)))
            self._removals.append(partial(_remove, region, DRAW, region.get_draw_callback()))
            self._is_timing = True

    def end_phase(self) -> None:
        """Call after the last region that is to be timed."""
        self._is_timing = False
        self._switch_to("")

    def end(self) -> None:
        self.end_phase()
        while self._removals:
            self._removals.pop()()

    def _scope(self, phase: str, name: str) -> Scope:
        recorder = self._recorder
        site = recorder.caller_site(name, Kind.LIBRARY)
        if phase == CULL:
            return recorder.scope_at(site)
        _, _, file, line = self._sites[site]
        return recorder.gpu_scope_at(site, self._sites.intern(name, Kind.GPU, file, line))

    def _switch_to(self, phase: str) -> None:
        if phase != self._phase_name:
            ended, self._phase, self._phase_name = self._phase, None, phase
            if ended:
                ended.__exit__()
            if phase:
                self._phase = self._scope(phase, phase)
                self._phase.__enter__()

    def _run(self, phase: str, name: str, data: Any) -> None:
        """Have Panda3D do what it would have done with no callback."""
        scope = None
        try:
            try:
                if self._is_timing and not self._boundary.failed:
                    with self._boundary:
                        self._switch_to(phase)
                        scope = self._scope(phase, f"{phase} {name}")
                        scope.__enter__()
                        self._hide_counts()
            finally:
                data.upcall()
                if scope:
                    scope.__exit__()
        except BaseException as interruption:
            self._interrupt(interruption)


def _named_regions(engine: Any, window: Any) -> dict[str, Any]:
    """Return the regions that have a camera, by the names of that and of their window or buffer."""
    found, seen, context = {}, Counter[str](), window.get_gsg().this
    for output in engine.get_windows():
        if output.is_active() and output.get_gsg() and output.get_gsg().this == context:
            for region in output.get_active_display_regions():
                if not (camera := region.get_camera()).is_empty():
                    name = f"{camera.get_name()} in {output.get_name()}"
                    seen[name] += 1
                    found[name if seen[name] == 1 else f"{name} #{seen[name]}"] = region
    return found


def _remove(region: Any, phase: str, ours: Any) -> None:
    """Take our callback off, unless one of the game's nodes has put another in its place."""
    present = getattr(region, f"get_{phase}_callback")()
    if present and present.this == ours.this:
        getattr(region, f"clear_{phase}_callback")()
