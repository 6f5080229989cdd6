"""The C and the Python agree on what they share."""

import ast
import re
import runpy
import sys
from pathlib import Path

from framescope.core import _native

ROOT = Path(__file__).parents[2]


def test_the_header_of_constants_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/write-constants"))
    written = script["HEADER"].read_text(encoding="utf-8")
    assert written == script["header_text"](), "run scripts/write-constants"


def test_one_header_knows_the_python_version():
    marks = re.compile(r"PY_VERSION_HEX|SINCE_PYTHON|Py_BUILD_CORE|pycore_|\b_Py[A-Z_]")
    files = (ROOT / "profiler_core/native").rglob("*.[ch]")
    assert [file.name for file in files if marks.search(file.read_text("utf-8"))] == ["cpython.h"]


def declared(body):
    """Return the public names of a stub's module or class, each with its node."""
    named = {
        getattr(getattr(node, "target", 0), "id", getattr(node, "name", "_")): node for node in body
    }
    return {name: node for name, node in named.items() if not name.startswith("_")}


def public(owner):
    return {name for name in vars(owner) if not name.startswith("_")}


def test_the_stub_names_just_what_the_extension_has():
    stub = declared(ast.parse((ROOT / "profiler_core/_native.pyi").read_text("utf-8")).body)
    assert set(stub) == public(_native)
    for name, node in stub.items():
        if isinstance(node, ast.ClassDef):
            members = set(declared(node.body))
            if name == "Tracer":  # the rest is for the other way of tracing
                other = "(?<!may_un)hook|unseen" if sys.version_info >= (3, 12) else "^on_"
                members = {member for member in members if not re.search(other, member)}
            assert members == public(getattr(_native, name)), name
