"""What is particular to Qt. The contract of all hosts is in test_contract.py."""

import sys

import numpy as np
import pytest
from PIL import Image

from harness.contract import check_closing_while_frozen, covered
from harness.desktops import desktop
from harness.driver import complaints, framescope, run
from harness.spans import assert_tids_nest, load_events, slices

pytestmark = [pytest.mark.usefixtures("display"), pytest.mark.rare_host]

SCALE = 1.5
LEFT = 120  # of the editor's large view, in pixels


def shows(game, least, most, left=LEFT):
    game.until_it_shows(lambda picture: least <= covered(picture[:, left:]) <= most)


def check_the_overlay_lives_without_paints(game):
    shows(game, 0.2, 0.6)
    assert covered(game.picture()[:110, : LEFT - 1]) == 0, "the small view is left alone"
    paints = game.ask("[small.paints, large.paints, len(fs.snapshot())]")
    for least, most in ((0.01, 0.1), (0, 0), (0.2, 0.6)):
        desktop.do("key", "F3")
        shows(game, least, most)
    game.move(LEFT + 300, 500)
    game.do("key", "w", "F9")
    game.do("click", 1)
    assert game.ask("[box.text(), take()]") == ["w", ["F9", "press"]]
    assert game.ask("[small.paints, large.paints, len(fs.snapshot())]") == paints


def check_the_pointer_at_a_scale(game):
    for _ in range(3):
        game.ask("large.repaint()")
        game.frames()
    game.do("key", "F4")
    x, y = game.until("not refresher().is_unsettled and bar('known')")
    game.move(LEFT + x, y)
    game.until("(tooltip() or {}).get('title') == 'known'")
    assert game.ask("refresher().input.pointer") == pytest.approx([x / SCALE, y / SCALE], abs=1)
    game.do("click", 1)
    game.do("key", "F4")
    game.move(LEFT + 300, 500)
    assert game.ask("[take(), large.colours()]") == [[], 1]


def check_timers_miss_a_freeze(game):
    game.ask("[answer_while_frozen(), start_timers(), fs.freeze(), large.update()]")
    began_s = game.until("is_waiting() and real_time.perf_counter()")
    game.until(f"real_time.perf_counter() > {began_s + 0.6}")
    game.ask("fs.thaw()")
    game.until("len({name for name, *_ in fired}) == 3")
    due_s = {"once": [0.8], "singleShot": [0.9], "repeating": [0.25 * n for n in range(1, 99)]}
    for name, games_s, qts_s in game.ask("fired"):
        assert games_s > 0.9 * due_s[name].pop(0) and qts_s == pytest.approx(games_s, abs=0.25)
    assert game.ask("[each.interval for each in dispatcher.registeredTimers(repeating)]") == [250]


def check_a_new_parent_and_a_resize(game):
    game.ask("move_to_a_window_of_its_own()")
    game.wait_for_window()
    shows(game, 0.2, 0.7, left=0)
    game.do("windowsize", game.window, 750, 480)
    game.wait_for_window()
    game.until("refresher().dashboard.frame_panel.history.area.right > 700")
    game.ask("[app.setQuitOnLastWindowClosed(False), large.close(), large.show()]")
    game.wait_for_window()
    shows(game, 0.2, 0.7, left=0)
    game.ask("fs.detach()")
    shows(game, 0, 0, left=0)


def test_a_program_that_paints_on_demand(start):
    game = start("qt_editor.py", "PySide6", QT_SCALE_FACTOR=str(SCALE))
    check_the_overlay_lives_without_paints(game)
    check_the_pointer_at_a_scale(game)
    check_timers_miss_a_freeze(game)
    check_a_new_parent_and_a_resize(game)
    game.ask("app.exit(7)")
    assert (game.process.wait(), complaints(game.stderr)) == (7, []), game.stderr
    assert "Traceback" not in game.stderr


def test_a_late_attach_to_a_loop_of_the_games_own(start):
    game = start("on_qt.py", "PyQt6", "window", "partial", "poll", attach="late")
    shows(game, 0.2, 0.6, left=0)
    desktop.do("key", "F3", "F3")
    shows(game, 0, 0, left=0)
    game.until("has_spans('present')")
    check_closing_while_frozen(game)


# Its objects die in the middle of the run, and it draws through calls that no host sees.
UNSEEN = """
import time, framescope
from PySide6 import QtCore, QtOpenGLWidgets, QtWidgets
class View(QtOpenGLWidgets.QOpenGLWidget):
    paints = 0
    def paintGL(self):
        self.context().functions().glClearColor(0.2, 0.4, 0.6, 1)
        self.context().functions().glClear(0x4000)
        self.paints += 1
        if self.paints == self.bad_paint:
            raise ValueError("the game's own")
        if self.paints == 15:
            QtWidgets.QApplication.exit()
def main(bad_paint):
    view = View()
    view.bad_paint = bad_paint
    view.resize(320, 240)
    view.show()
    timer = QtCore.QTimer(interval=40, timeout=view.update)
    timer.start()
    app.exec()
    if bad_paint:
        time.sleep(0.05)  # or Qt would put the paint off
        view.bad_paint = view.paints + 1
        try:
            view.repaint()
        except ValueError:
            print("caught", framescope.snapshot().budget_ns)
app = QtWidgets.QApplication([])
screen = app.primaryScreen()
main(None)
assert not app.allWidgets() and screen.size()
main(5)
"""


def test_an_exception_a_destroyed_view_and_drawing_that_no_host_sees(tmp_path):
    (tmp_path / "game.py").write_text(UNSEEN)
    files = ["--save", "run.json", "--screenshot", "shot.png"]
    done = framescope("run", *files, "game.py", cwd=tmp_path)
    assert (done.returncode, complaints(done.stderr)) == (0, []), done.stderr
    assert done.stderr.count("ValueError: the game's own") == done.stderr.count('File "') == 1
    assert done.stdout == "caught 40000000\n"
    events = load_events(tmp_path / "run.json")
    assert 26 <= len(slices(events, "frame")) <= 31
    assert len(slices(events, "gpu", "View (paint)")) > 15
    assert_tids_nest(events)
    assert 0.2 < covered(np.asarray(Image.open(tmp_path / "shot.png")).astype(int)) < 0.9


# A key reaches it in a freeze, which another thread then ends by a detach.
DETACHES = """
import threading, time, framescope as fs
from framescope.api import runtime
from PySide6 import QtCore, QtGui, QtOpenGLWidgets, QtWidgets
fs.attach()
class View(QtOpenGLWidgets.QOpenGLWidget):
    def paintGL(self): pass
    def keyPressEvent(self, event):
        QtCore.QTimer.singleShot(50, app.quit)
        raise RuntimeError("the game's own")
def meddle():
    fs.freeze()
    while not runtime.attachment.stage.is_waiting:
        time.sleep(0.01)
    app.postEvent(handle, QtGui.QKeyEvent(QtCore.QEvent.KeyPress, 87, QtCore.Qt.NoModifier))
    time.sleep(0.3)
    fs.detach()
app = QtWidgets.QApplication([])
view = View()
view.resize(400, 300)
view.show()
handle = view.windowHandle()
timer = QtCore.QTimer(interval=20, timeout=view.update)
timer.start()
threading.Thread(target=meddle).start()
app.exec()
"""


def test_a_held_keys_exception_shows_and_another_thread_may_detach():
    done = run([sys.executable, "-c", DETACHES])
    assert done.returncode == done.stderr.count("QObject") == 0, done.stderr
    assert done.stderr.count("RuntimeError: ") == done.stderr.count("the game's own") == 1, (
        done.stderr
    )
