import pytest
from OpenGL import GL

import framescope as fs
from framescope.core import notices
from harness.windows import pixels

SIZE = (640, 480)


@pytest.fixture
def overlay(gl_window):
    gl_window(*SIZE)
    overlay = fs.Overlay()
    yield overlay
    overlay.close()
    fs.resume()


def draw(overlay, **where):
    for _ in range(3):
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        overlay.draw(SIZE, **where)
        fs.frame()
    return pixels(*SIZE).any()


def test_it_draws_and_says_which_input_it_took(overlay):
    assert draw(overlay)
    for y, taken in ((20, True), (460, False)):
        assert overlay.mouse_move(300, y) == taken
        assert overlay.mouse_button("left", True) == overlay.mouse_button("left", False) == taken
        assert overlay.mouse_wheel(0, 1) == taken
    assert not overlay.key("w", True) and not overlay.text("w")
    assert overlay.key("F3", True) and overlay.mode == "hud"
    overlay.mode = "hidden"
    assert not draw(overlay)


def test_it_moves_to_a_new_context_with_or_without_close(overlay, gl_window):
    assert draw(overlay)
    gl_window(*SIZE)
    assert draw(overlay)
    overlay.close()
    gl_window.close_all()
    gl_window(*SIZE)
    assert draw(overlay)


def test_it_draws_into_the_framebuffer_that_is_named_and_not_the_one_that_is_bound(overlay):
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    target, colour = GL.glGenFramebuffers(1), GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, colour)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, *SIZE)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
    GL.glFramebufferRenderbuffer(
        GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, colour
    )

    def window_has_it():
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        has_it = pixels(*SIZE).any()
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, target)
        return has_it

    assert draw(overlay, framebuffer=target) and not window_has_it()
    assert not draw(overlay) and window_has_it()
    assert draw(overlay, framebuffer=target)


def test_without_a_context_it_says_so_once(gl_window, warnings_said):
    overlay = fs.Overlay()
    for _ in range(3):
        overlay.draw(SIZE)
    assert not overlay.key("F4", True)
    overlay.close()
    (warning,) = warnings_said()
    assert "no OpenGL context" in warning
    notices.said.clear()


@pytest.mark.parametrize(
    "wrong", [{"mode": "off"}, {"budget_ms": 0}, {"history": 0}, {"pause_key": "F3"}]
)
def test_wrong_options_are_refused(wrong):
    with pytest.raises(ValueError):
        fs.Overlay(**wrong)
