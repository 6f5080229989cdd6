"""The clipboard and the editor. A path may come from a stranger's capture, so it only ever goes
to a known editor, as one argument, and only if it is a Python file that exists."""

import os
import shlex
import shutil
import subprocess
import threading

from framescope.core.formats import sources

_GOTO = ("--goto", "{file}:{line}")
_JETBRAINS = ("--line", "{line}", "{file}")
_EDITORS = {
    **dict.fromkeys(("code", "codium", "cursor"), _GOTO),
    **dict.fromkeys(("subl", "zed"), ("{file}:{line}",)),
    **dict.fromkeys(("pycharm", "charm", "idea", "kate"), _JETBRAINS),
    **dict.fromkeys(("gvim", "emacs", "gedit", "geany"), ("+{line}", "{file}")),
}
_CLIPBOARDS = (("wl-copy",), ("xclip", "-selection", "clipboard"), ("pbcopy",), ("clip",))
_SHELL_CHARACTERS = set('&|<>^%!"')  # Windows runs code.cmd through its shell


def _start(command: list[str], given: str = "") -> None:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    data = given.encode(errors="replace")
    threading.Thread(target=process.communicate, args=[data], daemon=True).start()


def copy(text: str) -> bool:
    """For a window library that has no clipboard call."""
    for command in _CLIPBOARDS:
        if shutil.which(command[0]) and (command[0] != "wl-copy" or os.getenv("WAYLAND_DISPLAY")):
            _start(list(command), text)
            return True
    return False


def _editor_command() -> list[str] | None:
    words = shlex.split(os.environ.get("FRAMESCOPE_EDITOR", ""), posix=os.name != "nt")
    if any("{file}" in word for word in words):
        return words
    if words:
        name = os.path.splitext(os.path.basename(words[0]))[0]
        return [*words, *_EDITORS.get(name, ("{file}",))]
    return next(
        ([path, *_EDITORS[name]] for name in _EDITORS if (path := shutil.which(name))), None
    )


def open_editor(file: str, line: int) -> str:
    """Returns what happened, in words."""
    if not sources.is_source(file) or (os.name == "nt" and _SHELL_CHARACTERS & set(file)):
        return "that is no Python file on this machine"
    try:
        if not (command := _editor_command()):
            return "no editor found: set FRAMESCOPE_EDITOR, such as to `code -g {file}:{line}`"
        _start([word.replace("{line}", str(line)).replace("{file}", file) for word in command])
    except (OSError, ValueError) as error:
        return f"cannot start the editor: {error}"
    return f"opened in {os.path.basename(command[0])}"
