"""The system's own clocks. After a freeze, those of `time` leave out how long it lasted.

Ours come only from here, and ruff bans the others. Code that is about the game's own pace, such as
the gap between two of its calls, reads `game_s` instead.
"""

import importlib.machinery
import importlib.util
import time as _games_time
from typing import TYPE_CHECKING

__all__ = ["game_s", "module", "monotonic", "perf_counter", "perf_counter_ns", "time"]

if TYPE_CHECKING:
    import time as module
else:
    # A freeze changes function objects. A second module, of the same built-in code, has its own.
    _spec = importlib.machinery.BuiltinImporter.find_spec("time")
    module = importlib.util.module_from_spec(_spec)
    _spec.loader.exec_module(module)

perf_counter, perf_counter_ns = module.perf_counter, module.perf_counter_ns
monotonic, time = module.monotonic, module.time
game_s = _games_time.perf_counter
