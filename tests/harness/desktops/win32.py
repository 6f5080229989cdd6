"""The desktop of Windows, or of Wine. Tests take its pointer and its focus."""

import ctypes
from ctypes import wintypes

from harness.desktops.actions import Desktop, Placement

user32 = ctypes.WinDLL("user32")
Visitor = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.HWND, wintypes.LPARAM)

MOVE, WHEEL = 0x1, 0x800
BUTTON_DOWN = {1: 0x2, 2: 0x20, 3: 0x8}  # the next bit is the release
EXTENDED_KEY, KEY_UP = 0x1, 0x2
SW_MINIMIZE, SW_RESTORE = 6, 9
SWP_NOMOVE = 0x2
WM_CLOSE = 0x10
KEYS = {"BackSpace": 0x08, "Tab": 0x09, "Return": 0x0D, "Escape": 0x1B, "space": 0x20}
KEYS |= {"shift": 0x10, "ctrl": 0x11, "alt": 0x12, **{f"F{n}": 0x6F + n for n in range(1, 13)}}
EXTENDED_KEYS = {"End": 0x23, "Home": 0x24, "Left": 0x25, "Up": 0x26, "Right": 0x27, "Down": 0x28}


def _size(window, get_rectangle):
    area = wintypes.RECT()
    get_rectangle(window, ctypes.byref(area))
    return area.right - area.left, area.bottom - area.top


class Win32Desktop(Desktop):
    def screen_size(self):
        return user32.GetSystemMetrics(0), user32.GetSystemMetrics(1)

    def find_window(self, pid):
        found = []

        def visit(window, _):
            owner, corner = wintypes.DWORD(), wintypes.POINT()
            user32.GetWindowThreadProcessId(window, ctypes.byref(owner))
            if owner.value == pid and user32.IsWindowVisible(window):
                user32.ClientToScreen(window, ctypes.byref(corner))
                size = _size(window, user32.GetClientRect)
                found.append(Placement(window, corner.x, corner.y, *size))
            return True

        user32.EnumWindows(Visitor(visit), 0)
        return max(found, key=lambda each: each.width, default=None)

    def windowfocus(self, window):
        if user32.GetForegroundWindow() != window:
            self.mousemove_relative("--", 0, 0)  # only the source of the last input may give focus
            user32.SetForegroundWindow(window)

    def windowsize(self, window, width, height):
        outer_width, outer_height = _size(window, user32.GetWindowRect)
        inner_width, inner_height = _size(window, user32.GetClientRect)
        size = width + outer_width - inner_width, height + outer_height - inner_height
        user32.SetWindowPos(window, None, 0, 0, *size, SWP_NOMOVE)

    def windowunmap(self, window):
        user32.ShowWindow(window, SW_MINIMIZE)

    def windowmap(self, window):
        user32.ShowWindow(window, SW_RESTORE)

    def request_close(self, window):
        user32.PostMessageW(window, WM_CLOSE, 0, 0)

    def mousemove(self, x, y):
        user32.SetCursorPos(x, y)

    def mousemove_relative(self, _end_of_flags, x, y):
        user32.mouse_event(MOVE, x, y, 0, None)

    def button(self, number, is_down):
        flag = BUTTON_DOWN[number]
        user32.mouse_event(flag if is_down else flag << 1, 0, 0, 0, None)

    def wheel(self, notches):
        user32.mouse_event(WHEEL, 0, 0, 120 * notches, None)

    def press(self, name, is_down):
        code = (KEYS | EXTENDED_KEYS).get(name) or ord(name.upper())
        flags = (EXTENDED_KEY if name in EXTENDED_KEYS else 0) | (0 if is_down else KEY_UP)
        user32.keybd_event(code, user32.MapVirtualKeyW(code, 0), flags, None)
