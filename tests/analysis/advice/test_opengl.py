"""The OpenGL rules, on a real driver."""

import re

import pytest

from harness.advised import Advised

IDS = ("unbatched-draws", "gl-error-checks", "gpu-readback", "first-use", "made-each-frame")
WINDOW = """
import ctypes, OpenGL, pygame
OpenGL.ERROR_CHECKING = CHECKS
from OpenGL.GL import *
from OpenGL.GL import shaders
if not pygame.display.get_surface():
    pygame.display.set_mode((256, 256), pygame.OPENGL | pygame.DOUBLEBUF)
    glEnableClientState(GL_VERTEX_ARRAY)
    glBindBuffer(GL_ARRAY_BUFFER, glGenBuffers(1))
    corners = (ctypes.c_float * 60_000)(0, 0, 0.01, 0, 0, 0.01)
    glBufferData(GL_ARRAY_BUFFER, corners, GL_STATIC_DRAW)
    glVertexPointer(2, GL_FLOAT, 0, None)
def frames(count=24):
    for number in range(count):
        glClear(GL_COLOR_BUFFER_BIT)
        yield number
        pygame.display.flip()
"""
UPLOAD = "glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 4096, 2048, 0, GL_RGB, GL_UNSIGNED_BYTE, pixels)"
SMALL_UPLOAD = UPLOAD.replace("4096, 2048", "1024, 1024")
PIXELS = "pixels = bytes(4096 * 2048 * 3)"
READ = "glReadPixels(0, 0, 256, 256, GL_RGB, GL_FLOAT"
PROGRAMS = {
    "one_by_one": """
for _ in frames():
    for _ in range(2000):
        glDrawArrays(GL_TRIANGLES, 0, 3)  # <- unbatched-draws
""",
    "immediate": """
for _ in frames():
    glBegin(GL_POINTS)
    for _ in range(3000):
        glVertex2f(0.5, 0.5)  # <- unbatched-draws
    glEnd()
""",
    "batched": """
for _ in frames():
    glDrawArrays(GL_TRIANGLES, 0, 1200)
""",
    "large_meshes": """
for _ in frames():
    for _ in range(110):
        glDrawArrays(GL_TRIANGLES, 0, 900)
""",
    "reading": f"""
for _ in frames():
    glDrawArrays(GL_TRIANGLES, 0, 3)
    {READ})  # <- gpu-readback
""",
    "pixel_buffer": f"""
glBindBuffer(GL_PIXEL_PACK_BUFFER, glGenBuffers(1))
glBufferData(GL_PIXEL_PACK_BUFFER, 256 * 256 * 12, None, GL_STREAM_READ)
for _ in frames():
    glGetBufferSubData(GL_PIXEL_PACK_BUFFER, 0, 12)
    glDrawArrays(GL_TRIANGLES, 0, 3)
    {READ}, ctypes.c_void_p(0))
glBindBuffer(GL_PIXEL_PACK_BUFFER, 0)
""",
    "screenshot": f"""
for number in frames():
    glDrawArrays(GL_TRIANGLES, 0, 3)
    if number == 12:
        {READ})
""",
    "new_texture": f"""
{PIXELS}
for _ in frames():
    glBindTexture(GL_TEXTURE_2D, name := glGenTextures(1))
    {SMALL_UPLOAD}  # <- made-each-frame
    glDeleteTextures([name])
""",
    "kept_texture": f"""
{PIXELS}
for _ in frames():
    glDeleteBuffers(1, [glGenBuffers(1)])
    {SMALL_UPLOAD}
""",
    "late_texture": f"""
{PIXELS}
for number in frames():
    if number == 20:
        {UPLOAD}  # <- first-use
""",
    "early_texture": f"""
{PIXELS}
{UPLOAD}
for number in frames():
    pass
""",
    "level_loading": f"""
{PIXELS}
for number in frames():
    if number == 16:
        {UPLOAD}
        pygame.time.wait(500)
""",
}
CHECKED = """
for _ in frames():
    for _ in range(CALLS):
        glDepthMask(1)  # <- gl-error-checks
"""


@pytest.fixture(scope="module")
def advised(display, tmp_path_factory):
    programs = PROGRAMS | {"unchecked": CHECKED.partition("  # <-")[0].replace("CALLS", "3000")}
    texts = {name: WINDOW.replace("CHECKS", "False") + text for name, text in programs.items()}
    return Advised(tmp_path_factory.mktemp("opengl"), texts, {"budget_ms": 5}, has_window=True)


@pytest.mark.parametrize("name", [*PROGRAMS, "unchecked"])
def test_only_the_marked_lines_get_advice(advised, name):
    advised.check(name, IDS)


def test_the_evidence_has_the_counts_and_sizes(advised):
    (draws,) = advised.check("one_by_one", IDS)
    count = re.match(r"(?:About )?([\d,]+) calls of glDrawArrays a frame", draws.evidence)[1]
    assert int(count.replace(",", "")) == pytest.approx(2000, rel=0.05)  # a muted call's estimate
    (upload,) = advised.check("late_texture", IDS)
    assert "glTexImage2D of 24 MB" in upload.evidence and upload.hitch_ns > 5e6


def test_error_checks_are_timed(display, tmp_path):
    program = {"checked": WINDOW.replace("CHECKS", "True") + CHECKED.replace("CALLS", "20_000")}
    advised = Advised(tmp_path, program, has_window=True, PYOPENGL_USE_ACCELERATE="0")
    (piece,) = advised.check("checked", IDS)
    assert "OpenGL.ERROR_CHECKING = False" in piece.code
