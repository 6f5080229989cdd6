"""Each library's draws and uploads, on a driver whose times are true."""

from collections import Counter

import pytest

from framescope.core.formats import registry
from framescope.core.model.gpu_detail import detail_of
from harness.driver import GAMES, framescope, other_version
from harness.spans import assert_no_bar_hides_another, spans_of
from harness.systems import steers_mesa
from harness.timing import measures_real_time

GAME = GAMES / "unannotated.py"
LINES = GAME.read_text().splitlines()
WORK = {"light": 1, "medium": 2, "heavy": 4}


@pytest.mark.parametrize(
    ("library", "version", "timer"),
    [
        ("pyopengl", None, "auto"),
        ("moderngl", None, "elapsed"),
        ("zengl", None, "auto"),
        ("arcade", None, "auto"),
        ("pyglet", "pyglet1", "auto"),
        ("pyglet", "pyglet3", "auto"),
    ],
)
@steers_mesa
@measures_real_time
def test_work_of_1_2_4_its_detail_and_an_upload(display, tmp_path, library, version, timer):
    options = ["--overlay=off", "--save=run.fscope", "--gpu-detail=9", "--gpu-timer", timer]
    environment = {"PYTHONPATH": other_version(version)} if version else {}
    done = framescope(
        "run", *options, GAME, library, cwd=tmp_path, GALLIUM_DRIVER="softpipe", **environment
    )
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    capture = registry.load(tmp_path / "run.fscope")
    assert_no_bar_hides_another(capture)

    times_ns = {name: [] for name in WORK}
    for frame in capture.frames[-25:]:
        spans = spans_of(capture.of_frames([frame]), gpu=True)
        assert {(s.site.name, s.depth) for s in spans} >= {("render", 0), ("heavy", 1)}
        for name, times in times_ns.items():
            own = [span for span in spans if span.site.name == name]
            assert {LINES[span.site.line - 1].strip() for span in own} == {"draw()"}
            times.append(sum(span.duration_ns for span in own))
    each_ns = [min(times_ns[name]) / work for name, work in WORK.items()]
    assert max(each_ns) < 1.35 * min(each_ns)

    (frame,) = (frame for frame in capture.frames if frame.number == 9)
    draws = detail_of(frame, capture.sites).draws
    assert [draw.site.name for draw in draws] == ["warm_up", *Counter(WORK).elements()]
    assert all(draw.vertices and draw.instances == 1 for draw in draws)
    assert {draw.target for draw in draws} == {None if library == "zengl" else 0}
    assert sum(draw.duration_ns for draw in draws) == pytest.approx(frame.gpu_busy_ns, rel=0.1)

    uploads = [
        span
        for span in spans_of(capture, gpu=False)
        if span.site.name.startswith("glTex") and LINES[span.site.line - 1].strip() == "upload()"
    ]
    assert max(span.tags.get("bytes", 0) for span in uploads) == 512 * 512 * 4
