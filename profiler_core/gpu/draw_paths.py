"""Turns the stack at a draw into a path: the game's functions that get automatic GPU spans.

C hashes the stack at every draw and looks it up here, so Python runs once for each distinct stack.
"""

import opcode
import struct
import sys
from types import CodeType, FrameType
from typing import NamedTuple

from framescope.core.model.sites import Kind
from framescope.core.notices import Boundary
from framescope.core.recorder.state import RecordingState

MERGED_NAME = "(several functions, merged)"
MAX_CALLERS = 12  # in a path; a longer one loses its middle
MAX_STACK_LOOKED_AT = 96
MAX_PATHS = 4096  # distinct stacks; past this, all are forgotten
# Recursion can make a new stack for every draw. So only this many are looked into at once, and
# that allowance comes back slowly.
MAX_NEW_STACKS, NEW_STACKS_A_FRAME = 512, 4

PATH = struct.Struct("=iiii")  # its number, the drawing line's site, the merged site, its length
STEP = struct.Struct("=Qii")  # the code's address, and the two sites of a _Step
_SHOWN_IN_ITS_SCOPES = 1  # added to the address

_INLINE = ("<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>")
_LOOPS_BACK = {number for name, number in opcode.opmap.items() if "JUMP_BACKWARD" in name}


class _Step(NamedTuple):
    code: CodeType
    key: int  # draws share a span as long as this site stays the same
    function: int


def _stack(frame: FrameType | None) -> list[FrameType]:
    """Return `frame` and its callers, as far as C hashes them."""
    frames: list[FrameType] = []
    while frame and len(frames) < MAX_STACK_LOOKED_AT:
        frames.append(frame)
        frame = frame.f_back
    return frames


def _is_in_loop(frame: FrameType) -> bool:
    """Return whether some later instruction jumps back to before the one that is running."""
    code, argument = frame.f_code.co_code, 0
    for at in range(frame.f_lasti, len(code), 2):
        operation, argument = code[at], argument << 8 | code[at + 1]
        if operation in _LOOPS_BACK and at + 2 - 2 * argument <= frame.f_lasti:
            return True
        if operation != opcode.EXTENDED_ARG:
            argument = 0
    return False


class DrawPaths(dict[int, bytes]):
    """Packed paths, by the hash of their stacks."""

    def __init__(self, state: RecordingState) -> None:
        self.main_loops: set[CodeType] = set()
        self._state = state
        self._merged_site = state.sites.intern(MERGED_NAME, Kind.GPU)
        self._numbers: dict[tuple[int, ...], int] = {}
        self._hashed: dict[int, CodeType] = {}  # kept, so that no other code gets their addresses
        self._frame_number, self._allowance = state.frame_number, MAX_NEW_STACKS
        self.boundary = Boundary("naming automatic GPU spans")
        # The path of a stack that was not looked into. Its draws are merged.
        self.unknown = PATH.pack(0, self._merged_site, self._merged_site, 0)

    def __missing__(self, stack_hash: int) -> bytes:
        frames = self._state.frame_number - self._frame_number
        self._frame_number += frames
        self._allowance = min(self._allowance + frames * NEW_STACKS_A_FRAME, MAX_NEW_STACKS)
        if not self._allowance or self.boundary.failed:
            return self.unknown
        self._allowance -= 1
        with self.boundary:
            if len(self) >= MAX_PATHS - 1:
                self.forget()
            if stack := _stack(sys._getframe().f_back):
                self._hashed |= {id(frame.f_code): frame.f_code for frame in stack}
                self[stack_hash] = self._pack(stack)
        return self.get(stack_hash, self.unknown)

    def forget(self) -> None:
        self.clear()
        self._numbers.clear()
        self._hashed.clear()

    def _pack(self, stack: list[FrameType]) -> bytes:
        game_code, sites = self._state.game_code, self._state.sites
        drawer = game_code.drawer(stack[0])
        inner = stack[: stack.index(drawer)] if drawer in stack else stack
        function, *callers = self._callers(drawer, stack[len(inner) + 1 :])
        line_site = sites.locate(function.co_qualname, Kind.GPU, drawer)
        steps = [self._step(code) for code in (*reversed(callers), function)]
        # Each line that has a library draw gets a span, and so does each line of a script.
        modules = [frame.f_globals.get("__name__") for frame in inner]
        is_through_library = not all(map(game_code.is_ours, modules))
        if is_through_library or function.co_name == "<module>":
            steps[-1] = steps[-1]._replace(key=line_site)
        if len(steps) > MAX_CALLERS:
            del steps[MAX_CALLERS // 2 : -MAX_CALLERS // 2]
        addresses = [id(step.code) for step in steps]
        if is_through_library:
            addresses[-1] += _SHOWN_IN_ITS_SCOPES
        keys = tuple([step.key for step in steps])
        number = self._numbers.setdefault(keys, len(self._numbers) + 1)
        return PATH.pack(number, line_site, self._merged_site, len(steps)) + b"".join(
            [STEP.pack(at, s.key, s.function) for at, s in zip(addresses, steps, strict=True)]
        )

    def _callers(self, drawer: FrameType, outer: list[FrameType]) -> list[CodeType]:
        """Return the code of `drawer`, and the game's that led to it from the main loop."""
        game_code, codes = self._state.game_code, [drawer.f_code]
        if drawer.f_code in self.main_loops:
            return codes
        for frame in outer:
            code, module = frame.f_code, frame.f_globals.get("__name__")
            is_games = game_code.is_game(code, module)
            if is_games and codes[-1].co_name in _INLINE:
                codes[-1] = code
            if code in self.main_loops or code.co_name == "<module>":
                break
            if is_games and code is not codes[-1]:
                codes.append(code)
        return codes

    def _step(self, code: CodeType) -> _Step:
        name, file, line = code.co_qualname, code.co_filename, code.co_firstlineno
        site = self._state.sites.intern(name, Kind.GPU, file, line)
        return _Step(code, site, site)


class PresentStacks(dict[int, bytes]):
    """Finds the game's main loops, from each distinct stack at a present.

    They and their callers outlive the frame. Spans for them would only add rows, and count the
    time between the functions that draw.
    """

    def __init__(self, state: RecordingState, paths: DrawPaths) -> None:
        self._game_code, self._paths = state.game_code, paths

    def __missing__(self, stack_hash: int) -> bytes:
        paths = self._paths
        if len(self) < MAX_PATHS and not paths.boundary.failed:
            with paths.boundary:
                self[stack_hash] = paths.unknown
                self._find_loop(_stack(sys._getframe().f_back))
        return paths.unknown

    def _find_loop(self, stack: list[FrameType]) -> None:
        for frame in stack:
            if not self._game_code.is_ours(frame.f_globals.get("__name__")) and _is_in_loop(frame):
                if frame.f_code not in self._paths.main_loops:
                    self._paths.main_loops.add(frame.f_code)
                    self._paths.forget()
                return
