"""The `framescope` command."""

import argparse
import dataclasses
import functools
import os
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from framescope.core import files
from framescope.core.gpu.source import COUNTERS, TIMERS
from framescope.core.own_imports import own_imports
from framescope.launcher import Game, UsageError
from framescope.options import MAX_HISTORY, MODES, Options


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


def _milliseconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"must be milliseconds, such as 16.7, not {text!r}"
        ) from None


def _size(text: str) -> str:
    if not re.fullmatch(r"[1-9][0-9]{1,3}x[1-9][0-9]{1,3}", text):
        raise argparse.ArgumentTypeError(f"must be such as 1280x720, not {text!r}")
    return text


def _add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--frames", type=_count, metavar="N", help="quit cleanly after N frames")
    add("--save", metavar="FILE", help="write the history on exit, as .json or .json.gz")
    add("--screenshot", metavar="FILE", help="write a PNG of the last frame, overlay included")
    _add_attach_options(parser)


def _add_attach_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--overlay", choices=(*MODES, "off"), default="full", help="off loads no UI code")
    add(
        "--history", type=_count, metavar="N", help="frames kept (600, or all --frames with --save)"
    )
    add("--budget", type=_milliseconds, metavar="MS", help="frame budget (the display's, or 16.7)")
    add("--gpu-latency", type=_count, metavar="N", help="frames that GPU results may lag (8)")
    add("--mode-key", default="F3", metavar="KEY", help="cycles full, HUD and hidden (F3)")
    add("--pause-key", default="F4", metavar="KEY", help="pauses and resumes the view (F4)")
    add(
        "--trace",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="a span for each of the game's functions (on)",
    )
    several = functools.partial(add, action="append", default=[])
    several("--include", metavar="PATTERN", help="trace these modules, files or functions too")
    several("--exclude", metavar="PATTERN", help="leave these untraced")
    several("--pause-on", metavar="WHEN", help="hitch, a frame over MS, or a scope over NAME:MS")
    add(
        "--auto-gpu",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="automatic GPU spans and render statistics (on)",
    )
    add("--gpu-timer", choices=TIMERS, default="auto", help="the kind of OpenGL query")
    several("--gpu-counters", choices=COUNTERS, help="queries that can clash with the game's")
    add("--log-key", default="F7", metavar="KEY", help="logs one frame's tree (F7)")
    add("--save-key", default="F8", metavar="KEY", help="saves the history or the selection (F8)")
    add("--save-hitches", metavar="FOLDER", help="save a capture of each hitch there")


def _parser() -> argparse.ArgumentParser:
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
        usage="framescope run [options] (game.py | -m package.module) [args...]",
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
    _add_attach_options(attach)
    commands.add_parser("doctor", help="say what works on this machine, and how to mend the rest")
    return parser


_FLAGS = (
    "-h",
    "--help",
    "--trace",
    "--no-trace",
    "--auto-gpu",
    "--no-auto-gpu",
)  # the options of `run` that take no value


def _split_off_game(arguments: list[str]) -> tuple[list[str], Game | None]:
    """By hand, because argparse would read or drop some of the game's own arguments."""
    index = 1
    while index < len(arguments):
        word, rest = arguments[index], arguments[index + 1 :]
        if word in ("-m", "--"):
            game = Game(rest[0], word == "-m", rest[1:]) if rest else None
            return arguments[:index], game
        if word.startswith("-m"):
            return arguments[:index], Game(word[2:], True, rest)
        if not word.startswith("-"):
            return arguments[:index], Game(word, False, rest)
        index += 1 if word in _FLAGS or "=" in word else 2
    return arguments, None


def _output_path(path: str | None) -> str | None:
    if path is None:
        return None
    files.check_writable(path)
    return os.path.abspath(path)  # the game may change folder


def _options(parsed: argparse.Namespace, history: int | None) -> Options:
    try:
        given: dict[str, Any] = vars(parsed) | {"history": history, "budget_ms": parsed.budget}
        return Options(**{field.name: given[field.name] for field in dataclasses.fields(Options)})
    except ValueError as error:
        raise UsageError(error) from None


def _run(parsed: argparse.Namespace, game: Game) -> None:
    with own_imports:
        from framescope.run import Run

    history = parsed.history
    if history is None and parsed.save and parsed.frames:
        history = min(parsed.frames, MAX_HISTORY)
    options = _options(parsed, history)
    try:
        if parsed.save is not None:
            files.writer_for(parsed.save)
        if parsed.screenshot is not None and not parsed.screenshot.lower().endswith(".png"):
            raise ValueError(f"cannot save {parsed.screenshot!r}: the name must end in .png")
        save, screenshot = _output_path(parsed.save), _output_path(parsed.screenshot)
    except ValueError as error:
        raise UsageError(error) from None
    game.check()
    Run(game, options, parsed.frames, save, screenshot).start()


def _dispatch(arguments: list[str]) -> None:
    game = None
    if arguments[:1] == ["run"]:
        arguments, game = _split_off_game(arguments)
    with own_imports:
        parsed = _parser().parse_args(arguments)
    if parsed.command == "doctor":
        with own_imports:
            from framescope import doctor

            doctor.report()
    elif parsed.command == "attach":
        with own_imports:
            from framescope import remote

            remote.attach(parsed.pid, _options(parsed, parsed.history))
    elif parsed.command == "demo":
        _run(parsed, Game("framescope.demo.game", True, [parsed.size]))
    elif game:
        _run(parsed, game)
    else:
        raise UsageError("name the game to run: `framescope run game.py`, or `-m package.module`")


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except UsageError as error:
        print("framescope:", *str(error).splitlines(), file=sys.stderr)
        return 2
    return 0
