"""A Qt program that paints only on demand: a text box, a small GL view and a large one.

Neither view has the focus or tracks the mouse. The argument is the binding.
"""

import importlib
import sys
import time

import probe

QtCore, QtGui, QtOpenGLWidgets, QtWidgets = (
    importlib.import_module(f"{sys.argv[1]}.Qt{name}")
    for name in ("Core", "Gui", "OpenGLWidgets", "Widgets")
)
from OpenGL import GL  # noqa: E402


class View(QtOpenGLWidgets.QOpenGLWidget):
    """It draws only after a resize, and otherwise relies on its last picture."""

    paints = 0
    is_cleared = False

    def __init__(self):
        super().__init__()
        self.setUpdateBehavior(self.UpdateBehavior.PartialUpdate)
        surface_format = self.format()
        surface_format.setSamples(2)
        self.setFormat(surface_format)

    def resizeGL(self, *_):
        self.is_cleared = False

    def paintGL(self):
        self.paints += 1
        with probe.fs.scope("known"):
            probe.busy(2)
        if not self.is_cleared:
            GL.glClearColor(*probe.BACKGROUND_GL)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        self.is_cleared = True

    def mousePressEvent(self, _):
        probe.seen.append("press")

    def colours(self):
        picture = self.grabFramebuffer()
        return len({picture.pixel(100, y) for y in range(picture.height())})


def look_for_questions():
    probe.frames += 1  # the test counts these turns, since no frames come
    probe.answer()


def start_timers():
    """Each notes the game's time at which it fired."""
    global once, repeating, fired
    fired, began_s, clock = [], time.perf_counter(), QtCore.QElapsedTimer()
    clock.start()

    def note(name):
        return lambda: fired.append([name, time.perf_counter() - began_s, clock.elapsed() / 1000])

    once = QtCore.QTimer(singleShot=True, interval=800, timeout=note("once"))
    repeating = QtCore.QTimer(interval=250, timeout=note("repeating"))
    once.start()
    repeating.start()
    QtCore.QTimer.singleShot(900, note("singleShot"))


def move_to_a_window_of_its_own():
    large.setParent(None)
    window.hide()
    large.resize(400, 300)
    large.show()


app = QtWidgets.QApplication([])
app.setCursorFlashTime(0)
dispatcher = QtCore.QAbstractEventDispatcher.instance()
window, box, small, large = QtWidgets.QWidget(), QtWidgets.QLineEdit(), View(), View()
for widget, place in ((small, (0, 0, 80, 80)), (box, (0, 80, 80, 24)), (large, (80, 0, 480, 360))):
    widget.setParent(window)
    widget.setGeometry(*place)
for key in ("F3", "F9"):
    QtGui.QShortcut(QtGui.QKeySequence(key), window, lambda key=key: probe.seen.append(key))
window.resize(560, 360)
window.show()
box.setFocus()
questions = QtCore.QTimer(interval=10, timeout=look_for_questions)
questions.start()
sys.exit(app.exec())
