"""Recognises a script that is written for Pygame Zero's `pgzrun` command."""

import ast
import codecs
import re
import symtable
import sys
from collections.abc import Iterator

from framescope.hosts.registry import WATCHED

_HOOK = re.compile(rb"^def +(draw|update|on_(?:mouse|key)_[a-z]+) *\(", re.MULTILINE)
_OWN_LOOP = re.compile(rb"^[^#\n]*(?:\bgo *\(|\bdisplay\.(?:flip|update) *\()", re.MULTILINE)
_BUILTINS = frozenset(
    (
        "Actor",
        "animate",
        "clock",
        "images",
        "keyboard",
        "keys",
        "mouse",
        "music",
        "screen",
        "sounds",
    )
)
_ITS_PACKAGES = frozenset(("pgzero", "pgzrun"))
_OTHER_LIBRARIES = (WATCHED | {"turtle"}) - {"pygame"}


def _symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    """Yield each use of a global name, in any function."""
    yield from (symbol for symbol in table.get_symbols() if symbol.is_global())
    for inner in table.get_children():
        yield from _symbols(inner)


def _imports(tree: ast.Module) -> tuple[set[str], set[str]]:
    """Return the packages that are imported, and those of them that are imported with `*`."""
    packages, starred = set(), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            packages |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            packages.add(package := (node.module or "").partition(".")[0])
            starred |= {package for alias in node.names if alias.name == "*"}
    return packages, starred


def needs_pgzrun(source: bytes) -> bool | None:
    """Return whether `source` has a draw() or the like that only Pygame Zero would ever call.

    A script that ends with pgzrun.go() runs by itself. Return None for one that we are unsure of.
    """
    hooks = {name.decode() for name in _HOOK.findall(source.removeprefix(codecs.BOM_UTF8))}
    if not hooks or _OWN_LOOP.search(source):
        return False
    try:
        tree = ast.parse(source)
        symbols = list(_symbols(symtable.symtable(ast.unparse(tree), "game", "exec")))
    except (SyntaxError, ValueError, RecursionError):
        return False
    read = {each.get_name() for each in symbols if each.is_referenced()}
    bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    packages, starred = _imports(tree)
    if hooks <= read or packages & _OTHER_LIBRARIES:
        return False
    may_come_by_star = starred - sys.stdlib_module_names - {"pygame"}
    is_sure = packages & _ITS_PACKAGES or ((read - bound) & _BUILTINS and not may_come_by_star)
    return True if is_sure else None
