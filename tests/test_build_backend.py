"""When the build asks for Zig. scripts/test-without-compiler builds with it."""

import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def zig():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent.parent)
        patch.setattr(sys, "meta_path", sys.meta_path[:])  # setuptools adds to it
        from build_backend import zig

        yield zig


@pytest.mark.not_on_windows("CC")
def test_zig_is_fetched_only_when_the_compiler_is_missing(zig, monkeypatch):
    monkeypatch.setenv("CC", f"{sys.executable} -pthread")
    assert zig.requirements() == []
    monkeypatch.setenv("CC", "no-such-compiler -pthread")
    assert zig.requirements() == [zig.REQUIREMENT]


def test_zig_is_not_fetched_where_it_could_not_help(zig, monkeypatch, tmp_path):
    monkeypatch.setattr(zig.platform_compiler, "is_installed", lambda: False)
    assert zig.requirements() == [zig.REQUIREMENT]
    for owner, name, value in (
        (zig.os, "environ", {"FRAMESCOPE_RECORDER": "python"}),
        (zig.sysconfig, "get_path", lambda _: tmp_path),  # no Python.h
        (zig, "_TARGETS", {}),
    ):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, value)
            assert zig.requirements() == []
