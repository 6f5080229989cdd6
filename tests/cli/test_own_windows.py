"""The viewer and `doctor` open their windows alike."""

import pytest

from harness.driver import framescope
from harness.systems import steers_mesa


@pytest.mark.linux_only("Mesa's version override")
@pytest.mark.usefixtures("display")
@pytest.mark.parametrize(
    ("driver", "found"),
    [({}, "(Core Profile)"), ({"MESA_GL_VERSION_OVERRIDE": "2.1"}, "OpenGL 2.1")],
)
@steers_mesa
def test_a_core_context_comes_first_and_an_old_driver_still_serves(driver, found):
    done = framescope("doctor", **driver)
    assert found in done.stdout and not done.stderr
