"""GL state that would hinder us, and a way to see that it is as it was."""

import ctypes

from OpenGL import GL

from framescope.core.gpu.gl.entry_points import Gl

SWITCHES = "FRAMEBUFFER_SRGB RASTERIZER_DISCARD COLOR_LOGIC_OP CULL_FACE DEPTH_TEST SCISSOR_TEST"
SWITCHES += " STENCIL_TEST CLIP_DISTANCE0 SAMPLE_ALPHA_TO_COVERAGE POLYGON_SMOOTH PRIMITIVE_RESTART"
VALUES = """DRAW_FRAMEBUFFER_BINDING READ_FRAMEBUFFER_BINDING PIXEL_UNPACK_BUFFER_BINDING
    PIXEL_PACK_BUFFER_BINDING UNPACK_SKIP_PIXELS UNPACK_SKIP_ROWS UNPACK_ROW_LENGTH UNPACK_ALIGNMENT
    PACK_ROW_LENGTH PACK_SKIP_ROWS COLOR_WRITEMASK POLYGON_MODE SAMPLER_BINDING ACTIVE_TEXTURE
    TEXTURE_BINDING_2D CURRENT_PROGRAM VERTEX_ARRAY_BINDING ARRAY_BUFFER_BINDING VIEWPORT BLEND
    ELEMENT_ARRAY_BUFFER_BINDING SCISSOR_BOX BLEND_SRC_RGB BLEND_EQUATION_RGB CLIP_ORIGIN
    CLIP_DEPTH_MODE FRONT_FACE BLEND_DST_ALPHA"""


def constants(names):
    return [getattr(GL, f"GL_{name}") for name in names.split()]


def state(switches):
    raw = Gl()
    return [raw.is_enabled(name) for name in switches], [raw.integers(n) for n in constants(VALUES)]


def make_a_mess(switches):
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    GL.glBindVertexArray(GL.glGenVertexArrays(1))
    for target in constants(
        "PIXEL_UNPACK_BUFFER PIXEL_PACK_BUFFER ARRAY_BUFFER ELEMENT_ARRAY_BUFFER"
    ):
        GL.glBindBuffer(target, GL.glGenBuffers(1))
    for name in constants("UNPACK_SKIP_PIXELS UNPACK_SKIP_ROWS UNPACK_ROW_LENGTH PACK_ROW_LENGTH"):
        GL.glPixelStorei(name, 3)
    GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 8)
    GL.glBindSampler(0, GL.glGenSamplers(1))
    GL.glActiveTexture(GL.GL_TEXTURE3)
    GL.glBindTexture(GL.GL_TEXTURE_2D, GL.glGenTextures(1))
    GL.glPolygonMode(GL.GL_FRONT_AND_BACK, GL.GL_LINE)
    GL.glColorMask(True, False, False, True)
    GL.glLogicOp(GL.GL_XOR)
    GL.glBlendEquation(GL.GL_MIN)
    GL.glClipControl(GL.GL_UPPER_LEFT, GL.GL_ZERO_TO_ONE)
    GL.glViewport(1, 2, 3, 4)
    for switch in switches:
        GL.glEnable(switch)
    Gl().function("glLineWidth", None, ctypes.c_float)(-1)  # leaves INVALID_VALUE pending
