"""Presents only after input of its own. The argument is the library and its way of waiting."""

import sys
import threading
import time

import probe

LIBRARY = sys.argv[1]
probe.frames = 4


def asked_from_outside(wake):
    """A blocking wait must not be woken while the test looks at the screen."""
    while True:
        if probe.is_asked():
            wake()
        time.sleep(0.01)


if LIBRARY.startswith("glfw"):
    import glfw
    from OpenGL import GL

    glfw.init()
    window = glfw.create_window(*probe.SIZE, "probe", None, None)
    glfw.make_context_current(window)
    glfw.set_char_callback(window, lambda *_: draw())
    wake, wait = glfw.post_empty_event, glfw.wait_events

    def present(colour):
        GL.glClearColor(*(c / 255 for c in colour), 1)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        glfw.swap_buffers(window)
        GL.glClearColor(1, 0, 1, 1)  # what a driver may leave in the back buffer
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)

else:
    import pygame
    from pygame._sdl2 import video

    pygame.init()
    if LIBRARY == "pygame-renderer":
        renderer = video.Renderer(video.Window("probe", probe.SIZE))
    else:
        screen = pygame.display.set_mode(probe.SIZE)

    def wake():
        pygame.event.post(pygame.Event(pygame.USEREVENT))

    def wait():
        time.sleep(0.005)
        for event in [pygame.event.wait()] if LIBRARY == "pygame-wait" else pygame.event.get():
            if event.type == pygame.TEXTINPUT:
                draw()

    def present(colour):
        if LIBRARY == "pygame-renderer":
            renderer.draw_color = (*colour, 255)
            renderer.clear()
            renderer.present()
        else:
            screen.fill(colour)
            pygame.display.flip()


def draw():
    with probe.fs.scope("known"):
        probe.busy(2)
    present(probe.BACKGROUND)


threading.Thread(target=asked_from_outside, args=[wake], daemon=True).start()
draw()
while probe.running:
    wait()
    probe.frames += 1
    probe.answer()
