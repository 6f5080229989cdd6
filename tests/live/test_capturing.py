"""Saving while the game runs."""

import os
import signal
import subprocess
import sys
from threading import get_ident

import pytest

import framescope as fs
from framescope.core.analysis.sections.scopes import scopes
from framescope.core.formats import registry
from framescope.core.formats.sources import with_sources
from framescope.core.live.profiler import Profiler
from framescope.core.live.saves import Saves
from framescope.core.model.sites import Kind
from harness.driver import FRAMESCOPE, run
from harness.fake_gpu import FakeGpu
from harness.spans import spans_of
from harness.waiting import PATIENCE_S, wait_until


@pytest.fixture
def gpu(clock):
    return FakeGpu(clock)


@pytest.fixture
def captures(clock, gpu):
    return Saves(Profiler(clock=clock, gpu_api=gpu))


@pytest.fixture
def play(captures, clock, gpu):
    def frames(*times_ms):
        for time_ms in times_ms:
            with captures._profiler.gpu_scope("pass"):
                gpu.work(1)
            clock.advance(time_ms)
            captures._profiler.end_frame()

    return frames


def numbers(path):
    return [frame.number for frame in fs.load(path).frames]


def test_a_save_waits_for_the_gpu_and_the_game_does_not(captures, play, gpu, tmp_path, monkeypatch):
    monkeypatch.setattr("framescope.core.live.save_queue.GPU_PATIENCE_S", 60)
    play(5)
    gpu.stalled = True
    play(5, 5)
    saving = captures.save(tmp_path / "run.fscope")
    assert not (tmp_path / "run.fscope").exists()
    gpu.stalled = False
    play(5)
    assert [frame.gpu_status.name for frame in fs.load(saving.wait()).frames] == ["READY"] * 3


@pytest.mark.parametrize("suffix", [".fscope", ".json", ".json.gz"])
def test_streams_hold_their_frames_whatever_the_history(captures, play, tmp_path, suffix):
    captures._profiler.history.max_frames = 2
    play(5, 5)
    first = captures.start(tmp_path / f"a{suffix}", frames=5, after=1)
    with pytest.raises(RuntimeError, match="already"):
        captures.start(tmp_path / "other.fscope")
    play(*[5] * 9)
    assert numbers(first.wait()) == [3, 4, 5, 6, 7]
    captures.start(tmp_path / f"a{suffix}")
    play(5, 5, 5)
    assert numbers(tmp_path / f"a{suffix}") == [3, 4, 5, 6, 7]  # until the new one is whole
    second = captures.stop()
    play(5)
    assert numbers(second.wait()) == [11, 12, 13] and os.listdir(tmp_path) == [f"a{suffix}"]


@pytest.mark.not_on_windows("FIFOs")
def test_a_stream_that_outruns_the_disk_is_bounded_and_says_so(
    captures, play, tmp_path, monkeypatch
):
    monkeypatch.setattr("framescope.core.live.save_queue.MAX_BACKLOG_BYTES", 10_000)
    os.mkfifo(slow := tmp_path / "slow.fscope")
    captures.start(slow)
    play(*[5] * 100)
    saving = captures.stop()
    (tmp_path / "read.fscope").write_bytes(slow.read_bytes())
    saving.wait()
    capture = fs.load(tmp_path / "read.fscope")
    assert len(capture) < 12 and len(capture) + sum(capture.drops.values()) == 100


@pytest.mark.linux_only("/dev/full")
def test_a_full_disk_is_reported_and_the_game_goes_on(captures, play, tmp_path, warnings_said):
    (tmp_path / "full.fscope").symlink_to("/dev/full")
    saving = captures.start(tmp_path / "full.fscope", frames=2)
    play(5, 5, 5)
    with pytest.raises(OSError, match="No space"):
        saving.wait()
    play(5)
    assert "No space left" in warnings_said()[0] and captures.stream is None


def test_each_hitch_is_saved(captures, play, tmp_path):
    captures.hitch_folder = str(tmp_path)
    play(*[16] * 70, 90, *[16] * 70, 80)
    wait_until(lambda: not captures._jobs)
    assert sorted(numbers(path)[::60] for path in tmp_path.iterdir()) == [[10, 70], [81, 141]]


def test_the_games_thread_does_not_import_the_writer(captures, play, tmp_path, monkeypatch):
    threads, encoder_for = [], registry.encoder_for
    monkeypatch.setattr(
        registry, "encoder_for", lambda path: threads.append(get_ident()) or encoder_for(path)
    )
    play(5)
    assert numbers(captures.save(tmp_path / "run.fscope").wait()) == [0]
    assert threads and get_ident() not in threads


def test_a_save_from_an_exit_handler_is_finished(tmp_path):
    script = "import atexit, framescope as fs; atexit.register(fs.save, 'run.json'); fs.frame()"
    run([sys.executable, "-c", script], tmp_path)
    assert numbers(tmp_path / "run.json") == [0]


GAME = """
import sys, time, framescope as fs
def update(): time.sleep(0.001)
def crash(): raise KeyError
for frame in range(10**6):
    update()
    if frame == 50: sys.argv[1] == "crash" and crash()
    fs.frame()
"""


def frames_on_disk(path):
    try:
        return len(fs.load(path))
    except (OSError, ValueError):
        return 0


@pytest.mark.parametrize(
    "ending",
    ["crash", pytest.param("SIGINT", marks=pytest.mark.not_on_windows("kill -INT")), "SIGKILL"],
)
def test_a_streamed_capture_outlives_the_game(tmp_path, ending):
    (tmp_path / "game.py").write_text(GAME)
    command = [
        *FRAMESCOPE,
        "run",
        "--overlay=off",
        "--sources",
        "--capture",
        "run.fscope",
        "game.py",
    ]
    with subprocess.Popen([*command, ending], cwd=tmp_path, stderr=subprocess.DEVNULL) as game:
        try:
            if ending != "crash":
                wait_until(lambda: frames_on_disk(tmp_path / "run.fscope") >= 50)
                game.kill() if ending == "SIGKILL" else game.send_signal(signal.SIGINT)
            game.wait(PATIENCE_S)
        finally:
            game.kill()
    capture = fs.load(tmp_path / "run.fscope")
    assert len(spans_of(capture, "update")) == len(capture) >= 50
    if ending == "SIGKILL":
        assert "cut short" in capture.warnings[0]
    else:
        assert not capture.warnings and list(capture.sources.values()) == [GAME]
    assert ("crash" in [each["name"] for each in scopes(capture)]) == (ending == "crash")


@pytest.mark.parametrize("kind", [Kind.GC, Kind.IMPORT])
def test_only_the_games_sources_are_kept_wherever_a_collection_or_import_began(tmp_path, kind):
    game, debians = tmp_path / "game.py", tmp_path / "dist-packages" / "library.py"
    debians.parent.mkdir()
    for path in (game, debians):
        path.write_text("pass")
    profiler = Profiler()
    for file in (game, debians, registry.__file__, fs.__file__, os.__file__, pytest.__file__):
        profiler.sites.intern("began here", kind, str(file), 1)
    assert with_sources(profiler.snapshot()).sources == {str(game): "pass"}
