"""The view over its two sources, without a window."""

import subprocess
import sys

import pytest

from framescope.core.model.conditions import Trigger
from framescope.options import Options
from framescope.panes.registry import PaneSet
from framescope.view.state import ViewState
from framescope.viewer.file_source import FileSource


def test_a_pause_holds_for_views_that_come_later_and_any_of_them_ends_it(source, play):
    play(5)
    source.pause()
    play(3)
    source.pause()
    views = [ViewState(source, Options()) for _ in range(2)]
    for view in views:
        view.sync(refresh=True)
    assert [len(view.capture) for view in views] == [5, 5]
    views[0].toggle_pause()
    for view in views:
        view.sync(refresh=False)
    assert [(view.paused, len(view.capture)) for view in views] == [(False, 8), (False, 8)]


def test_a_trigger_fires_before_any_view_exists_and_rests_during_a_pause(source, play):
    source.controls.toggle_trigger(Trigger("physics", 1_000_000))
    play(30)
    view = ViewState(source, Options(overlay="hud"))
    view.sync(refresh=True)
    fired = view.capture.frames[-1].number
    assert fired < 10 and (view.mode, view.selection) == ("full", (fired, fired))
    source.resume()
    play(2)
    assert source.held.frames[-1].number == 30


def test_a_pane_with_nothing_to_show_has_no_tab(source):
    live, file = (
        PaneSet(ViewState(each, Options()), {}).with_tabs().keys()
        for each in (source, FileSource())
    )
    assert (live - file, file - live) == ({"muted", "save"}, {"compare", "inspector"})


@pytest.mark.process
def test_pausing_loads_no_numpy():
    code = "import sys, framescope as fs; fs.frame(); fs.pause(); sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)


def test_fitting_all_shows_gpu_work_that_outlasts_the_last_frame(profiler, source, clock, gpu):
    with profiler.gpu_scope("slow"):
        gpu.work(50)
    clock.advance(1)
    profiler.end_frame()
    clock.advance(60)
    profiler.gpu.poll()
    view = ViewState(source, Options())
    view.fit_all()
    assert view.paused and view.viewport.width_ns > 50_000_000
