"""What the `framescope` command accepts."""

import argparse
import functools
import math
import re
from collections.abc import Callable
from typing import NoReturn

from framescope.cli.launcher import Game, Starter
from framescope.cli.terminal import UsageError
from framescope.core.formats import registry
from framescope.options import OPTIONS, Option


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


class _ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"framescope {version('framescope')}")
        parser.exit()


def _count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text) or not int(text):
        raise argparse.ArgumentTypeError(f"must be a whole number of 1 or more, not {text!r}")
    return int(text)


def _count_or_zero(text: str) -> int:
    return 0 if text == "0" else _count(text)


def _amount(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise argparse.ArgumentTypeError(f"must be a number, such as 16.7, not {text!r}")
    return value


def _budget(text: str) -> float:
    if not 0.001 <= (value := _amount(text)) <= 1e6:
        raise argparse.ArgumentTypeError(f"must be from 0.001 to 1000000 ms, not {text!r}")
    return value


def _size(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{1,3}x[1-9][0-9]{1,3}", text):
        raise argparse.ArgumentTypeError(f"must be such as 1280x720, not {text!r}")
    return text


_READERS: dict[str | None, Callable[[str], object]] = {"N": _count, "MS": _amount}


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--frames", type=_count, metavar="N", help="quit cleanly after N frames")
    add(
        "--save",
        metavar="FILE",
        help=f"write the history on exit, as {registry.listed()}",
    )
    add("--screenshot", metavar="FILE", help="write a PNG of the last frame, overlay included")
    add("--supervised", action="store_true", help=argparse.SUPPRESS)  # see supervisor.py
    _add_attach_options(parser)


def _add_option(parser: argparse.ArgumentParser, name: str, option: Option) -> None:
    """Add the flag for one row of the table of options."""
    flag = option.flag or f"--{name.replace('_', '-')}"
    add = functools.partial(parser.add_argument, flag, dest=name, help=option.help)
    default = option.default if option.flag_default is None else option.flag_default
    if isinstance(default, bool):
        add(action=argparse.BooleanOptionalAction, default=default)
    elif isinstance(default, tuple):
        add(action="append", default=[], metavar=option.metavar, choices=option.choices)
    else:
        read = _READERS.get(option.metavar, str)
        add(type=read, default=default, metavar=option.metavar, choices=option.choices)


def _add_attach_options(parser: argparse.ArgumentParser) -> None:
    for name, option in OPTIONS.items():
        _add_option(parser, name, option)
    add = parser.add_argument
    add("--capture", metavar="FILE", help="write each frame to disk as it comes")
    add("--capture-frames", type=_count, metavar="N", help="end that capture after N frames")
    add("--capture-after", type=_count_or_zero, default=0, metavar="N", help="begin N frames on")
    add("--sources", action="store_true", help="put the game's source files into what is saved")


def _add_file_commands(commands: "argparse._SubParsersAction[_Parser]") -> None:
    command = functools.partial(commands.add_parser, allow_abbrev=False)
    add = command("view", help="open a capture in a window of its own").add_argument
    add("file", nargs="?", metavar="FILE")
    add("later", nargs="?", metavar="LATER", help="open this one, and show what changed from FILE")
    add("--follow", action="store_true", help="show FILE as it grows: see `run --capture`")

    report = command("report", help="sum a capture up, and hold it to limits")
    add = report.add_argument
    add("file", metavar="FILE")
    add("--json", action="store_true", help="print JSON")
    add("--budget", type=_budget, metavar="MS", help="look for hitches again, against this budget")
    for name in ("advice", "ignore_advice"):
        _add_option(report, name, OPTIONS[name])
    for figure in ("p50", "p95", "p99", "mean"):
        add(f"--max-{figure}", type=_amount, metavar="MS", help=f"limit the frame time's {figure}")
    add("--max-frame", type=_amount, dest="max_max", metavar="MS", help="limit the longest frame")
    add("--max-hitches", type=_amount, metavar="N", help="limit the number of hitches")
    add(
        "--max-scope",
        action="append",
        default=[],
        metavar="NAME[:FIGURE]:MS",
        help="limit a scope's or function's max, or its p95, mean or total",
    )

    add = command("compare", help="say what changed from one capture to another").add_argument
    add("before", metavar="A")
    add("after", metavar="B")
    add("--fail-if-slower", action="store_true", help="exit with 1 if frames or stutter got worse")
    add("--json", action="store_true", help="print JSON")
    add("--html", metavar="FILE", help="also write the comparison as a page to share")

    add = command(
        "convert", help=f"write a capture as {registry.listed()}, by OUT's suffix"
    ).add_argument
    add("source", metavar="IN")
    add("target", metavar="OUT")
    add("--sources", action="store_true", help="add the source files that are on this machine")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="framescope",
        description="A live frame profiler that draws inside a Python game's own window.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    run = commands.add_parser(
        "run",
        help="run a game with the overlay",
        usage="framescope run [options] (game.py | -m package.module | command) [args...]",
        description="Run a game with the overlay. What follows its name goes to the game.",
        allow_abbrev=False,
    )
    demo = commands.add_parser("demo", help="run a small 3D scene", allow_abbrev=False)
    _add_run_options(run)
    _add_run_options(demo)
    demo.add_argument("--size", type=_size, default="1280x720", metavar="WxH", help="the window's")
    attach = commands.add_parser(
        "attach", help="put the overlay into a running game (Python 3.14)", allow_abbrev=False
    )
    attach.add_argument("pid", type=_count, metavar="PID", help="the game's process id")
    attach.add_argument(
        "--stop-capture", action="store_true", help="end the capture that is running"
    )
    _add_attach_options(attach)
    _add_file_commands(commands)
    commands.add_parser("doctor", help="say what works on this machine, and how to mend the rest")
    return parser


def _takes_a_value(flag: str, run: argparse.ArgumentParser) -> bool:
    action = run._option_string_actions.get(flag)  # argparse has no public way to ask
    return action is not None and action.nargs != 0


def split_off_game(arguments: list[str]) -> tuple[list[str], Game | None]:
    """Return our part of `run ...`, and the game. argparse would read or drop some of its part."""
    run = _Parser()
    _add_run_options(run)
    index = 1
    while index < len(arguments):
        word, rest = arguments[index], arguments[index + 1 :]
        if word in ("-m", "--"):
            starter = Starter.MODULE if word == "-m" else Starter.PYTHON
            return arguments[:index], Game(rest[0], starter, rest[1:]) if rest else None
        if word.startswith("-m"):
            return arguments[:index], Game(word[2:], Starter.MODULE, rest)
        if not word.startswith("-"):
            return arguments[:index], Game(word, Starter.PYTHON, rest)
        index += 2 if _takes_a_value(word, run) else 1
    return arguments, None
