"""Reads from a function's bytecode how it wrote one of its calls. The source may be gone."""

import functools
import opcode
import sys
from types import CodeType
from typing import NamedTuple

_FLAG_BITS = {  # the low bits of an argument that are no part of the name's index
    "LOAD_NAME": 0,
    "LOAD_METHOD": 0,
    "LOAD_GLOBAL": 1,
    "LOAD_ATTR": 1 if sys.version_info >= (3, 12) else 0,
    "LOAD_SUPER_ATTR": 2,
}
_VARIABLES = {"LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF"}
_MAX_SEARCHED = 2000  # units
# These may have the callee's position too. The last two give the keywords of a method's call.
_FILLERS = {"CACHE", "PUSH_NULL", "EXTENDED_ARG", "KW_NAMES", "LOAD_CONST"}


class _Place(NamedTuple):
    line: int | None
    end_line: int | None
    column: int | None
    end_column: int | None


class _Same:
    """A cache's key for a code object, whose own hash takes as long as reading it."""

    def __init__(self, code: CodeType) -> None:
        self.code = code

    def __hash__(self) -> int:
        return id(self.code)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.code is self.code


@functools.lru_cache(maxsize=8)
def _positions(same: _Same) -> list[tuple[int | None, ...]]:
    return list(same.code.co_positions())


def line_at(code: CodeType, unit: int) -> int:
    """Return the line of an instruction, given as an index in units of two bytes."""
    return _Place._make(_positions(_Same(code))[unit]).line or code.co_firstlineno


def columns_at(code: CodeType, unit: int) -> tuple[int, int] | None:
    """Return the columns at which an instruction's expression starts and ends, if it has any."""
    _, _, column, end_column = _positions(_Same(code))[unit]
    return None if column is None or end_column is None else (column, end_column)


def attribute_at(code: CodeType, unit: int) -> str:
    """Return the attribute that an instruction gets or sets, if it does."""
    bytecode = code.co_code
    while unit and opcode.opname[bytecode[2 * unit]] == "CACHE":  # 3.12 may stand past it
        unit -= 1
    name = opcode.opname[bytecode[2 * unit]]
    if name not in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
        return ""
    return code.co_names[_argument(bytecode, unit) >> _FLAG_BITS.get(name, 0)]


def called_name(code: CodeType, unit: int) -> str:
    """Return the last name before a call's parenthesis: "draw" for `self.batch.draw(x)`.

    It is empty for a call such as `handlers[key]()`.
    """
    positions, bytecode = _positions(_Same(code)), code.co_code
    call = _Place._make(positions[unit])
    for earlier in reversed(range(max(0, unit - _MAX_SEARCHED), unit)):
        name = opcode.opname[bytecode[2 * earlier]]
        if name in _FILLERS:
            continue
        place = _Place._make(positions[earlier])
        # What is called starts where the call does, and ends sooner.
        if (place.line, place.column) == (call.line, call.column) and place != call:
            argument = _argument(bytecode, earlier)
            if name in _VARIABLES:
                cells = [each for each in code.co_cellvars if each not in code.co_varnames]
                return [*code.co_varnames, *cells, *code.co_freevars][argument]
            return code.co_names[argument >> _FLAG_BITS[name]] if name in _FLAG_BITS else ""
    return ""


def _argument(bytecode: bytes, unit: int) -> int:
    is_extended = unit and bytecode[2 * unit - 2] == opcode.EXTENDED_ARG
    return bytecode[2 * unit + 1] | (_argument(bytecode, unit - 1) << 8 if is_extended else 0)
