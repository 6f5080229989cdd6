"""`framescope doctor`: what works on this machine, and how to mend the rest."""

import platform
import sys
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from typing import NamedTuple

from framescope.core import extension
from framescope.core.gpu.gl.api import GlApi
from framescope.core.gpu.gl.entry_points import Gl
from framescope.core.gpu.source import NoTimerError, QueryOptions
from framescope.core.notices import UnsupportedError
from framescope.core.recorder import cpu_time
from framescope.core.recorder.state import RecordingState
from framescope.core.tracing.sampler import Sampler
from framescope.hosts.registry import DISTRIBUTIONS
from framescope.runtime import runtime

_REINSTALL = "Reinstall framescope, which brings what it needs."
_NO_GL_REMEDY = (
    "Run it in a desktop session, or under `xvfb-run`, with a GL driver installed. "
    "On Debian and Ubuntu: apt install xvfb libgl1 libgl1-mesa-dri"
    if sys.platform == "linux"
    else "Run it in a desktop session, with the graphics card's own driver installed."
)


class Diagnosis(NamedTuple):
    subject: str
    fact: str
    remedy: str = ""


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _recorder() -> Diagnosis:
    if not extension.why_not:
        return Diagnosis("recorder", "C")
    return Diagnosis(
        "recorder",
        f"Python, whose scopes cost many times more, with no automatic spans ({extension.why_not})",
        f"For the C recorder, {extension.remedy}.",
    )


def _sampling() -> Diagnosis:
    if not extension.native:
        return Diagnosis("lines", "not sampled without the C recorder")
    problem = Sampler(RecordingState(runtime.profiler.backend)).problem
    return Diagnosis("lines", f"not sampled: {problem}" if problem else "sampled")


def _thread_clock() -> Diagnosis:
    if cpu_time.is_precise():
        return Diagnosis("CPU time", "known for each frame")
    return Diagnosis("CPU time", "unknown on this system, so a wait cannot be told from work")


def _overlay() -> Diagnosis:
    try:
        from framescope.dear_imgui.library import imgui
        from framescope.ui.refresher import Refresher  # noqa: F401
    except ImportError as error:
        remedy = f"{_REINSTALL} On Linux it also needs libX11 and libXext."
        return Diagnosis("overlay", f"cannot load: {error}", remedy)
    return Diagnosis("overlay", f"Dear ImGui {imgui.get_version()}")


def _graphics() -> Iterator[Diagnosis]:
    try:
        from framescope.viewer.gl_window import glfw, open_gl_window
    except ImportError as error:
        yield Diagnosis("GL driver", f"unknown, since glfw cannot load: {error}", _REINSTALL)
        return
    try:
        open_gl_window("framescope doctor", (64, 64), is_visible=False)
    except UnsupportedError as why:
        yield Diagnosis("GL driver", f"no window could be opened: {why}", _NO_GL_REMEDY)
        yield Diagnosis("GPU timer", "none without a GL driver; CPU recording works")
    else:
        yield from _context(Gl())
    finally:
        glfw.terminate()


def _context(gl: Gl) -> Iterator[Diagnosis]:
    yield Diagnosis("GL driver", f"{gl.renderer} ({gl.vendor}), OpenGL {gl.version_text}")
    try:
        source = GlApi(runtime.profiler.backend).open_source(QueryOptions())
    except NoTimerError as error:
        remedy = "GPU scopes record CPU time only. A newer driver may have a timer."
        yield Diagnosis("GPU timer", f"none: {error}", remedy)
    else:
        remedy = f"{source.warning}." if source.warning else ""
        yield Diagnosis("GPU timer", f"{source.name} queries, {source.bits} bits", remedy)


def report() -> None:
    libraries = [f"{name} {found}" for name in DISTRIBUTIONS if (found := _version(name))]
    findings = [
        Diagnosis(
            "framescope",
            f"{_version('framescope')}, Python {platform.python_version()}, {sys.platform}",
        ),
        _recorder(),
        _sampling(),
        _thread_clock(),
        *_graphics(),
        _overlay(),
        Diagnosis("libraries", ", ".join(libraries) or "none of those that we hook"),
    ]
    for subject, fact, remedy in findings:
        print(f"{subject:<11} {fact}")
        if remedy:
            print(f"{'':<11} -> {remedy}")
