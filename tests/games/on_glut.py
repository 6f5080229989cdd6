"""Arguments: what drives it (timer, idle or own), and perhaps `single`."""

import sys
import time

import probe

# isort: split
from OpenGL.GL import *  # noqa: F403
from OpenGL.GLUT import *  # noqa: F403

# ruff: noqa: F405
DRIVER, IS_SINGLE = sys.argv[1], "single" in sys.argv
WAIT = "idle" if DRIVER == "timer" else "time.sleep"
CENTRE = (320, 440)
held, timers, position, is_steering = set(), [], (0, 0), False


def on_mouse(button, state, x, y):
    if button < 3:
        probe.seen.append("press" if state == GLUT_DOWN else "release")
        (held.add if state == GLUT_DOWN else held.discard)("button")
    else:
        probe.seen.append("wheel")


def on_move(x, y):
    global position
    probe.seen.append("move")
    position = x, y
    if is_steering and position != CENTRE:
        probe.turn(x - CENTRE[0], y - CENTRE[1])
        glutWarpPointer(*CENTRE)


def on_key(key, x, y):
    glutGetModifiers()  # which complains outside of GLUT's own callbacks
    probe.pressed(key, b" ", b"w")
    probe.seen.append(f"text {key.decode()}")
    held.add(key)


def library_clock_s():
    return glutGet(GLUT_ELAPSED_TIME) / 1000


def grab():
    global is_steering
    is_steering = True
    glutSetCursor(GLUT_CURSOR_NONE)


def furnish():
    """Add a menu and a sub-window."""
    main = glutGetWindow()
    glutCreateMenu(lambda value: probe.seen.append(f"menu {value}") or 0)
    glutAddMenuEntry(b"An entry", 5)
    glutAttachMenu(GLUT_RIGHT_BUTTON)
    glutCreateSubWindow(main, 20, 410, 100, 60)
    glutDisplayFunc(lambda: (glClear(GL_COLOR_BUFFER_BIT), glutSwapBuffers()))
    glutMouseFunc(lambda *_: (probe.seen.append("sub-window"), glutSetWindow(main)))
    glutReshapeFunc(lambda *_: glutSetWindow(main))
    glutSetWindow(main)


def display():
    probe.polled("button" in held, b" " in held, position)
    probe.update()
    glClearColor(*probe.BACKGROUND_GL)
    glClear(GL_COLOR_BUFFER_BIT)
    glFlush() if IS_SINGLE else glutSwapBuffers()
    if DRIVER == "timer" and not timers:  # from here, so the loop sleeps after a slow frame too
        timers.append(probe.frames)
        glutTimerFunc(4, tick, probe.frames)
    if not probe.running:
        glutLeaveMainLoop()


def tick(value):
    timers.remove(value)
    glutPostRedisplay()


def rest():
    time.sleep(0.004)
    glutPostRedisplay()


glutInit()
glutInitDisplayMode(GLUT_RGBA | (GLUT_SINGLE if IS_SINGLE else GLUT_DOUBLE))
glutInitWindowSize(*probe.SIZE)
glutInitWindowPosition(0, 0)
glutCreateWindow(b"probe")
glutDisplayFunc(display)
glutMouseFunc(on_mouse)
glutMotionFunc(on_move)
glutPassiveMotionFunc(on_move)
glutKeyboardFunc(on_key)
glutKeyboardUpFunc(lambda key, x, y: held.discard(key))
glutSpecialFunc(lambda key, x, y: probe.seen.append("key other"))
if DRIVER == "idle":
    glutIdleFunc(rest)
while DRIVER == "own" and probe.running:
    glutMainLoopEvent()
    rest()
if DRIVER != "own":
    glutMainLoop()
