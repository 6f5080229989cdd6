"""The desktop of macOS. The terminal needs the rights to Accessibility and Screen Recording."""

import subprocess

import Quartz

from harness.desktops.actions import Desktop, Placement

TITLE_BAR = 28  # points, which a window's bounds include
BUTTONS = {
    1: (Quartz.kCGMouseButtonLeft, Quartz.kCGEventLeftMouseDown, Quartz.kCGEventLeftMouseUp),
    2: (Quartz.kCGMouseButtonCenter, Quartz.kCGEventOtherMouseDown, Quartz.kCGEventOtherMouseUp),
    3: (Quartz.kCGMouseButtonRight, Quartz.kCGEventRightMouseDown, Quartz.kCGEventRightMouseUp),
}
# Positions on an ANSI keyboard. A question mark stands for a key that has no letter.
KEYS = {
    letter: code for code, letter in enumerate("asdfhgzxcv?bqweryt123465=97-80]ou[ip?lj'k;?,/nm")
}
KEYS |= {"Return": 36, "Tab": 48, "space": 49, "BackSpace": 51, "Escape": 53}
KEYS |= {"shift": 56, "alt": 58, "ctrl": 59, "Home": 115, "End": 119}
KEYS |= {"Left": 123, "Right": 124, "Down": 125, "Up": 126}
KEYS |= {"F1": 122, "F2": 120, "F3": 99, "F4": 118, "F5": 96, "F6": 97}


def _post(event):
    Quartz.CGEventPost(Quartz.kCGHIDEventTap, event)


def _pointer():
    return Quartz.CGEventGetLocation(Quartz.CGEventCreate(None))


def _tell(pid, order):
    process = f"(first process whose unix id is {pid})"
    script = f'tell application "System Events" to tell {process} to {order}'
    subprocess.run(["osascript", "-e", script], check=True, capture_output=True)


class QuartzDesktop(Desktop):
    """A window is known by the number of its process."""

    def __init__(self):
        self._is_dragging = False

    def screen_size(self):
        size = Quartz.CGDisplayBounds(Quartz.CGMainDisplayID()).size
        return int(size.width), int(size.height)

    def find_window(self, pid):
        shown = Quartz.kCGWindowListOptionOnScreenOnly
        for each in Quartz.CGWindowListCopyWindowInfo(shown, Quartz.kCGNullWindowID):
            if each["kCGWindowOwnerPID"] == pid and each["kCGWindowLayer"] == 0:
                bounds = each["kCGWindowBounds"]
                x, y, width, height = (int(bounds[key]) for key in ("X", "Y", "Width", "Height"))
                return Placement(pid, x, y + TITLE_BAR, width, height - TITLE_BAR)
        return None

    def windowfocus(self, pid):
        _tell(pid, "set frontmost to true")

    def windowsize(self, pid, width, height):
        _tell(pid, f"set size of window 1 to {{{width}, {height + TITLE_BAR}}}")

    def windowunmap(self, pid):
        _tell(pid, 'set value of attribute "AXMinimized" of window 1 to true')

    def windowmap(self, pid):
        _tell(pid, 'set value of attribute "AXMinimized" of window 1 to false')

    def request_close(self, pid):
        _tell(pid, 'click (first button of window 1 whose subrole is "AXCloseButton")')

    def mousemove(self, x, y):
        now = _pointer()
        self.mousemove_relative("--", round(x - now.x), round(y - now.y))

    def mousemove_relative(self, _end_of_flags, x, y):
        now = _pointer()
        kind = Quartz.kCGEventLeftMouseDragged if self._is_dragging else Quartz.kCGEventMouseMoved
        event = Quartz.CGEventCreateMouseEvent(None, kind, (now.x + x, now.y + y), 0)
        Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventDeltaX, x)
        Quartz.CGEventSetIntegerValueField(event, Quartz.kCGMouseEventDeltaY, y)
        _post(event)

    def button(self, number, is_down):
        button, down, up = BUTTONS[number]
        if number == 1:
            self._is_dragging = is_down
        _post(Quartz.CGEventCreateMouseEvent(None, down if is_down else up, _pointer(), button))

    def wheel(self, notches):
        _post(Quartz.CGEventCreateScrollWheelEvent(None, Quartz.kCGScrollEventUnitLine, 1, notches))

    def press(self, name, is_down):
        _post(Quartz.CGEventCreateKeyboardEvent(None, KEYS[name], is_down))
