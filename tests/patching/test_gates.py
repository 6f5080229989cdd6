"""A hook behind a gate."""

import pickle
import sys
from types import SimpleNamespace

import pytest

from framescope.patching.patches import Patches
from framescope.stage.input_gates import InputGates


def test_an_open_gate_skips_the_hook():
    gates, patches = InputGates(), Patches()
    library = SimpleNamespace(plain=sys.getrecursionlimit, keyed=sorted)
    for name in ("plain", "keyed"):
        patches.hook_behind(gates.keys, library, name, lambda real, *_, **__: "hooked")
    assert library.plain() == library.keyed([1, 2], reverse=True) == "hooked"

    gates.open_for(None)
    assert library.plain() == sys.getrecursionlimit()
    assert library.keyed([1, 2], reverse=True) == [2, 1]
    with pytest.raises(TypeError, match="takes no arguments"):
        library.plain(1)

    gates.close()
    assert library.plain() == "hooked" and library.keyed.__name__ == "sorted"
    patches.undo()
    assert library.keyed is sorted


def test_it_pickles_by_name_like_the_function():
    patches = Patches()
    patches.hook_behind(InputGates().keys, sys, "getrecursionlimit", lambda real: real())
    try:
        assert pickle.loads(pickle.dumps(sys.getrecursionlimit)) is sys.getrecursionlimit
    finally:
        patches.undo()


@pytest.mark.parametrize(
    ("held", "are_open"),
    [
        ({}, (True, True)),
        ({"hidden_keys": lambda: ["f3"]}, (False, True)),
        ({"hides_pointer": True}, (True, False)),
        ({"is_dragging": True}, (True, False)),
    ],
)
def test_a_gate_stays_closed_on_what_the_overlay_holds(held, are_open):
    gates, nothing = InputGates(), {"hidden_keys": list, "hides_pointer": 0, "is_dragging": 0}
    gates.open_for(SimpleNamespace(**nothing | held))
    assert (gates.keys.is_open, gates.pointer.is_open) == are_open
