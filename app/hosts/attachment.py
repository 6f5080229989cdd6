"""What attach() sets up: the stage, and a host for each game library that appears."""

import importlib
import time
from types import ModuleType
from typing import TYPE_CHECKING

from framescope.core.notices import Boundary
from framescope.hosts.import_watch import ImportWatch
from framescope.hosts.stage import Stage
from framescope.options import Options

if TYPE_CHECKING:
    from framescope.runtime import Runtime

# The module to wait for, and its host.
HOSTS = {
    "glfw": "glfw_host",
    "pygame": "pygame_host",
    "pyglet.window": "pyglet_host",
}


class Attachment:
    def __init__(self, runtime: "Runtime", options: Options) -> None:
        self.stage = stage = Stage(runtime, options)
        stage.time_waits(time, "sleep", "time.sleep")
        stage.patches.rebind_imported_names()
        # Now, while the game's folder cannot yet shadow what they import.
        self._hosts = {
            library: importlib.import_module(f"framescope.hosts.{host}")
            for library, host in HOSTS.items()
        }
        self._watch = ImportWatch(HOSTS, self._install)
        self._watch.start()

    def _install(self, library: str, module: ModuleType) -> None:
        with Boundary(f"the hooks for {library}"):
            self._hosts[library].install(self.stage, module)
            self.stage.patches.rebind_imported_names()

    def undo(self) -> None:
        self._watch.stop()
        self.stage.close()
