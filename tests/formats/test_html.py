"""The page to share."""

import re
import sys
from dataclasses import replace

import pytest

import framescope as fs
from framescope.core.formats.limits import CaptureError
from framescope.core.model.fingerprints import FINGERPRINTS
from framescope.core.model.samples import Activity
from harness.browser import ask_page
from harness.driver import run
from harness.in_process import in_process
from harness.scripted import FILE, ScriptedGame

NASTY = '</script></title></svg><img src=x onerror="document.title=1">{{ 7*7 }}&amp;\ud800'
SHOWN = NASTY.replace("\ud800", "\\ud800")
SOURCE = "".join(f"line_{number}()  # {NASTY}\n" for number in range(1, 90))


def acted_out(frames=40, functions=0, draw_ms=6):
    game = ScriptedGame()
    for number in game.frames(frames):
        with game.call("update", 10):
            game.run(2, 11)
            game.run(2, 12, Activity.GIL_WAIT)
            if number % 25 == 20:
                with game.call(f"load {NASTY}", 40):
                    game.run(40, 42)
            with game.call(f"function_{number % functions}" if functions else "think", 50):
                game.run(1, 51)
        with game.call("draw", 20), game.call(NASTY, 30):
            game.run(draw_ms, 31)
        game.wait("Clock.tick", 5)
    return replace(game.capture(), sources={FILE: SOURCE}, machine={NASTY: NASTY})


def page_of(capture, folder):
    capture.save(folder / "run.html")
    return (folder / "run.html").read_text("utf-8")


QUESTIONS = """
const texts = (query) => [...document.querySelectorAll(query)].map((e) => e.textContent.trim());
const bar = (name) => [...document.querySelectorAll("button")].find((e) => e.textContent == name);
const widths = () => ["update", "think", "draw"].map((name) => bar(name).offsetWidth);
const before = widths();
bar("update").click();
const zoomed = widths();
document.querySelector("button.track").click();
return {
  before, zoomed, after: widths(), whole: document.querySelector("button.track").offsetWidth,
  answer: texts("h1"), tips: texts(".tip h3"), bars: texts("button"),
  hot: texts("#lines .hot code"),
  hitches: texts("#hitches td"), columns: texts(".chart title"), footer: texts("footer span"),
  title: document.title, strangers: texts("img, [src], [href]").length,
  scripts: document.scripts.length,
};
"""


@pytest.mark.linux_only("Chromium")
def test_the_page_in_a_browser(tmp_path):
    page_of(acted_out(), tmp_path)
    seen = ask_page(tmp_path / "run.html", QUESTIONS)
    assert "62 FPS" in seen["answer"][0] and "game.py:71" in seen["tips"][0]
    assert len(seen["columns"]) == 40 and seen["columns"][19] == "Frame 20: 56.0 ms"
    assert seen["hitches"][:4] == ["1", "40.0 ms", f"load {SHOWN}", "game.py:42"]
    assert seen["hot"][0] == f"line_31()  # {SHOWN}"
    assert SHOWN in seen["bars"] and seen["footer"] == [f"{SHOWN}: {SHOWN}"]
    assert (seen["title"], seen["strangers"], seen["scripts"]) == ("game.py · framescope", 0, 1)

    whole = seen["whole"]
    assert seen["before"] == pytest.approx([whole / 3, whole / 9, whole * 2 / 3], abs=2)
    assert seen["zoomed"] == pytest.approx([whole, whole / 3, 0], abs=2)
    assert seen["after"] == seen["before"]


def test_the_size_hardly_grows_with_the_frames(tmp_path):
    short = acted_out(600, functions=500)
    span_ns = short.frames[-1].end_ns - short.frames[1].start_ns
    smooth = [frame._replace(is_hitch=False) for frame in short.frames[1:]]
    later = [
        f._replace(
            number=f.number + 600 * n, start_ns=f.start_ns + span_ns * n, blocks=()
        )._replace(end_ns=f.end_ns + span_ns * n, attachments={})
        for n in range(1, 10)
        for f in smooth
    ]
    sizes = [len(page_of(c, tmp_path)) for c in (short, short.of_frames([*short.frames, *later]))]
    assert sizes[0] < 2_000_000 and sizes[1] < 3 * sizes[0]


def test_source_that_has_changed_is_left_out(tmp_path):
    page = page_of(replace(acted_out(), attachments={FINGERPRINTS: {FILE: 1}}), tmp_path)
    assert "game.py:31" in page and "line_31" not in page and "has changed" in page


def test_a_capture_with_nothing_in_it_and_a_page_that_is_opened_as_a_capture(tmp_path, profiler):
    page = page_of(profiler.finished_frames(), tmp_path)
    assert "Nothing was recorded" in page and not re.search("https?:|url\\(", page)
    with pytest.raises(CaptureError, match="only for export"):
        fs.load(tmp_path / "run.html")


def test_the_template_library_is_imported_only_for_a_page(tmp_path):
    (tmp_path / "game.py").write_text(
        "import sys, framescope as fs\n"
        "for _ in range(20): sum(range(200_000)); fs.frame()\n"
        "fs.snapshot().save('run.fscope'); print('jinja2' in sys.modules)\n"
    )
    command = [sys.executable, "-m", "framescope", "run", "--save", "run.html", "game.py"]
    assert run(command, tmp_path).stdout == "False\n"
    assert "sum(range(200_000))" in (tmp_path / "run.html").read_text("utf-8")


def test_a_comparison_has_both_runs_and_what_changed(tmp_path):
    acted_out(120, draw_ms=20).save(tmp_path / "a.fscope")
    acted_out(120).save(tmp_path / "b.fscope")
    done = in_process("compare", "a.fscope", "b.fscope", "--html", "change.html", cwd=tmp_path)
    page = (tmp_path / "change.html").read_text("utf-8")
    assert done.returncode == 0 and "Frame time: faster" in done.stdout
    assert '"good">faster' in page and "30.0 → 16.0" in page and "-70%" in page
    assert page.count('class="chart"') == 2 and "&lt;img" in page and "<img" not in page

    done = in_process("compare", "a.fscope", "a.fscope", "--html", "b.fscope", cwd=tmp_path)
    assert done.returncode == 2 and len(fs.load(tmp_path / "b.fscope")) == 121
