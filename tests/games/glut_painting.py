"""Adds a stripe to its one buffer at each `w`, never clears again, and draws only on demand.

It has no mouse callback. `r` destroys its window and opens another.
"""

import probe

# isort: split
from OpenGL.GL import *  # noqa: F403
from OpenGL.GLUT import *  # noqa: F403

# ruff: noqa: F405
stripes = displays = 0
probe.frames = 4


def picture():
    """The colours that the game itself reads back."""
    size = glutGet(GLUT_WINDOW_WIDTH), glutGet(GLUT_WINDOW_HEIGHT)
    pixels = glReadPixels(0, 0, *size, GL_RGBA, GL_UNSIGNED_BYTE)
    return sorted({value & 0xFFFFFF for value in memoryview(pixels).cast("I")})


def display():
    global displays
    displays += 1
    glClearColor(*probe.BACKGROUND_GL)
    glClear(GL_COLOR_BUFFER_BIT)
    glFlush()


def on_key(key, x, y):
    global stripes
    if key == b"r":
        glutDestroyWindow(glutGetWindow())
        open_window()
        return
    glEnable(GL_BLEND)
    glBlendFunc(GL_ONE, GL_ONE)
    glColor3ub(20, 0, 0)
    stripes += 1
    for part in range(4):
        glRectf(-1, part / 2 - 1, -0.9, part / 2 - 0.5)
        glFlush()


def answer(_):
    probe.frames += 1
    probe.answer()
    glutTimerFunc(5, answer, 0)


def open_window():
    glutCreateWindow(b"probe")
    glutDisplayFunc(display)
    glutKeyboardFunc(on_key)


glutInit()
glutInitWindowSize(*probe.SIZE)
glutInitWindowPosition(0, 0)
open_window()
answer(0)
glutMainLoop()
