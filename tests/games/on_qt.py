"""Arguments: the binding, "widget" or "window", and any of the words that WANTS is asked for."""

import importlib
import sys
import time

import probe

BINDING, KIND, *WANTS = sys.argv[1:]
QtCore, QtGui, QtOpenGL, QtOpenGLWidgets, QtWidgets = (
    importlib.import_module(f"{BINDING}.Qt{name}")
    for name in ("Core", "Gui", "OpenGL", "OpenGLWidgets", "Widgets")
)
from OpenGL import GL  # noqa: E402

Qt = QtCore.Qt
WAIT = "time.sleep" if "poll" in WANTS else "idle"
app = QtWidgets.QApplication([])
clock = QtCore.QElapsedTimer()
clock.start()
centre = None  # of a grabbed cursor


def library_clock_s():
    return clock.nsecsElapsed() / 1e9


class Game:
    """Both kinds of view have these methods."""

    is_held = has_space = is_cleared = False
    position = (0, 0)

    def paintGL(self):
        probe.polled(self.is_held, self.has_space, self.position)
        probe.update()
        if not ("partial" in WANTS and self.is_cleared):
            GL.glClearColor(*probe.BACKGROUND_GL)
            GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        self.is_cleared = True
        if not probe.running:
            QtCore.QTimer.singleShot(0, app.quit)  # Qt crashes if it closes during a paint

    def resizeGL(self, *_):
        self.is_cleared = False

    def mouseMoveEvent(self, event):
        probe.seen.append("move")
        place = event.position() * self.devicePixelRatio()
        self.position = round(place.x()), round(place.y())
        if centre and (moved := event.globalPosition().toPoint() - centre).manhattanLength():
            probe.turn(moved.x(), moved.y())
            QtGui.QCursor.setPos(centre)

    def mousePressEvent(self, _):
        probe.seen.append("press")
        self.is_held = True

    def mouseReleaseEvent(self, _):
        probe.seen.append("release")
        self.is_held = False

    def wheelEvent(self, _):
        probe.seen.append("wheel")

    def keyPressEvent(self, event):
        probe.pressed(event.key(), Qt.Key.Key_Space, Qt.Key.Key_W)
        probe.seen.extend(f"text {character}" for character in event.text())
        self.has_space |= event.key() == Qt.Key.Key_Space

    def keyReleaseEvent(self, event):
        self.has_space &= event.key() != Qt.Key.Key_Space or event.isAutoRepeat()


class Widget(Game, QtOpenGLWidgets.QOpenGLWidget):
    pass


class Window(Game, QtOpenGL.QOpenGLWindow):
    pass


def grab():
    global centre
    view.setCursor(QtGui.QCursor(Qt.CursorShape.BlankCursor))
    centre = view.mapToGlobal(QtCore.QPoint(320, 400))
    QtGui.QCursor.setPos(centre)


if KIND == "widget":
    view = Widget(windowTitle="probe", mouseTracking=True)
    if "partial" in WANTS:
        view.setUpdateBehavior(view.UpdateBehavior.PartialUpdate)
else:
    behaviours = Window.UpdateBehavior
    view = Window(
        behaviours.PartialUpdateBlit if "partial" in WANTS else behaviours.NoPartialUpdate
    )
    view.setTitle("probe")
if "multisampled" in WANTS:
    surface_format = view.format()
    surface_format.setSamples(4)
    view.setFormat(surface_format)
view.resize(QtCore.QSize(*probe.SIZE) / view.devicePixelRatio())
view.show()

if "poll" in WANTS:
    while probe.running and view.isVisible():
        view.update()
        app.processEvents()
        time.sleep(0.012)
else:
    timer = QtCore.QTimer(interval=20, timeout=view.update)
    view.frameSwapped.connect(view.update) if "swapped" in WANTS else timer.start()
    app.exec()
print("frames", probe.frames)
