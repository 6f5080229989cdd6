"""Whether the compiler that setuptools would call is installed."""

import os
import shlex
import shutil
import subprocess
import sys
import sysconfig


def _has_visual_studio() -> bool:
    import setuptools  # noqa: F401, I001 (it supplies distutils)
    from distutils.ccompiler import new_compiler

    try:
        new_compiler(compiler="msvc").initialize()
    except Exception:  # its class differs between releases of setuptools
        return False
    return True


def is_installed() -> bool:
    platform = sysconfig.get_platform()
    if platform.startswith("win"):  # not MSYS2's Python, which is "mingw"
        return _has_visual_studio()
    command = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")
    path = shutil.which(command[0])
    if sys.platform == "darwin" and path and path.startswith("/usr/bin/"):
        # Without the command line tools, that is a stub which opens a dialog.
        asked = subprocess.run(["/usr/bin/xcode-select", "--print-path"], capture_output=True)
        return asked.returncode == 0
    return path is not None
