"""A private X server, so that tests never move the developer's pointer."""

import contextlib
import ctypes
import os
import shutil
import subprocess

from PIL import ImageGrab

from harness.desktops.actions import Desktop, Placement
from harness.waiting import PATIENCE_S

WIDTH, HEIGHT = 1920, 1080
CLIENT_MESSAGE, CLOSE_ATOMS = 33, (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")


@contextlib.contextmanager
def xvfb(depth=24):
    for program in ("Xvfb", "xdotool"):
        assert shutil.which(program), f"{program} is missing: scripts/test installs it"
    read_end, write_end = os.pipe()
    screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x{depth}", "-cc", "4"]  # TrueColor at any depth
    command = ["Xvfb", "-displayfd", str(write_end), "-noreset", *screen]
    server = subprocess.Popen(command, pass_fds=[write_end], stderr=subprocess.DEVNULL)
    os.close(write_end)
    try:
        with os.fdopen(read_end) as pipe:
            number = pipe.readline().strip()
        assert number, "Xvfb did not start"
        yield f":{number}"
    finally:
        server.terminate()
        server.wait()


def xdotool(*arguments):
    command = ["xdotool", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _placement(window):
    lines = xdotool("getwindowgeometry", "--shell", window).split()
    found = dict(line.lower().split("=") for line in lines)
    return Placement(*(int(found[name]) for name in Placement._fields))


class X11Desktop(Desktop):
    @contextlib.contextmanager
    def session(self):
        with xvfb() as name:
            yield {"DISPLAY": name, "SDL_VIDEODRIVER": "x11", "XDG_SESSION_TYPE": "x11"}

    def do(self, action, *arguments):
        if action == "click":  # after which xdotool would sleep for 100 ms
            arguments = "--delay", 1, *arguments
        xdotool(action, *arguments)

    def request_close(self, window):
        """As a window manager does. xdotool would destroy the window."""
        x11, word = ctypes.CDLL("libX11.so.6"), ctypes.c_long
        x11.XOpenDisplay.restype = x11.XInternAtom.restype = word
        display = word(x11.XOpenDisplay(None))
        kind, request = (x11.XInternAtom(display, name, 0) for name in CLOSE_ATOMS)
        message = (word * 24)(CLIENT_MESSAGE, 0, 0, 0, window, kind, 32, request)
        x11.XSendEvent(display, word(window), 0, word(0), message)
        x11.XCloseDisplay(display)

    def screen_size(self):
        return WIDTH, HEIGHT

    def find_window(self, pid):
        """The only one shown: not every library gives its windows a title or a process."""
        shown = xdotool("search", "--onlyvisible", "--maxdepth", 1, "").split()
        return next((each for each in map(_placement, shown) if each.width < WIDTH), None)

    def grab(self, placement):
        return ImageGrab.grab(placement.box, xdisplay=os.environ["DISPLAY"])
