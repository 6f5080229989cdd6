"""Arguments: how it draws, and how it takes its events."""

import ctypes
import sys

import probe

# isort: split
import pygame
from pygame.display import flip

from framescope.hosts.sdl import open_windows

WAIT = "Clock.tick"
DRAWING, EVENTS = (*sys.argv[1:], "get")[:2]
SCALE = 2 if DRAWING == "scaled" else 1
NAMES = {pygame.MOUSEBUTTONDOWN: "press", pygame.MOUSEBUTTONUP: "release"}


def library_clock_s():
    return pygame.time.get_ticks() / 1000


def grab():
    pygame.mouse.set_visible(False)
    pygame.event.set_grab(True)


def is_grabbed():
    return pygame.event.get_grab() and not pygame.mouse.get_visible()


def events():
    if EVENTS == "pump":
        pygame.event.pump()
        return []
    if EVENTS == "peek":
        return [pygame.event.Event(pygame.QUIT)] if pygame.event.peek(pygame.QUIT) else []
    if EVENTS == "filter":
        return pygame.event.get([pygame.QUIT, pygame.KEYDOWN])
    if EVENTS == "clear":
        return pygame.event.clear() or []
    if EVENTS == "blocked":
        pygame.event.set_blocked(None)
        return pygame.event.get()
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
        probe.pressed(event.key, pygame.K_SPACE, pygame.K_w)


def draw():
    if DRAWING.endswith("gl"):
        from OpenGL import GL

        GL.glClearColor(*probe.BACKGROUND_GL)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    elif DRAWING in ("renderer", "render"):
        renderer.draw_color = (*probe.BACKGROUND, 255)
        renderer.clear()
        return renderer.present()
    elif DRAWING == "dirty" and probe.frames > 1:  # it never paints over what we leave behind
        pygame.display.update(pygame.Rect(0, 470, 10, 10))
        return pygame.display.update([None, (20, 470, 10, 10)])
    else:
        surface().fill(probe.BACKGROUND)
    return window.flip() if DRAWING.startswith("window") else flip()


def surface():
    return window.get_surface() if DRAWING == "window" else pygame.display.get_surface()


def colours():
    width, height = surface().get_size()
    return len({tuple(surface().get_at((x, y))) for x in range(0, width, 7) for y in range(height)})


def resize(*size):
    sdl = ctypes.CDLL("SDL2" if sys.platform == "win32" else pygame.base.__file__)
    sdl.SDL_GetWindowFromID.restype = ctypes.c_void_p
    handle = next(filter(None, map(sdl.SDL_GetWindowFromID, range(99))))
    sdl.SDL_SetWindowSize(ctypes.c_void_p(handle), *size)


def open_window(size=probe.SIZE, more_flags=0):
    flags = {"gl": pygame.OPENGL | pygame.DOUBLEBUF, "scaled": pygame.SCALED}.get(DRAWING, 0)
    pygame.display.set_mode((size[0] // SCALE, size[1] // SCALE), flags | more_flags)


if DRAWING == "dirty":  # a busy machine may pause us between the two updates of a frame
    open_windows.SAME_FRAME_GAP_S = open_windows.SAME_FRAME_LIMIT_S = 60
pygame.init()
if DRAWING == "renderer":
    from pygame._sdl2 import video

    window = video.Window("probe", probe.SIZE)
    renderer = video.Renderer(window)
    renderer.logical_size = probe.SIZE
elif DRAWING == "render":
    from pygame import _render

    window = pygame.Window("probe", probe.SIZE)
    renderer = _render.Renderer(window)
elif DRAWING.startswith("window"):
    window = pygame.Window("probe", probe.SIZE, opengl=DRAWING.endswith("gl"))
else:
    open_window(more_flags=pygame.RESIZABLE)
    if DRAWING == "scaled":  # pygame has picked the largest multiple that fits the screen
        resize(*probe.SIZE)
clock = pygame.time.Clock()
while probe.running:
    for event in events():
        note(event)
    probe.turn(*pygame.mouse.get_rel())
    space = pygame.key.get_pressed()[pygame.K_SPACE]
    probe.polled(pygame.mouse.get_pressed()[0], space, [SCALE * n for n in pygame.mouse.get_pos()])
    probe.update()
    draw()
    clock.tick(60)
pygame.quit()
print("frames", probe.frames)
