"""Compiles with the C compiler that the `ziglang` package holds."""

import os
import platform
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from setuptools import Extension
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

from build_backend import platform_compiler

REQUIREMENT = "ziglang~=0.17.1"  # its command line changes between minor releases
# Only systems for which it has a wheel: a requirement that cannot be met would stop the install.
_TARGETS = {
    "win-amd64": "x86_64-windows-gnu",
    "win-arm64": "aarch64-windows-gnu",
    "linux-x86_64": "x86_64-linux",
    "linux-aarch64": "aarch64-linux",
    "darwin-x86_64": "x86_64-macos",
    "darwin-arm64": "aarch64-macos",
}


def target() -> str | None:
    """Return Zig's name for this Python's system, if it has a wheel for it."""
    if sys.platform == "win32":
        return _TARGETS.get(sysconfig.get_platform())
    name = _TARGETS.get(f"{sys.platform}-{platform.machine()}") if sys.maxsize > 2**32 else None
    if name and sys.platform == "linux":
        libc, _ = platform.libc_ver()
        return f"{name}-gnu.2.17" if libc == "glibc" else f"{name}-musl"
    return name


def is_needed() -> bool:
    """Whether the platform's compiler is missing, and Zig could stand in for it."""
    is_wanted = os.environ.get("FRAMESCOPE_RECORDER", "").lower() != "python"
    has_gil = not sysconfig.get_config_var("Py_GIL_DISABLED")
    has_headers = Path(sysconfig.get_path("include"), "Python.h").is_file()
    can_serve = is_wanted and has_gil and has_headers and target() is not None
    return can_serve and not platform_compiler.is_installed()


def requirements() -> list[str]:
    return [REQUIREMENT] if is_needed() else []


def arguments(extension: Extension, output: str) -> list[str]:
    """Return the arguments for Zig that build `extension` for the running Python."""
    system = target() or ""
    words = ["cc", "-target", system, "-shared", "-O2", "-s", "-fwrapv", "-DNDEBUG", "-o", output]
    for folder in (*extension.include_dirs, *map(sysconfig.get_path, ("include", "platinclude"))):
        words += ["-I", folder]
    words += extension.sources
    if "windows" in system:
        library = Path(sys.base_prefix, "libs", f"python3{sys.version_info.minor}.lib")
        return [*words, "-DMS_WIN64=", str(library)]  # older headers define it only for MSVC
    if "macos" in system:
        return [*words, "-undefined", "dynamic_lookup"]
    return [*words, "-idirafter", "/usr/include"]  # Debian keeps the real pyconfig.h there


class BuildExtension(build_ext):
    def build_extension(self, extension: Extension) -> None:
        """Raise CompileError if it cannot be built, which an optional extension survives."""
        if is_needed():
            self._build_with_zig(extension)
        elif platform_compiler.is_installed():
            super().build_extension(extension)
        else:
            raise CompileError("there is no C compiler")

    def _build_with_zig(self, extension: Extension) -> None:
        output = Path(self.get_ext_fullpath(extension.name))
        output.parent.mkdir(parents=True, exist_ok=True)
        # Zig leaves a cache, and on Windows an import library, neither of which is wanted.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            built = Path(scratch, output.name)
            command = [sys.executable, "-m", "ziglang", *arguments(extension, str(built))]
            caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), scratch)
            if subprocess.run(command, env=caches | dict(os.environ)).returncode:
                raise CompileError("there is no C compiler, and Zig failed too")
            self.copy_file(str(built), str(output))
