"""Reads the source files that sites name.

A capture may come from anyone, so only Python source of a modest size is ever read.
"""

import os
import sys
import tokenize
from dataclasses import replace
from importlib.util import decode_source

from framescope.core.game_code import is_installed_or_pythons
from framescope.core.model.capture import Capture
from framescope.core.model.sites import Kind, Site
from framescope.core.own_imports import own_imports

MAX_FILE_BYTES = 2 << 20
MAX_FILES = 2000
_OUR_FOLDERS = tuple(
    os.path.join(folder, "")
    for package in ("framescope", "framescope.core")  # apart in a checkout
    for folder in sys.modules[package].__path__
)


def _is_local_source_name(path: str) -> bool:
    # On Windows, even looking at a path on another machine sends it the user's credentials.
    is_local = os.path.isabs(path) and not path.replace("/", "\\").startswith("\\\\")
    return is_local and path.endswith((".py", ".pyw"))


def is_source(path: str) -> bool:
    """Return whether `path` is a Python file on this machine."""
    return _is_local_source_name(path) and os.path.isfile(path)


def read(path: str) -> str | None:
    """Return the text of a Python file, which may lie in a zip file, or None."""
    if not _is_local_source_name(path):
        return None
    try:
        if not os.path.isfile(path):
            return _read_zipped(path)
        if os.path.getsize(path) > MAX_FILE_BYTES:
            return None
        with tokenize.open(path) as file:
            return file.read(MAX_FILE_BYTES)
    except (OSError, SyntaxError, ValueError):
        return None


def _read_zipped(path: str) -> str | None:
    archive = path
    while not os.path.exists(archive) and archive != os.path.dirname(archive):
        archive = os.path.dirname(archive)
    if not os.path.isfile(archive):
        return None
    with own_imports:
        import zipfile
        import zlib

    member = path[len(archive) + 1 :].replace(os.sep, "/")
    try:
        with zipfile.ZipFile(archive) as files, files.open(member) as file:
            source = file.read(MAX_FILE_BYTES + 1)
    except (zipfile.BadZipFile, zlib.error, KeyError, EOFError, RuntimeError):
        return None
    return decode_source(source) if len(source) <= MAX_FILE_BYTES else None


def _is_games(site: Site) -> bool:
    if site.kind in (Kind.GC, Kind.IMPORT):  # these start in anyone's code
        return not (is_installed_or_pythons(site.file) or site.file.startswith(_OUR_FOLDERS))
    return site.kind not in (Kind.LIBRARY, Kind.OVERLAY)


def with_sources(capture: Capture) -> Capture:
    """Return `capture` with the game's source files embedded."""
    sites = [site for _, site in capture.sites.items() if _is_games(site)]
    paths = sorted({site.file for site in sites} - capture.sources.keys())[:MAX_FILES]
    found = {path: text for path in paths if (text := read(path)) is not None}
    return replace(capture, sources={**capture.sources, **found})
