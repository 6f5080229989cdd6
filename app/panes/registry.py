"""The table of panes, for the overlay and the viewer alike."""

from framescope.panes.appearance import AppearancePane
from framescope.panes.comparison import ComparisonPane
from framescope.panes.flame import FlamePane
from framescope.panes.gpu import GpuPane
from framescope.panes.hitches import HitchesPane
from framescope.panes.inspector import InspectorPane
from framescope.panes.memory import MemoryPane
from framescope.panes.muted import MutedPane
from framescope.panes.pane import Pane
from framescope.panes.save import SavePane
from framescope.panes.statistics import StatisticsPane
from framescope.panes.summary import SummaryPane
from framescope.view.state import ViewState
from framescope.widgets.canvas import Pointer

FIRST_PANE = "summary"
# In the order of their tabs.
PANES: dict[str, type[Pane]] = {
    "summary": SummaryPane,
    "hitches": HitchesPane,
    "flame": FlamePane,
    "statistics": StatisticsPane,
    "gpu": GpuPane,
    "memory": MemoryPane,
    "compare": ComparisonPane,
    "inspector": InspectorPane,  # its tab comes later than the others, and must not move them
    "appearance": AppearancePane,
    "save": SavePane,
    "muted": MutedPane,
}


class PaneSet:
    """One view's panes, by name."""

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        self._panes = {name: make(view, buttons) for name, make in PANES.items()}

    def __getitem__(self, name: str) -> Pane:
        return self._panes[name]

    def with_tabs(self) -> dict[str, Pane]:
        """Return the panes that have something to show."""
        return {name: pane for name, pane in self._panes.items() if pane.has_tab}

    def absences(self) -> list[str]:
        """Return why the panes that a user might look for are absent."""
        return [p.why_absent for p in self._panes.values() if not p.has_tab and p.why_absent]

    def remark(self) -> tuple[str, int] | None:
        """Return the first remark that a pane has for the status line, with its colour."""
        return next(filter(None, (pane.remark() for pane in self._panes.values())), None)
