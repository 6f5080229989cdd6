"""A probe of pygame's calls, run on each line of a function: what it sees, and leaves alone."""

import gc
import signal
import sys
import traceback
import weakref

import pygame
import pytest

from framescope.core import extension
from framescope.core.live.profiler import Profiler
from framescope.core.model.findings import Trait
from framescope.core.model.sites import Kind
from framescope.hosts.sdl.probes import targets
from framescope.hosts.sdl.probes.probe import PygameProbe
from harness.spans import recorded


@pytest.fixture
def real_profiler():
    return Profiler()


@pytest.fixture
def probe(real_profiler):
    probe = PygameProbe(real_profiler.state, pygame)
    yield probe
    probe.stop()


def probed(probe, frame):
    """Call `frame` for each frame of a probe of its lines. Return the findings."""
    lines = sorted({line for *_, line in frame.__code__.co_lines() if line})
    findings = []
    for found in probe.watch([(frame.__code__.co_filename, line) for line in lines]):
        findings += found
        frame()
    return findings


def test_each_target_that_pygame_ce_has_gets_a_spy(probe):
    assert set(probe._targets.values()) == {target for target, _ in targets.present_targets()}
    assert len(probe._targets) >= len(targets.TARGETS) - 1  # it lacks smoothscale_by at most


def test_the_game_draws_the_same_and_gets_the_same_results(probe):
    sprite = pygame.Surface((9, 9), pygame.SRCALPHA)
    sprite.fill((200, 9, 9, 99))
    results = []

    def walking(rect):
        for _ in range(50):
            rect.x += 3  # a list of these would all be in one place
            yield sprite, rect

    def frame():
        canvas = pygame.Surface((160, 40), 0, 24)
        rects = canvas.blits(walking(pygame.Rect(0, 0, 1, 1)))
        rects += canvas.blits([(sprite, (x, 12), (0, 0, 4, 4)) for x in range(200)], doreturn=True)
        canvas.fblits(walking(pygame.Rect(0, 20, 1, 1)), pygame.BLEND_ADD)
        rects.append(canvas.blit(source=pygame.transform.rotate(sprite, angle=30), dest=(9, 29)))
        results.append((pygame.image.tobytes(canvas, "RGB"), rects, canvas.get_at((4, 4))))

    frame()
    calls = {each.call: each.calls for each in probed(probe, frame) if each.trait == Trait.ANY}
    assert (calls["Surface.fblits"], calls["Surface.blit"], calls["transform.rotate"]) == (50, 1, 1)
    assert len(results) > 3 and all(each == results[0] for each in results)


def test_the_games_errors_are_its_own(probe):
    canvas, seen = pygame.Surface((9, 9)), []

    def failing():
        yield canvas.copy(), (0, 0)
        raise KeyError("mine")

    def frame():
        for call in (lambda: canvas.blits(failing()), lambda: canvas.blits([3]), canvas.blit):
            with pytest.raises((KeyError, TypeError, ValueError)) as caught:
                call()
            seen.append((repr(caught.value), [f.name for f in traceback.extract_tb(caught.tb)]))

    frame()
    probed(probe, frame)
    assert seen == seen[:3] * (len(seen) // 3)


def test_nothing_is_kept_alive(probe, tmp_path):
    pygame.image.save(pygame.Surface((9, 9), 0, 24), tmp_path / "a.bmp")
    canvas, alive = pygame.Surface((9, 9)), []

    def frame():
        image = pygame.image.load(tmp_path / "a.bmp")
        canvas.blits([(image, (0, 0))])
        canvas.blit(pygame.transform.flip(image, True, False), (0, 0))
        reference, image = weakref.ref(image), None
        alive.append(reference())

    gc.disable()
    try:
        assert Trait.REPEATED in {each.trait for each in probed(probe, frame)}
    finally:
        gc.enable()
    assert not any(alive)


def test_functions_stay_good_keys(real_profiler):
    canvas = pygame.Surface((9, 9))
    names = {pygame.transform.scale: "scale", canvas.blit: "blit"}
    probe = PygameProbe(real_profiler.state, pygame)
    probed(probe, lambda: (names[pygame.transform.scale], names[canvas.blit], canvas.fill(0)))
    probe.stop()
    assert names[pygame.transform.scale] == "scale"


def test_a_debugger_sees_no_observer_and_its_time_is_ours(probe, real_profiler):
    canvas, entered = pygame.Surface((9, 9)), []

    def frame():
        sys.settrace(lambda frame, *_: entered.append(frame.f_code.co_name))
        canvas.fill(0)
        sys.settrace(None)

    probed(probe, frame)
    real_profiler.end_frame()
    spans = recorded(real_profiler)
    assert not entered
    assert [span.site.kind for span in spans] == [Kind.OVERLAY] * 2


def test_ctrl_c_during_an_observer_reaches_the_game(probe):
    canvas = pygame.Surface((9, 9))
    probe._observer.by_job[targets.Job.FILL] = lambda *_: signal.raise_signal(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        probed(probe, lambda: canvas.fill(0))


@pytest.mark.parametrize("width", [1, 7, 8, 9, 33])
def test_a_scan_reads_each_pixel_of_a_subsurface_and_no_other(width):
    sheet = pygame.Surface((40, 4), pygame.SRCALPHA)
    part = sheet.subsurface((3, 1, width, 2))
    part.fill((1, 2, 3, 255))

    def scan():
        return extension.native.scan_pixels(part._pixels_address, part.get_pitch(), 4 * width, 2)

    digest, common_bits = scan()
    assert common_bits >> 24 == 255
    for place in ((x, y) for x in range(width) for y in range(2)):
        part.set_at(place, (1, 2, 3, 254))
        changed, common_bits = scan()
        assert changed != digest and common_bits >> 24 == 254
        part.set_at(place, (1, 2, 3, 255))
