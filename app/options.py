"""The settings that attach(), Overlay and the command line share."""

import math
import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from framescope.core.gpu.source import COUNTERS, TIMERS
from framescope.core.model.conditions import Trigger

MODES = ("full", "hud", "hidden")
HOTKEYS = (
    *(f"f{number}" for number in range(1, 13)),
    *string.ascii_lowercase,
    *string.digits,
    *("grave", "insert", "pause", "scrolllock", "pageup", "pagedown"),
)
MODIFIERS = ("shift", "ctrl", "alt", "super")
MAX_HISTORY = 10_000_000
MAX_GPU_LATENCY = 64


@dataclass(frozen=True)
class Options:
    """None leaves a setting at its default."""

    overlay: str = "full"
    history: int | None = None
    budget_ms: float | None = None
    gpu_latency: int | None = None
    mode_key: str = "F3"
    pause_key: str = "F4"
    trace: bool = False
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    pause_on: Sequence[str] = ()
    auto_gpu: bool = True
    gpu_timer: str = "auto"
    gpu_counters: Sequence[str] = ()
    log_key: str = "F7"
    save_key: str = "F8"
    save_hitches: str | None = None  # a folder

    def __post_init__(self) -> None:
        for name in ("include", "exclude", "pause_on", "gpu_counters"):
            given = getattr(self, name)
            several = [given] if isinstance(given, str | int | float) else given or ()
            object.__setattr__(self, name, tuple(map(str, several)))
        for condition in self.pause_on:
            Trigger.parse(condition)
        if self.gpu_timer not in TIMERS:
            raise ValueError(
                f"the GPU timer must be one of {', '.join(TIMERS)}, not {self.gpu_timer!r}"
            )
        for name in set(self.gpu_counters).difference(COUNTERS):
            raise ValueError(f"GPU counters must be among {', '.join(COUNTERS)}, not {name!r}")
        if self.overlay not in (*MODES, "off"):
            raise ValueError(f"overlay must be full, hud, hidden or off, not {self.overlay!r}")
        _check_count("history", self.history, MAX_HISTORY)
        _check_count("GPU latency", self.gpu_latency, MAX_GPU_LATENCY)
        budget_ms = self.budget_ms
        if budget_ms is not None and not (math.isfinite(budget_ms) and 0.001 <= budget_ms <= 1e6):
            raise ValueError(f"budget must be from 0.001 to 1000000 milliseconds, not {budget_ms}")
        for key in (self.mode_key, self.pause_key, self.log_key, self.save_key):
            if str(key).lower() not in HOTKEYS:
                raise ValueError(
                    f"unknown key {key!r}: use F1 to F12, a letter, a digit, "
                    f"or one of {', '.join(HOTKEYS[-6:])}"
                )
        if self.mode_key.lower() == self.pause_key.lower():
            raise ValueError(f"the mode key and the pause key are both {self.mode_key}")
        # A key that was only the default gives way.
        taken = {self.mode_key.lower(): "mode", self.pause_key.lower(): "pause"}
        for name in ("log", "save"):
            key = getattr(self, f"{name}_key")
            other = taken.setdefault(key.lower(), name)
            if other != name and key != getattr(Options, f"{name}_key"):
                raise ValueError(f"the {other} key and the {name} key are both {key}")


class Stream(NamedTuple):
    """What --capture asks for."""

    path: str
    frames: int | None
    after: int


def _check_count(name: str, value: int | None, most: int) -> None:
    if value is not None and not (isinstance(value, int) and 1 <= value <= most):
        raise ValueError(f"{name} must be a number of frames from 1 to {most}, not {value!r}")
