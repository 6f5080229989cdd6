"""The markers that skip a test on a system. Each takes what that system lacks, in words."""

import ctypes
import sys

IS_WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
SKIPS_HERE = {
    "linux_only": sys.platform != "linux",
    "not_on_windows": sys.platform == "win32",
    "not_on_macos": sys.platform == "darwin",
    "not_under_wine": IS_WINE,
}


def why_skipped(item):
    """Return the reason to skip a collected test on this system, or None."""
    for marker in item.iter_markers():
        if marker.name in SKIPS_HERE:
            (reason,) = marker.args
            if SKIPS_HERE[marker.name]:
                return f"{marker.name}: {reason}"
    return None
