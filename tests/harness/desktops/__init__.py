"""Real input, windows and screen pictures, through each system's own calls."""

import sys

if sys.platform == "win32":
    from harness.desktops.win32 import Win32Desktop as SystemDesktop
elif sys.platform == "darwin":
    from harness.desktops.quartz import QuartzDesktop as SystemDesktop
else:
    from harness.desktops.x11 import X11Desktop as SystemDesktop

desktop = SystemDesktop()
