import inspect

import pytest

import framescope as fs
from framescope.cli.arguments import make_parser, split_off_game
from framescope.options import OPTIONS, Options


def defaults(function):
    return {name: each.default for name, each in inspect.signature(function).parameters.items()}


def test_attach_has_each_row_of_the_table_and_its_default():
    assert defaults(fs.attach) == {name: option.default for name, option in OPTIONS.items()}


def test_overlay_has_the_defaults_of_the_table():
    found = defaults(fs.Overlay)
    found["overlay"] = found.pop("mode")
    assert found == {name: OPTIONS[name].default for name in found}


@pytest.mark.parametrize("command", ["run", "demo", "attach 1"])
def test_each_command_has_each_row_and_traces_by_default(command):
    parsed = make_parser().parse_args(command.split())
    assert Options(**{name: getattr(parsed, name) for name in OPTIONS}) == Options(trace=True)


@pytest.mark.parametrize("ours", ["--no-trace", "--sources", "--budget 5", "--budget=5 --auto-gpu"])
def test_the_game_begins_after_our_flags_and_their_values(ours):
    arguments, game = split_off_game(["run", *ours.split(), "game.py", "--budget", "x"])
    assert arguments == ["run", *ours.split()]
    assert (game.target, game.arguments) == ("game.py", ["--budget", "x"])


def test_a_default_key_gives_way_unless_it_pauses():
    assert Options(mode_key="F7").mode_key == "F7"
    with pytest.raises(ValueError, match="the mode key and the pause key"):
        Options(mode_key="F4")
