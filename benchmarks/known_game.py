"""`known_game.py HOST STEPS`: a game with no scopes, whose three functions do GPU work of 1:2:4."""

import sys
from collections.abc import Callable
from typing import Any

from known_work import FRAGMENT, VERTEX

HOST, STEPS = sys.argv[1], int(sys.argv[2])
SIZE = 320, 240
KIVY_FRAGMENT = f"""$HEADER$
void main() {{
    float x = gl_FragCoord.x + gl_FragCoord.y;
    for (int i = 0; i < {STEPS}; i++) x = sin(x) * 1.7 + 0.3;
    gl_FragColor = vec4(x, x, x, 0.5);
}}"""

Draw = Callable[[], None]


def first(draw: Draw) -> None:
    """The first draws of a frame also pay for waking the GPU."""
    for _ in range(4):
        draw()


def light(draw: Draw) -> None:
    draw()


def medium(draw: Draw) -> None:
    for _ in range(2):
        draw()


def heavy(draw: Draw) -> None:
    for _ in range(4):
        draw()


def paint(draw: Draw) -> None:
    for part in (first, light, medium, heavy):
        part(draw)


def with_pyopengl() -> Draw:
    from OpenGL import GL
    from OpenGL.GL import shaders

    stages = (VERTEX, GL.GL_VERTEX_SHADER), (FRAGMENT, GL.GL_FRAGMENT_SHADER)
    array = GL.glGenVertexArrays(1)
    program = shaders.compileProgram(*(shaders.compileShader(*stage) for stage in stages))
    GL.glUseProgram(program)
    GL.glUniform1i(GL.glGetUniformLocation(program, "steps"), STEPS)

    def draw() -> None:
        GL.glUseProgram(program)  # Qt resets such state between paints
        GL.glBindVertexArray(array)
        GL.glEnable(GL.GL_BLEND)  # or a driver might skip the draws that later ones cover
        GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)

    return draw


def on_glut() -> None:
    from OpenGL import GLUT

    def display() -> None:
        paint(draw)
        GLUT.glutSwapBuffers()

    GLUT.glutInit()
    GLUT.glutInitDisplayMode(GLUT.GLUT_DOUBLE)
    GLUT.glutInitWindowSize(*SIZE)
    GLUT.glutCreateWindow(b"known")
    draw = with_pyopengl()
    GLUT.glutDisplayFunc(display)
    GLUT.glutIdleFunc(GLUT.glutPostRedisplay)
    GLUT.glutMainLoop()


def on_qt() -> None:
    from PySide6 import QtOpenGL, QtOpenGLWidgets, QtWidgets

    base: Any = QtOpenGL.QOpenGLWindow if HOST == "QOpenGLWindow" else QtOpenGLWidgets.QOpenGLWidget

    class View(base):
        def initializeGL(self) -> None:
            self.draw = with_pyopengl()

        def paintGL(self) -> None:
            paint(self.draw)
            self.update()

    application, view = QtWidgets.QApplication([]), View()
    view.resize(*SIZE)
    view.show()
    application.exec()


def on_kivy() -> None:
    from kivy.base import runTouchApp
    from kivy.clock import Clock
    from kivy.graphics import Fbo, Rectangle
    from kivy.uix.widget import Widget

    def draw() -> None:
        target.ask_update()
        target.draw()

    def update(elapsed_s: float) -> None:
        paint(draw)
        root.canvas.ask_update()

    root, target = Widget(), Fbo(size=SIZE)
    target.shader.fs = KIVY_FRAGMENT
    target.add(Rectangle(size=SIZE))
    Clock.schedule_interval(update, 0)
    runTouchApp(root)


{"GLUT": on_glut, "Kivy": on_kivy, "QOpenGLWindow": on_qt, "QOpenGLWidget": on_qt}[HOST]()
