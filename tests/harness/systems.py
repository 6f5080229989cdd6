"""The markers that skip a test on a system. Each takes what that system lacks, in words."""

import ctypes
import sys

import pytest

IS_WINE = sys.platform == "win32" and hasattr(ctypes.WinDLL("ntdll"), "wine_get_version")
SKIPS_HERE = {
    "linux_only": sys.platform != "linux",
    "not_on_windows": sys.platform == "win32",
    "not_on_macos": sys.platform == "darwin",
    "not_under_wine": IS_WINE,
}

needs_wgpu = pytest.mark.not_under_wine("wgpu's DLL does not load")
needs_acceleration = pytest.mark.not_on_windows("a renderer behind a window's surface")


def steers_mesa(test):
    """Mark a test that sets Mesa's variables for a child, such as GALLIUM_DRIVER."""
    test = pytest.mark.not_on_macos("Mesa")(test)
    return pytest.mark.not_under_wine("a child's variables do not reach Mesa")(test)


def why_skipped(item):
    """Return the reason to skip a collected test on this system, or None."""
    for marker in item.iter_markers():
        if marker.name in SKIPS_HERE:
            (reason,) = marker.args
            if SKIPS_HERE[marker.name]:
                return f"{marker.name}: {reason}"
    return None
