"""The table of options that attach(), Overlay and the command line share.

A field of Options is one row. It gives the default, the check, the flag and its help. attach()
repeats the names and defaults, so that editors show them; a test keeps the two in step.
"""

import math
import string
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from framescope.core.gpu.source import COUNTERS, TIMERS
from framescope.core.model.conditions import Trigger
from framescope.core.model.silencing import check_advice_id

MODES = ("full", "hud", "hidden")
_NAMED_KEYS = ("grave", "insert", "pause", "scrolllock", "pageup", "pagedown")
HOTKEYS = (
    *(f"f{number}" for number in range(1, 13)),
    *string.ascii_lowercase,
    *string.digits,
    *_NAMED_KEYS,
)
MODIFIERS = ("shift", "ctrl", "alt", "super")
MAX_HISTORY = 10_000_000
MAX_GPU_LATENCY = 64


class Option(NamedTuple):
    """One row of the table. A bool default makes a switch, and a tuple a flag that repeats."""

    default: Any
    help: str
    metavar: str | None = None  # the command line reads "N" and "MS" as numbers
    check: Callable[[Any], object] | None = None  # raises ValueError for a bad value
    choices: tuple[str, ...] | None = None
    flag: str | None = None  # if it is not the field's name with dashes
    flag_default: Any = None  # if the command line's default differs


def _row(*args: Any, **keywords: Any) -> Any:
    option = Option(*args, **keywords)
    return field(default=option.default, metadata={"option": option})


def _frame_count(subject: str, most: int) -> Callable[[Any], None]:
    def check(value: Any) -> None:
        if not (isinstance(value, int) and 1 <= value <= most):
            raise ValueError(
                f"{subject} must be a number of frames from 1 to {most}, not {value!r}"
            )

    return check


def _check_budget(budget_ms: float) -> None:
    if not (math.isfinite(budget_ms) and 0.001 <= budget_ms <= 1e6):
        raise ValueError(f"budget must be from 0.001 to 1000000 milliseconds, not {budget_ms}")


def _check_frame_number(frame: str) -> None:
    if not (frame.isascii() and frame.isdigit()):
        raise ValueError(f"GPU detail needs the number of a frame, not {frame!r}")


def _check_key(key: str) -> None:
    if str(key).lower() not in HOTKEYS:
        raise ValueError(
            f"unknown key {key!r}: use F1 to F12, a letter, a digit, "
            f"or one of {', '.join(_NAMED_KEYS)}"
        )


def _key_row(default: str, action: str) -> Any:
    return _row(default, f"{action} ({default})", "KEY", _check_key)


@dataclass(frozen=True, kw_only=True)
class Options:
    """Checked settings for one attachment. None leaves a setting as it is."""

    overlay: str = _row("full", "off loads no UI code", choices=(*MODES, "off"))
    window: bool = _row(False, "the panels in a window of their own, and none in the game")
    children: bool = _row(False, "profile a game that the program starts as a child process, too")
    history: int | None = _row(
        None,
        "frames kept (600, or all --frames with --save)",
        "N",
        _frame_count("history", MAX_HISTORY),
    )
    budget_ms: float | None = _row(
        None,
        "frame budget (the game's limiter, the display's, or 16.7)",
        "MS",
        _check_budget,
        flag="--budget",
    )
    gpu_latency: int | None = _row(
        None,
        "frames that GPU results may lag (8)",
        "N",
        _frame_count("GPU latency", MAX_GPU_LATENCY),
    )
    mode_key: str = _key_row("F3", "cycles full, HUD and hidden")
    pause_key: str = _key_row("F4", "pauses and resumes the view")
    trace: bool = _row(False, "a span for each of the game's functions (on)", flag_default=True)
    sample: bool = _row(True, "find each line's time by sampling (on)")
    advice: bool = _row(True, "say what to change (on)")
    ignore_advice: Sequence[str] = _row((), "give no advice of this kind", "ID", check_advice_id)
    memory: bool = _row(False, "sample allocations, to find the lines that keep memory")
    include: Sequence[str] = _row((), "trace these modules, files or functions too", "PATTERN")
    exclude: Sequence[str] = _row((), "leave these untraced", "PATTERN")
    pause_on: Sequence[str] = _row(
        (), "hitch, a frame over MS, or a scope over NAME:MS", "WHEN", Trigger.parse
    )
    auto_gpu: bool = _row(True, "automatic GPU spans and render statistics (on)")
    gpu_timer: str = _row("auto", "the kind of OpenGL query", choices=TIMERS)
    gpu_counters: Sequence[str] = _row(
        (), "queries that can clash with the game's", choices=COUNTERS
    )
    gpu_detail: Sequence[int | str] = _row(
        (), "time every draw of that frame", "FRAME", _check_frame_number
    )
    log_key: str = _key_row("F7", "logs one frame's tree")
    save_key: str = _key_row("F8", "saves the history or the selection")
    save_hitches: str | None = _row(None, "save a capture of each hitch there", "FOLDER")
    freeze_on: Sequence[str] = _row(
        (), "as --pause-on, but it stops the game", "WHEN", Trigger.parse
    )
    freeze_key: str = _key_row("F6", "freezes and thaws the game")
    step_key: str = _key_row("F5", "runs one frame of a frozen game")
    thumbnails: bool = _row(True, "keep a small picture of every few frames (on)")
    save_thumbnails: bool = _row(False, "put those pictures into saved .fscope files")

    @property
    def draws_overlay(self) -> bool:
        return self.overlay != "off" and not self.window

    @property
    def takes_thumbnails(self) -> bool:
        """Whether thumbnails are wanted, and anything will show or save them."""
        return self.thumbnails and (self.draws_overlay or self.window or self.save_thumbnails)

    def __post_init__(self) -> None:
        for name, option in OPTIONS.items():
            given = getattr(self, name)
            if isinstance(option.default, tuple):
                several = [given] if isinstance(given, str | int | float) else given or ()
                object.__setattr__(self, name, tuple(map(str, several)))
                for value in getattr(self, name):
                    _check(name, option, value)
            elif given is not None or option.default is not None:
                _check(name, option, given)
        self._check_keys_differ()

    def _check_keys_differ(self) -> None:
        """Refuse a key with two uses. A default gives way to a row above, but the pause key's."""
        uses: dict[str, str] = {}
        for name, option in OPTIONS.items():
            if option.check is _check_key:
                key, use = str(getattr(self, name)), name.removesuffix("_key")
                first_use = uses.setdefault(key.lower(), use)
                if first_use != use and (key != option.default or use == "pause"):
                    raise ValueError(f"the {first_use} key and the {use} key are both {key}")


OPTIONS: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(Options)}


def _check(name: str, option: Option, value: Any) -> None:
    if option.choices and value not in option.choices:
        raise ValueError(f"{name} must be one of {', '.join(option.choices)}, not {value!r}")
    if option.check:
        option.check(value)
