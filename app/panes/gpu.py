"""The GPU pane. It has three pages: the passes, the draws of one frame, and the resources."""

from framescope.core.model.frames import GpuStatus
from framescope.core.model.gpu_resources import ATTACHMENT
from framescope.core.stepwise import Steps
from framescope.layout.area import Area
from framescope.layout.tooltips import Details
from framescope.panes.gpu_draws import DrawsPage
from framescope.panes.gpu_passes import PassesPage, why_no_gpu
from framescope.panes.gpu_resources import ResourcesPage
from framescope.panes.pane import Pane
from framescope.view.state import ViewState
from framescope.widgets.canvas import Canvas, Pointer


class GpuPane(Pane):
    title, hint = "GPU", "What the GPU spends its time on, and what it holds"

    def __init__(self, view: ViewState, buttons: dict[str, Pointer]) -> None:
        super().__init__(view, buttons)
        self.passes, self.draws = PassesPage(view), DrawsPage(view)
        self.resources = ResourcesPage(view)
        self.page: PassesPage | DrawsPage | ResourcesPage = self.passes

    @property
    def has_tab(self) -> bool:
        capture, status = self.view.whole, self.view.table.gpu_status
        is_timed = ((status != GpuStatus.NONE) & (status != GpuStatus.UNSUPPORTED)).any()
        is_counted = any(frame.counts for frame in capture.frames[-1:])
        return bool(is_timed or is_counted or capture.attachments.get(ATTACHMENT))

    @property
    def why_absent(self) -> str:
        return why_no_gpu(self.view)

    def prepare(self) -> Steps[None]:
        yield from self.page.prepare()

    def draw(self, canvas: Canvas, area: Area) -> Details | None:
        row, body = self.split(canvas, area)
        shown = self.page  # one that is chosen now has yet to be prepared
        for page in (self.passes, self.draws, self.resources):
            if row.add(f"gpu {page.title.lower()}", page.title, page.hint, page is shown):
                self.page = page
        row.heading("", 0.4)
        return shown.draw(canvas, row, body) or row.tooltip
