"""`framescope attach PID`: has a running Python process call fs.attach()."""

import dataclasses
import os
import re
import shutil
import sys
import tempfile

from framescope.cli.capture_request import CaptureRequest
from framescope.cli.terminal import UsageError, say
from framescope.core import real_threads, real_time
from framescope.options import Options

PATIENCE_S = 20

# Runs in the game. Our folders go last on its path, so that its own packages still win.
_SCRIPT = """\
import os, sys
try:
    sys.path += [folder for folder in {folders!a} if folder not in sys.path]
    import framescope
    from framescope.runtime import runtime
    outcome = "already" if runtime.attachment else "attached"
    framescope.attach(**{options!a})
    if not runtime.attachment.has_host:
        outcome = "no library"
    runtime.saves.with_sources |= {sources!a}
    if {stop!a}:
        outcome = "stopped" if framescope.stop_capture() else "no capture"
    if request := {request!a}:
        framescope.start_capture(request.pop("path"), **request)
        outcome = "capturing"
except Exception as error:
    outcome = ascii(error)
try:
    with open({answer!a}, "w") as file:
        file.write(outcome + "\\n")
except OSError:
    pass
"""
_OUTCOMES = {
    "attached": "attached to process {pid}",
    "already": "process {pid} has framescope attached already",
    "no library": "attached to process {pid}, which has imported no library that framescope hooks",
    "capturing": "process {pid} is capturing",
    "stopped": "process {pid} is finishing its capture",
    "no capture": "process {pid} was not capturing",
}
_PERMISSION_REMEDIES = {
    "linux": "use sudo, or allow it with `sudo sysctl kernel.yama.ptrace_scope=0`; "
    "a container needs --cap-add=SYS_PTRACE",
    "darwin": "use sudo",
    "win32": "use a terminal that runs as administrator",
}


def attach(
    pid: int, options: Options, stream: CaptureRequest | None, stop: bool, sources: bool
) -> None:
    if not hasattr(sys, "remote_exec"):
        raise UsageError(
            "attach needs Python 3.14 or later, for both framescope and the game, and this is "
            f"{sys.version_info.major}.{sys.version_info.minor}. Use `framescope run` instead"
        )
    folder = tempfile.mkdtemp(prefix="framescope-")
    script, answer = (os.path.join(folder, name) for name in ("attach.py", "answer"))
    is_pending = False
    try:
        with open(script, "w") as file:
            settings = dataclasses.asdict(options)
            request = stream._asdict() if stream else None
            file.write(
                _SCRIPT.format(
                    folders=_our_folders(),
                    options=settings,
                    answer=answer,
                    request=request,
                    stop=stop,
                    sources=sources,
                )
            )
        _hand_over(pid, folder, script)
        _send(pid, script)
        is_pending = True
        outcome = _wait_for(answer, pid)
        is_pending = False
    finally:
        if is_pending:  # the game may still come to it, and would report a missing file
            open(script, "w").close()
        else:
            shutil.rmtree(folder, ignore_errors=True)
    if outcome not in _OUTCOMES:
        raise UsageError(f"process {pid} could not do it: {outcome}")
    say(_OUTCOMES[outcome].format(pid=pid))


def _our_folders() -> list[str]:
    import framescope

    ours = os.path.dirname(os.path.dirname(framescope.__file__))
    return [ours, *(f for f in sys.path if f.endswith(("site-packages", "dist-packages")))]


def _hand_over(pid: int, *paths: str) -> None:
    """Under sudo, the game must be able to read what root wrote."""
    if sys.platform != "win32" and not os.geteuid():
        process = f"/proc/{pid}"
        owner = os.stat(process).st_uid if os.path.exists(process) else os.getenv("SUDO_UID", 0)
        for path in paths:
            os.chown(path, int(owner), -1)


def _send(pid: int, script: str) -> None:
    try:
        getattr(sys, "remote_exec")(pid, script)  # noqa: B009
    except (OSError, RuntimeError, OverflowError) as error:
        raise UsageError(f"cannot attach to process {pid}: {_why(pid, error)}") from None


def _why(pid: int, error: BaseException) -> str:
    causes: list[BaseException] = [error]
    while cause := causes[-1].__cause__ or causes[-1].__context__:
        causes.append(cause)
    is_denied = any(isinstance(each, PermissionError) for each in causes)
    if sys.platform != "win32":
        try:
            os.kill(pid, 0)
        except (ProcessLookupError, OverflowError):
            return "there is no such process"
        except PermissionError:
            is_denied = True
    if is_denied:
        return f"permission denied; {_PERMISSION_REMEDIES.get(sys.platform, 'use sudo')}"
    if re.search("not enabled|disabled", str(error)):
        return "it was started with remote debugging turned off"
    return (
        f"it must run Python {sys.version_info.major}.{sys.version_info.minor}, as we do ({error})"
    )


def _wait_for(answer: str, pid: int) -> str:
    deadline_s = real_time.monotonic() + PATIENCE_S
    while real_time.monotonic() < deadline_s:
        real_threads.sleep(0.05)
        if os.path.exists(answer):
            with open(answer) as file:
                if (outcome := file.read()).endswith("\n"):
                    return outcome.strip()
    raise UsageError(
        f"process {pid} did not answer in {PATIENCE_S} s: its main thread is stopped, or blocked "
        "outside Python. Bring the game to life and try again"
    )
