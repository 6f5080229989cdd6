"""What attach() sets up: the stage, and a host for each game library that appears."""

import importlib
import time
from functools import partial
from types import ModuleType

from framescope.core.own_imports import own_imports
from framescope.dear_imgui import bundled_glfw
from framescope.hosts import event_loop, memory, python, toolkits
from framescope.hosts.process_starts import ProcessStarts
from framescope.hosts.registry import LIBRARIES, Library, Purpose
from framescope.hosts.unsupported import Unsupported
from framescope.options import Options
from framescope.patching.patches import Patches
from framescope.patching.warning_relay import relay_warnings
from framescope.stage.owner import StageOwner
from framescope.stage.stage import Stage


class Attachment:
    def __init__(self, owner: StageOwner, options: Options) -> None:
        self.stage = stage = Stage(owner, options)
        self.has_host = False
        self._owner, self.options = owner, options
        self._measuring: Patches | None = None
        self.unsupported = Unsupported(owner.profiler, lambda: self.has_host, options)
        ProcessStarts(stage, options, self.unsupported.saw_child)
        if options.draws_overlay:
            stage.imports.surround("glfw", bundled_glfw.shared_with_pyglfw)
        for library in LIBRARIES:
            for name in library.modules:
                if library.host:
                    stage.when_imported(name, partial(self._install, library))
                elif library.purpose == Purpose.UNSUPPORTED:
                    stage.when_imported(name, self._note_unsupported)
        stage.when_imported("asyncio", partial(event_loop.install, stage))
        stage.when_imported("trio._core._run", partial(event_loop.install_trio, stage))
        for name in event_loop.HUBS:
            stage.when_imported(name, partial(event_loop.install_hub, stage))
        relay_warnings(stage.patches)
        stage.time_waits(time, "sleep", "time.sleep")
        stage.patches.rebind_imported_names()

    @property
    def is_measuring(self) -> bool:
        return self._measuring is not None

    def start_measuring(self) -> None:
        """Begin what costs a program with no window something too: tracing, sampling and so on."""
        if not self._measuring:
            self._measuring = patches = Patches()
            python.install(self.stage, patches, self.options)
            memory.install(self.stage, patches, self._owner, self.options)

    def stop_measuring(self) -> None:
        patches, self._measuring = self._measuring, None
        if patches:
            patches.undo()

    def _install(self, library: Library, module: ModuleType) -> None:
        self.has_host |= library.purpose == Purpose.WINDOW
        with own_imports:
            host = importlib.import_module(f"{__package__}.{library.host}")
        host.install(self.stage, module)

    def _note_unsupported(self, module: ModuleType) -> None:
        self.unsupported.saw(module)
        if self.options.children:
            toolkits.watch_for_window(self.stage, module, self._owner.saw_window)

    def undo(self) -> None:
        self.unsupported.cancel()
        self.stop_measuring()
        self.stage.close()
