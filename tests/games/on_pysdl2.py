"""Arguments: how it draws, and how it takes its events."""

import ctypes
import sys

import probe

# isort: split
import sdl2
import sdl2.ext
from sdl2 import SDL_PollEvent

WAIT = "SDL_Delay"
DRAWING, EVENTS = (*sys.argv[1:], "poll")[:2]
NAMES = {
    sdl2.SDL_MOUSEBUTTONDOWN: "press",
    sdl2.SDL_MOUSEBUTTONUP: "release",
    sdl2.SDL_MOUSEWHEEL: "wheel",
}


def library_clock_s():
    return sdl2.SDL_GetPerformanceCounter() / sdl2.SDL_GetPerformanceFrequency()


def grab():
    sdl2.SDL_SetRelativeMouseMode(True)


def events():
    if EVENTS == "pump":
        sdl2.SDL_PumpEvents()
        return
    if EVENTS == "peep":
        yield from sdl2.ext.get_events()
        return
    event = sdl2.SDL_Event()
    while SDL_PollEvent(ctypes.byref(event)):
        yield event


def note(event):
    if event.type == sdl2.SDL_QUIT:
        probe.stop()
    elif event.type in NAMES:
        probe.seen.append(NAMES[event.type])
    elif event.type == sdl2.SDL_MOUSEMOTION:
        probe.seen.append("move")
        probe.turn(event.motion.xrel, event.motion.yrel)
    elif event.type == sdl2.SDL_TEXTINPUT:
        probe.seen.append(f"text {event.text.text.decode()}")
    elif event.type == sdl2.SDL_KEYDOWN:
        probe.pressed(event.key.keysym.sym, sdl2.SDLK_SPACE, sdl2.SDLK_w)


def draw():
    if DRAWING == "gl":
        from OpenGL import GL

        GL.glClearColor(*probe.BACKGROUND_GL)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        sdl2.SDL_GL_SwapWindow(window.window)
    elif DRAWING == "surface":
        sdl2.ext.fill(window.get_surface(), probe.BACKGROUND)
        window.refresh()
    else:
        renderer.clear(probe.BACKGROUND)
        renderer.present()


sdl2.ext.init()
flags = sdl2.SDL_WINDOW_SHOWN | sdl2.SDL_WINDOW_OPENGL * (DRAWING == "gl")
window = sdl2.ext.Window("probe", probe.SIZE, flags=flags)
if DRAWING == "gl":
    sdl2.SDL_GL_CreateContext(window.window)
elif DRAWING != "surface":
    renderer = sdl2.ext.Renderer(window, "opengl" if DRAWING == "renderer" else "software", flags=0)
keys = sdl2.SDL_GetKeyboardState(None)
x, y = ctypes.c_int(), ctypes.c_int()
while probe.running:
    for event in events():
        note(event)
    sdl2.SDL_GetRelativeMouseState(x, y)
    probe.turn(x.value, y.value)
    buttons = sdl2.SDL_GetMouseState(ctypes.byref(x), ctypes.byref(y))
    probe.polled(buttons & 1, keys[sdl2.SDL_SCANCODE_SPACE], (x.value, y.value))
    probe.update()
    draw()
    sdl2.SDL_Delay(10)
if DRAWING not in ("gl", "surface"):
    renderer.destroy()
window.close()  # or its finaliser would read it after SDL has freed it
sdl2.ext.quit()
print("frames", probe.frames)
