"""The clipboard and the editor. A path may come from a stranger's capture, so it only ever goes
to a known editor, as one argument, and only if it is a Python file that exists."""

import os
import shlex
import shutil
import subprocess
import sys
import threading  # noqa: TID251  a green Popen needs a green thread

from framescope.core.formats import sources

_GOTO = ("--goto", "{file}:{line}")
_JETBRAINS = ("--line", "{line}", "{file}")
_EDITORS = {
    **dict.fromkeys(("code", "codium", "cursor"), _GOTO),
    **dict.fromkeys(("subl", "sublime_text", "zed"), ("{file}:{line}",)),
    **dict.fromkeys(("pycharm", "pycharm64", "charm", "idea", "idea64", "kate"), _JETBRAINS),
    "notepad++": ("-n{line}", "{file}"),
    **dict.fromkeys(("gvim", "emacs", "gedit", "geany"), ("+{line}", "{file}")),
}
_CLIPBOARDS = (("wl-copy",), ("xclip", "-selection", "clipboard"), ("pbcopy",), ("clip",))
_SHELL_CHARACTERS = set('&|<>^%!"')  # Windows runs code.cmd through its shell
_NO_CONSOLE = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def _start(command: list[str], given: str = "") -> None:
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, creationflags=_NO_CONSOLE
    )
    data = given.encode(errors="replace")
    threading.Thread(target=process.communicate, args=[data], daemon=True).start()


def copy(text: str) -> bool:
    """Copy `text` through a clipboard program. Return whether there is one."""
    for command in _CLIPBOARDS:
        if shutil.which(command[0]) and (command[0] != "wl-copy" or os.getenv("WAYLAND_DISPLAY")):
            _start(list(command), text)
            return True
    return False


def _words(command: str) -> list[str]:
    if os.path.isfile(command):  # a path with spaces, and no quotes
        return [command]
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":  # where backslashes and apostrophes belong to the path
        lexer.escape, lexer.quotes = "", '"'
    return list(lexer)


def _editor_command() -> list[str] | None:
    words = _words(os.environ.get("FRAMESCOPE_EDITOR", ""))
    program, *arguments = words or [next(filter(shutil.which, _EDITORS), "")]
    if not program:
        return None
    if not any("{file}" in word for word in arguments):
        name = os.path.splitext(os.path.basename(program))[0].lower()
        arguments += _EDITORS.get(name, ("{file}",))
    return [shutil.which(program) or program, *arguments]  # Windows itself finds no .cmd file


def open_editor(file: str, line: int) -> str:
    """Open `file` at `line`, and return what happened, in words."""
    if not sources.is_source(file):
        return "that is no Python file on this machine"
    try:
        if not (command := _editor_command()):
            return "no editor found: set FRAMESCOPE_EDITOR, such as to `code -g {file}:{line}`"
        editor = os.path.basename(command[0])
        if editor.lower().endswith((".cmd", ".bat")) and (unsafe := _SHELL_CHARACTERS & set(file)):
            return (
                f"{editor} cannot take a path with {min(unsafe)}: set FRAMESCOPE_EDITOR to an .exe"
            )
        _start([word.replace("{line}", str(line)).replace("{file}", file) for word in command])
    except (OSError, ValueError) as error:
        return f"cannot start the editor: {error}"
    return f"opened in {editor}"
