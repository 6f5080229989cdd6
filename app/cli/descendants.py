"""Tells whether a process below this one is still running, and how it ended."""

import contextlib
import os
import sys

if sys.platform == "win32":
    import _winapi

    class Descendants:
        def __init__(self) -> None:
            self._handles: dict[int, int] = {}  # while one is open, no other process gets its id

        def follow(self, pid: int) -> None:
            if pid not in self._handles:
                query_limited_information = 0x1000
                with contextlib.suppress(OSError):  # it has ended
                    rights = _winapi.SYNCHRONIZE | query_limited_information
                    self._handles[pid] = _winapi.OpenProcess(rights, False, pid)

        def exit_code(self, pid: int) -> int | None:
            """Return None while it runs. Then return its code once, or 0 if that is unknown."""
            if (handle := self._handles.get(pid)) is None:
                return 0
            if _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_TIMEOUT:
                return None
            code = _winapi.GetExitCodeProcess(handle)
            _winapi.CloseHandle(self._handles.pop(pid))
            return code - (1 << 32) if code >> 31 else code  # as sys.exit() takes it

else:

    class Descendants:
        def __init__(self) -> None:
            self._codes: dict[int, int | None] = {}
            if sys.platform == "linux":  # orphans come to us, so we learn their codes
                import ctypes

                set_child_subreaper = 36
                ctypes.CDLL(None).prctl(set_child_subreaper, *map(ctypes.c_ulong, (1, 0, 0, 0)))

        def follow(self, pid: int) -> None:
            self._codes.setdefault(pid, None)

        def exit_code(self, pid: int) -> int | None:
            """Return None while it runs. Then return its code once, or 0 if that is unknown.

            A signal that ended it comes back as a negative number.
            """
            self._reap()
            if self._codes.get(pid) is None:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, 0)
                    return None
            return self._codes.pop(pid, 0) or 0

        def _reap(self) -> None:
            with contextlib.suppress(ChildProcessError):
                while True:
                    pid, status = os.waitpid(-1, os.WNOHANG)
                    if not pid:
                        return
                    if pid in self._codes:
                        self._codes[pid] = os.waitstatus_to_exitcode(status)
