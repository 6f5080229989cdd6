"""The full overlay in a pygame game without OpenGL, against 1,000 add_rect_filled calls."""

import os
import statistics

from timing import elapsed_ns, interleave, show_ratio
from workloads import record_frame

import framescope as fs
from framescope.dear_imgui.context import ImGuiContext
from framescope.dear_imgui.library import imgui
from framescope.runtime import runtime

RECTANGLES = "1,000 add_rect_filled"


def main() -> None:
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    import pygame

    fs.attach(trace=True, exclude=["*benchmarks*"])
    pygame.display.init()
    screen, clock, context = (
        pygame.display.set_mode((1280, 720)),
        pygame.time.Clock(),
        ImGuiContext(),
    )
    pygame.mouse.set_pos(1270, 710)

    def overlay() -> float:
        for _ in range(60):
            pygame.event.get()
            record_frame(runtime.profiler, 2000)
            screen.fill((51, 102, 153))
            pygame.display.flip()
            clock.tick(60)
        return statistics.mean(frame.overlay_ns for frame in fs.snapshot().frames[-59:])

    def add_rectangles() -> None:
        add = imgui.get_foreground_draw_list().add_rect_filled
        for x in range(1000):
            add((x, 0), (x + 1, 10), 0xFFFFFFFF)

    def rectangles() -> float:
        with context:
            io = imgui.get_io()
            io.display_size, io.backend_flags = (
                imgui.ImVec2(1280, 720),
                imgui.BackendFlags_.renderer_has_textures,
            )
            imgui.new_frame()
            time_ns = statistics.median(elapsed_ns(add_rectangles) for _ in range(9))
            imgui.render()
        return time_ns

    rounds = interleave({RECTANGLES: rectangles, "full overlay": overlay}, 15)
    show_ratio(rounds, "full overlay", RECTANGLES, 2)
    assert runtime.attachment
    refresher = runtime.attachment.stage.window_overlay.refresher
    assert refresher
    print(
        f"  It drew {'in software' if refresher.dashboard.is_square else 'on the renderer of SDL'}."
    )


main()
