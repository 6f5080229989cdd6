"""The `framescope` command."""

import argparse
import dataclasses
import os
import sys
from collections.abc import Sequence
from typing import Any

from framescope.children import inheritance
from framescope.cli.arguments import make_parser, split_off_game
from framescope.cli.capture_request import CaptureRequest
from framescope.cli.launcher import Game, Starter
from framescope.cli.terminal import USAGE_EXIT_CODE, UsageError, say
from framescope.core.formats import atomic_write
from framescope.core.formats.registry import suffix_of
from framescope.core.own_imports import own_imports
from framescope.options import MAX_HISTORY, OPTIONS, Options


def _output_path(path: str | None, is_capture: bool = True) -> str | None:
    if path is None:
        return None
    if is_capture:
        suffix_of(path)
    elif not path.lower().endswith(".png"):
        raise ValueError(f"cannot save {path!r}: the name must end in .png")
    atomic_write.check_writable(path)
    return os.path.abspath(path)  # the game may change folder


def _hitch_folder(folder: str | None) -> str | None:
    if folder is None:
        return None
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise ValueError(f"cannot make the folder {folder!r}: {error.strerror}") from None
    atomic_write.check_writable(os.path.join(folder, "hitch.fscope"))
    return os.path.abspath(folder)


def _settings(
    parsed: argparse.Namespace, history: int | None
) -> tuple[Options, CaptureRequest | None]:
    given: dict[str, Any] = vars(parsed) | {"history": history}
    options = Options(**{name: given[name] for name in OPTIONS})
    path = _output_path(parsed.capture)
    if not path and (parsed.capture_frames or parsed.capture_after):
        raise ValueError("--capture-frames and --capture-after need --capture FILE")
    options = dataclasses.replace(options, save_hitches=_hitch_folder(parsed.save_hitches))
    return options, CaptureRequest(
        path, parsed.capture_frames, parsed.capture_after
    ) if path else None


def _run(parsed: argparse.Namespace, game: Game, arguments: list[str]) -> int:
    with own_imports:
        from framescope.children.ledger import Ledger
        from framescope.cli import child_run
        from framescope.cli.game_finder import identified
        from framescope.cli.run import Run
        from framescope.cli.run_plan import RunPlan

        game = identified(game)

    history = parsed.history
    if history is None and parsed.save and parsed.frames:
        history = min(parsed.frames, MAX_HISTORY)
    if game.starter == Starter.SHELL and not parsed.children:
        raise UsageError(f"{game.target} is no Python program: add --children to profile its game")
    if parsed.frames and parsed.capture_after >= parsed.frames:
        raise UsageError("--capture-after must be less than --frames, or nothing is captured")
    try:
        save, screenshot = _output_path(parsed.save), _output_path(parsed.screenshot, False)
        options, stream = _settings(parsed, history)
    except ValueError as error:
        raise UsageError(error) from None
    plan = RunPlan(parsed.frames, save, screenshot, stream, parsed.sources)
    if options.children and not parsed.supervised:
        with own_imports:
            from framescope.cli.supervisor import Supervisor

            if game.starter == Starter.SHELL:
                return Supervisor(plan).run_shell_script(game, options)
            return Supervisor(plan).run_framescope(arguments)
    if ledger := Ledger.inherited() if parsed.supervised else None:
        child_run.follow_forks(plan, ledger)
    return Run(plan, ledger).start(game, options)


def _attach(parsed: argparse.Namespace) -> None:
    from framescope.cli import attach

    try:
        options, stream = _settings(parsed, parsed.history)
    except ValueError as error:
        raise UsageError(error) from None
    attach.attach(parsed.pid, options, stream, parsed.stop_capture, parsed.sources)


def _report(parsed: argparse.Namespace) -> int:
    from framescope.cli import file_commands
    from framescope.core.analysis.thresholds import FRAME_FIGURES, Limit

    given = {figure: getattr(parsed, f"max_{figure}") for figure in (*FRAME_FIGURES, "hitches")}
    limits = [Limit(figure, most) for figure, most in given.items() if most is not None]
    for text in parsed.max_scope:
        try:
            limits.append(Limit.of_scope(text))
        except ValueError:
            raise UsageError(
                f"--max-scope must be such as physics:4 or physics:p95:4, not {text!r}"
            ) from None
    try:
        options = Options(
            budget_ms=parsed.budget, advice=parsed.advice, ignore_advice=parsed.ignore_advice
        )
    except ValueError as error:
        raise UsageError(error) from None
    return file_commands.show_report(parsed.file, parsed.json, limits, options)


def _without_a_game(parsed: argparse.Namespace) -> int:
    if parsed.command == "report":
        return _report(parsed)
    if parsed.command == "attach":
        _attach(parsed)
    elif parsed.command == "doctor":
        from framescope.cli import doctor

        doctor.report()
    elif parsed.command == "view":
        from framescope.cli import view

        if not parsed.follow:
            view.show(parsed.later or parsed.file, parsed.file if parsed.later else None)
        elif parsed.file and not parsed.later:
            view.follow(parsed.file)
        else:
            raise UsageError("--follow needs one FILE")
    else:
        from framescope.cli import file_commands

        if parsed.command == "compare":
            paths = parsed.before, parsed.after
            return file_commands.show_comparison(
                *paths, parsed.json, parsed.fail_if_slower, parsed.html
            )
        file_commands.convert(parsed.source, parsed.target, parsed.sources)
    return 0


def _dispatch(arguments: list[str]) -> int:
    ours, game = split_off_game(arguments) if arguments[:1] == ["run"] else (arguments, None)
    with own_imports:
        if inheritance.OPTIONS in os.environ:
            from framescope.cli import child_run

            child_run.stand_down()
        parsed = make_parser().parse_args(ours)
        if parsed.command not in ("run", "demo"):
            try:
                return _without_a_game(parsed)
            except KeyboardInterrupt:
                return 130
            except MemoryError:
                pass  # its traceback holds the memory until this clause ends
            raise UsageError(f"{parsed.command} ran out of memory")
    if parsed.command == "demo":
        game = Game("framescope.demo.game", Starter.MODULE, [parsed.size])
    if not game:
        raise UsageError("name the game to run: `framescope run game.py`, or `-m package.module`")
    return _run(parsed, game, arguments)


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        return _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except UsageError as error:
        say(" ".join(str(error).splitlines()))
        return USAGE_EXIT_CODE
