"""Arguments: how it draws, and how it takes its events."""

import sys

import probe

# isort: split
import pygame
from pygame.display import flip

WAIT = "Clock.tick"
DRAWING, EVENTS = (*sys.argv[1:], "get")[:2]
NAMES = {pygame.MOUSEBUTTONDOWN: "press", pygame.MOUSEBUTTONUP: "release"}


def grab():
    pygame.mouse.set_visible(False)
    pygame.event.set_grab(True)


def is_grabbed():
    return pygame.event.get_grab() and not pygame.mouse.get_visible()


def events():
    if EVENTS == "pump":
        pygame.event.pump()
        return pygame.event.get(pygame.QUIT)
    return pygame.event.get() if EVENTS == "get" else iter(pygame.event.poll, pygame.event.Event(0))


def note(event):
    if event.type == pygame.QUIT:
        probe.stop()
    elif event.type in NAMES:
        probe.seen.append("wheel" if event.button in (4, 5) else NAMES[event.type])
    elif event.type == pygame.MOUSEWHEEL:
        probe.seen.append("wheel")
    elif event.type == pygame.MOUSEMOTION:
        probe.seen.append("move")
        probe.turn(*event.rel)
    elif event.type == pygame.TEXTINPUT:
        probe.seen.append(f"text {event.text}")
    elif event.type == pygame.KEYDOWN:
        probe.seen.append(
            "key " + {pygame.K_SPACE: "space", pygame.K_w: "w"}.get(event.key, "other")
        )


def draw():
    from OpenGL import GL

    GL.glClearColor(*probe.BACKGROUND_GL)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    flip()


pygame.init()
pygame.display.set_caption("probe")
pygame.display.set_mode(probe.SIZE, pygame.OPENGL | pygame.DOUBLEBUF)
clock = pygame.time.Clock()
while probe.running:
    for event in events():
        note(event)
    probe.turn(*pygame.mouse.get_rel())
    space = pygame.key.get_pressed()[pygame.K_SPACE]
    probe.polled(pygame.mouse.get_pressed()[0], space, pygame.mouse.get_pos())
    probe.update()
    draw()
    clock.tick(60)
pygame.quit()
print("frames", probe.frames)
