"""All our time in a frame of 2,000 spans, on a 720p pygame surface in software, as on Windows.

It is measured from outside: as the time in the hooked calls, less that in pygame itself, which a
wrapper under our hook measures. The yardstick is the blit with which the same frames begin: an
opaque background in the window's own format, over the whole window.
"""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import elapsed_ns, show
from workloads import record_frame

import framescope as fs
from framescope.dear_imgui.context import ImGuiContext
from framescope.dear_imgui.library import imgui
from framescope.runtime import runtime

os.environ |= {"PYGAME_HIDE_SUPPORT_PROMPT": "1", "SDL_FRAMEBUFFER_ACCELERATION": "0"}

import pygame

SIZE, SPANS, FRAMES = (1280, 720), 2000, 600
# Other programs cannot add to a thread's own time, but on Windows that moves in steps of 16 ms.
now_ns = time.perf_counter_ns if sys.platform == "win32" else time.thread_time_ns
in_pygame_ns: list[int] = []


def time_pygame(module: Any, name: str) -> None:
    real = getattr(module, name)

    def timed(*args: object) -> object:
        start_ns = now_ns()
        result = real(*args)
        in_pygame_ns.append(now_ns() - start_ns)
        return result

    setattr(module, name, timed)


def player(screen: pygame.Surface) -> Callable[[int], tuple[list[int], list[int]]]:
    """Return a function that plays some frames, and gives our time and the blit's in each."""
    background, clock = pygame.Surface(SIZE).convert(), pygame.time.Clock()
    background.fill((51, 102, 153))

    def play(frames: int) -> tuple[list[int], list[int]]:
        ours_ns, blits_ns = [], []
        for _ in range(frames):
            record_frame(runtime.profiler, SPANS)
            start_ns = now_ns()
            screen.blit(background, (0, 0))
            blitted_ns = now_ns()
            pygame.display.flip()
            pygame.event.get()
            ours_ns.append(now_ns() - blitted_ns - sum(in_pygame_ns))
            blits_ns.append(blitted_ns - start_ns)
            in_pygame_ns.clear()
            clock.tick(60)
        return ours_ns, blits_ns

    return play


def rectangles_ns() -> float:
    """Return the time of 1,000 add_rect_filled calls."""

    def add_rectangles() -> None:
        add = imgui.get_foreground_draw_list().add_rect_filled
        for x in range(1000):
            add((x, 0), (x + 1, 10), 0xFFFFFFFF)

    with ImGuiContext():
        io = imgui.get_io()
        io.display_size = imgui.ImVec2(*SIZE)
        io.backend_flags = imgui.BackendFlags_.renderer_has_textures
        imgui.new_frame()
        time_ns = statistics.median(elapsed_ns(add_rectangles) for _ in range(31))
        imgui.render()
    return time_ns


def main() -> None:
    pygame.display.init()
    time_pygame(pygame.display, "flip")
    time_pygame(pygame.event, "get")
    fs.set_enabled(False)
    floor_ns = statistics.median(player(pygame.display.set_mode(SIZE))(60)[0])
    show("the calls without us", floor_ns / 1e6, "ms")
    fs.set_enabled(True)
    fs.attach(trace=True, exclude=["*benchmarks*"])
    play = player(pygame.display.set_mode(SIZE))
    pygame.mouse.set_pos(1270, 710)
    play(FRAMES)
    assert runtime.attachment
    refresher = runtime.attachment.stage.window_overlay.refresher
    assert refresher and refresher.dashboard.is_square, "it did not draw in software"
    for mode, mean, p99 in (("full", 1, 3), ("hud", None, None), ("hidden", None, None)):
        refresher.view.set_mode(mode)
        play(30)
        outside_ns, blits_ns = play(FRAMES)
        ours_ns, blit_ns = np.array(outside_ns) - floor_ns, statistics.median(blits_ns)
        for name, time_ns, target in (
            ("mean", ours_ns.mean(), mean),
            ("p99", np.percentile(ours_ns, 99), p99),
        ):
            show(f"{mode}, {name}", time_ns / blit_ns, "blits", target, f"{time_ns / 1e6:.3f} ms")
        if mode == "full":
            show("full, mean", ours_ns.mean() / rectangles_ns(), "x 1,000 add_rect_filled", 2)


main()
