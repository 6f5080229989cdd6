"""How the cost of building the overlay's picture grows with the number of spans."""

import random
from collections.abc import Callable

import numpy as np
from timing import elapsed_ns, interleave, show, show_ratio
from workloads import Simulation

from framescope.core.live.saves import Saves
from framescope.core.model.capture import Capture
from framescope.core.model.frames import Frame
from framescope.dear_imgui.library import imgui
from framescope.layout.surface import Surface
from framescope.live_source import LiveSource
from framescope.options import Options
from framescope.renderers.renderer import Renderer
from framescope.ui.overlay_dashboard import OverlayDashboard
from framescope.ui.refresher import Refresher
from framescope.view.state import ViewState

SURFACE = Surface((1920, 1080), (1920, 1080))


class NoRenderer(Renderer):
    """A GPU's share does not depend on the spans, and a software driver's would drown ours."""

    def __init__(self) -> None:
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def is_usable(self) -> bool:
        return True

    def render(self, data: object, is_new: bool, /) -> None:
        pass

    def close(self) -> None:
        pass


def source_of(simulation: Simulation) -> LiveSource:
    return LiveSource(simulation.profiler, Saves(simulation.profiler))


def refresher_of(source: LiveSource) -> Refresher:
    return Refresher(OverlayDashboard(ViewState(source, Options())))


def live(spans: int) -> Callable[[], float]:
    simulation = Simulation()
    simulation.play(20, spans)
    refresher = refresher_of(source_of(simulation))

    def measure() -> float:
        simulation.play(1, spans)
        refresher.refresh()
        return elapsed_ns(lambda: refresher.draw(SURFACE, NoRenderer))

    return measure


def repeated(capture: Capture, times: int) -> Capture:
    """Quicker than recording as many."""
    period_ns = capture.frames[-1].end_ns - capture.frames[0].start_ns

    def moved(frame: Frame, turn: int) -> Frame:
        by_ns, blocks = turn * period_ns, []
        for block in frame.blocks:
            records = np.frombuffer(block.records, np.int64).reshape(-1, 3) + np.array(
                [by_ns, by_ns, 0]
            )
            times_ns = {
                "earliest_ns": block.earliest_ns + by_ns,
                "latest_ns": block.latest_ns + by_ns,
            }
            blocks.append(block._replace(records=records.tobytes(), **times_ns))
        number, start_ns, end_ns = (
            frame.number + turn * len(capture),
            frame.start_ns + by_ns,
            frame.end_ns + by_ns,
        )
        return frame._replace(number=number, start_ns=start_ns, end_ns=end_ns, blocks=tuple(blocks))

    return capture.of_frames(
        [moved(frame, turn) for turn in range(times) for frame in capture.frames]
    )


def paused(times: int) -> Callable[[], float]:
    """One step of a tour from the whole history down to microseconds, panning on the way."""
    simulation = Simulation()
    source = source_of(simulation)
    source.hold(repeated(simulation.play(50, 2000), times))
    refresher, pick = refresher_of(source), random.Random(1)
    view = refresher.view

    def tour() -> None:
        view.fit_all()
        anchor_ns = view.viewport.start_ns + int(view.viewport.width_ns * pick.uniform(0.2, 0.8))
        factor = (10_000 / view.viewport.width_ns) ** (1 / 20)
        for step in range(40):
            if step % 2:
                view.viewport.zoom(factor, anchor_ns)
            else:
                view.viewport.pan(int(view.viewport.width_ns * pick.uniform(-0.1, 0.1)))
            refresher.input.changed = True
            refresher.draw(SURFACE, NoRenderer)

    return lambda: elapsed_ns(tour) / 40


def main() -> None:
    few, many = "live, 2,000 spans a frame", "live, 20,000 spans a frame"
    rounds = interleave({few: live(2000), many: live(20_000)}, 60)
    show_ratio(rounds, few, few)
    show_ratio(rounds, many, few, 1.3)
    few, many = "paused, 100,000 spans", "paused, 10 million spans"
    rounds = interleave({few: paused(1), many: paused(100)}, 9)
    for name in (few, many):
        show_ratio(rounds, name, few, 2 if name == many else None)
    show("sorting 10 million spans, once a pause", rounds[0][many] * 40 / 1e9, "s")


main()
