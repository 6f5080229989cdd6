"""The copy of GLFW that comes with imgui-bundle, and is loaded with Dear ImGui."""

import contextlib
import importlib.util
import os
import sys
from collections.abc import Iterator


def folders() -> list[str]:
    """Return imgui-bundle's folders, without importing it."""
    package = importlib.util.find_spec("imgui_bundle")
    return list(package.submodule_search_locations or ()) if package else []


def find(name: str) -> str | None:
    """Return the path of imgui-bundle's library `name`, if it has one."""
    paths = (os.path.join(folder, name) for folder in folders())
    return next(filter(os.path.exists, paths), None)


@contextlib.contextmanager
def shared_with_pyglfw() -> Iterator[None]:
    """On macOS, have an `import glfw` inside take this copy.

    Two copies would define the same Objective-C classes. Elsewhere they live side by side, and on
    Linux pyGLFW must keep its own, since this one lacks Wayland.
    """
    is_wanted = sys.platform == "darwin" and "PYGLFW_LIBRARY" not in os.environ
    path = find("libglfw.3.dylib") if is_wanted else None
    if path:
        os.environ["PYGLFW_LIBRARY"] = path
    try:
        yield
    finally:
        if path:
            os.environ.pop("PYGLFW_LIBRARY", None)
