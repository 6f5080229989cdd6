"""The C and the Python agree on what they share."""

import re
import runpy
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_header_of_constants_is_up_to_date():
    script = runpy.run_path(str(ROOT / "scripts/write-constants"))
    written = script["HEADER"].read_text(encoding="utf-8")
    assert written == script["header_text"](), "run scripts/write-constants"


def test_one_header_knows_the_python_version():
    marks = re.compile(r"PY_VERSION_HEX|SINCE_PYTHON|Py_BUILD_CORE|pycore_|\b_Py[A-Z_]")
    files = (ROOT / "profiler_core/native").rglob("*.[ch]")
    assert [file.name for file in files if marks.search(file.read_text("utf-8"))] == ["cpython.h"]
