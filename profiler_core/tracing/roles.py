"""What each function is to the tracer: the game's, a library's, or not worth a span."""

from collections.abc import Sequence
from enum import IntEnum
from fnmatch import fnmatchcase
from types import CodeType

from framescope.core.game_code import is_within
from framescope.core.recorder.state import RecordingState

CO_OPTIMIZED = 1  # only the bodies of modules and classes lack it
_INLINE = {"<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>"}
_PLUMBING = ("importlib", "_frozen_importlib", "_frozen_importlib_external", "typing", "contextlib")


class Role(IntEnum):
    """What a function is to the tracer."""

    IGNORED = 0
    GAME = 1
    PART_OF_GAME = 2  # no span of its own, but its calls are the game's
    LIBRARY = 3  # a span where the game calls it
    LOOP = 4  # a library's too, and what it calls outside the loop is a phase, with a span


class Roles:
    """Gives functions their roles, by --include and --exclude too."""

    def __init__(
        self, recording: RecordingState, include: Sequence[str], exclude: Sequence[str]
    ) -> None:
        self.game_code = recording.game_code
        self._decorated = recording.decorated
        self._include, self._exclude = include, exclude

    def of(self, code: CodeType, module: str) -> Role:
        game_code, name, file = self.game_code, code.co_qualname, code.co_filename
        if game_code.is_ours(module) or self.excludes(module, name, file):
            return Role.IGNORED
        is_inline = code.co_name in _INLINE or not code.co_flags & CO_OPTIMIZED
        if game_code.is_game(code, module) or _matches(self._include, module, name, file):
            has_own_span = (file, code.co_firstlineno) in self._decorated
            is_part = has_own_span or (is_inline and name != "<module>")
            return Role.PART_OF_GAME if is_part else Role.GAME
        if is_inline or file == "<string>" or any(is_within(module, each) for each in _PLUMBING):
            return Role.IGNORED
        return Role.LOOP if game_code.is_loop(module) else Role.LIBRARY

    def excludes(self, module: str, name: str, file: str = "") -> bool:
        return _matches(self._exclude, module, name, file)


def _matches(patterns: Sequence[str], module: str, name: str, file: str) -> bool:
    if not patterns:
        return False
    texts = (name, module, f"{module}.{name}", file.replace("\\", "/"))
    return any(
        fnmatchcase(text, form)
        for pattern in patterns
        for form in (pattern, f"{pattern}.*", f"*/{pattern}")
        for text in texts
    )
