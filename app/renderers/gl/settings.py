"""The GL state that bears on our drawing and copying, as data for Python and for gl_paste.c.

A wrong enum would leave an error for the game to trip over, so each is gated on the context's
version and extensions. Where state exists for each draw buffer or viewport, the plain calls would
overwrite all of it, so only index 0 is set.
"""

from typing import NamedTuple

from framescope.core.gpu.gl.entry_points import NEVER, Gl


class Setting(NamedTuple):
    """A call that sets some state, and the way to read that state."""

    call: str
    fixed: tuple[int, ...]  # its first arguments, which say what is set
    names: tuple[int, ...]  # the rest are read from these: one from each, or all from the only one
    wanted: tuple[int, ...]
    skip: int = 0  # values that are read, and are not for this call
    has_floats: bool = False


class Switch(NamedTuple):
    """A capability of glEnable."""

    name: int
    is_on: bool = False
    is_indexed: bool = False


class Binding(NamedTuple):
    """A target that objects are bound to, and the name that reads what is bound."""

    call: str
    target: int
    name: int

    def to(self, bound: int) -> Setting:
        return Setting(self.call, (self.target,), (self.name,), (bound,))


TEXTURE = Binding("BindTexture", 0x0DE1, 0x8069)
RENDERBUFFER = Binding("BindRenderbuffer", 0x8D41, 0x8CA7)
ARRAY_BUFFER = Binding("BindBuffer", 0x8892, 0x8894)
PACK_BUFFER = Binding("BindBuffer", 0x88EB, 0x88ED)
UNPACK_BUFFER = Binding("BindBuffer", 0x88EC, 0x88EF)
DRAW_FRAMEBUFFER = Binding("BindFramebuffer", 0x8CA9, 0x8CA6)
READ_FRAMEBUFFER = Binding("BindFramebuffer", 0x8CA8, 0x8CAA)
_FRAMEBUFFER_EXT = Binding("BindFramebufferEXT", 0x8D40, 0x8CA6)

CURRENT_PROGRAM, VERTEX_ARRAY_BINDING = 0x8B8D, 0x85B5
DRAW_BUFFER, READ_BUFFER, FRONT, BACK = 0x0C01, 0x0C02, 0x0404, 0x0405
ONE, SRC_ALPHA, FUNC_ADD = 1, 0x0302, 0x8006
BLEND_EQUATION_RGB, _BLEND_EQUATION_ALPHA = 0x8009, 0x883D
_BLEND_FACTORS, _ONE_MINUS_SRC_ALPHA = (0x80C9, 0x80C8, 0x80CB, 0x80CA), 0x0303
_BLEND, _SCISSOR_TEST, _SCISSOR_BOX, _VIEWPORT = 0x0BE2, 0x0C11, 0x0C10, 0x0BA2
_COLOR_WRITEMASK, _ACTIVE_TEXTURE, _TEXTURE0, _SAMPLER_BINDING = 0x0C23, 0x84E0, 0x84C0, 0x8919
_POLYGON_MODE, _FRONT_AND_BACK, _FILL = 0x0B40, 0x0408, 0x1B02
_CLIP_CONTROL, _LOWER_LEFT, _NEGATIVE_ONE_TO_ONE = (0x935C, 0x935D), 0x8CA1, 0x935E
_CLIP_DISTANCE0, _MAX_CLIP_DISTANCES = 0x3000, 0x0D32

_SRGB_CONTROL = ("GL_ARB_framebuffer_sRGB", "GL_EXT_framebuffer_sRGB", "GL_EXT_sRGB_write_control")
# What must be off, with the version and the extensions that bring it.
_HINDRANCES: dict[int, tuple[tuple[int, int], tuple[str, ...]]] = {
    0x0B44: ((1, 0), ()),  # CULL_FACE
    0x0B71: ((1, 0), ()),  # DEPTH_TEST
    0x0B90: ((1, 0), ()),  # STENCIL_TEST
    0x0B41: ((1, 0), ()),  # POLYGON_SMOOTH
    0x0BF2: ((1, 1), ()),  # COLOR_LOGIC_OP
    0x809E: ((1, 3), ()),  # SAMPLE_ALPHA_TO_COVERAGE
    0x809F: ((1, 3), ("GL_EXT_multisample_compatibility",)),  # SAMPLE_ALPHA_TO_ONE
    0x80A0: ((1, 3), ()),  # SAMPLE_COVERAGE
    0x8C89: ((3, 0), ("GL_EXT_transform_feedback",)),  # RASTERIZER_DISCARD
    0x8DB9: ((3, 0), _SRGB_CONTROL),  # FRAMEBUFFER_SRGB
    0x8F9D: ((3, 1), ()),  # PRIMITIVE_RESTART
    0x8E51: ((3, 2), ("GL_ARB_texture_multisample",)),  # SAMPLE_MASK
    0x8890: (NEVER, ("GL_EXT_depth_bounds_test",)),
    0x9346: (NEVER, ("GL_NV_conservative_raster",)),
    0x9555: (NEVER, ("GL_NV_scissor_exclusive",)),
    0x9563: (NEVER, ("GL_NV_shading_rate_image",)),
    0x83FC: (NEVER, ("GL_INTEL_blackhole_render",)),
    0x83FE: (NEVER, ("GL_INTEL_conservative_rasterization",)),
}
# The version of OpenGL ES that brings each. A vendor's extension has one name in both.
_ES_HINDRANCES = dict.fromkeys((0x0B44, 0x0B71, 0x0B90, 0x809E, 0x80A0), (2, 0))
_ES_HINDRANCES |= {0x8C89: (3, 0), 0x8E51: (3, 1)}
_ES_CLIPPING = ("GL_EXT_clip_cull_distance", "GL_APPLE_clip_distance")
_FIXED_FUNCTION_HINDRANCES = (0x0BC0, 0x0B42)  # ALPHA_TEST, POLYGON_STIPPLE

# Row length, skip rows, skip pixels and alignment, with their defaults.
_PACKING = {0x0D02: 0, 0x0D03: 0, 0x0D04: 0, 0x0D05: 4}
_UNPACKING = {0x0CF2: 0, 0x0CF3: 0, 0x0CF4: 0, 0x0CF5: 4}
_PACK_SWAP_BYTES, _UNPACK_SWAP_BYTES, _UNPACK_CLIENT_STORAGE_APPLE = 0x0D00, 0x0CF0, 0x85B2
_PACK_FLIPS = {"GL_MESA_pack_invert": 0x8758, "GL_ANGLE_pack_reverse_row_order": 0x93A4}
# The old pipeline for pixels on their way in or out: each channel's scale, its bias, and MAP_COLOR.
_TRANSFER = dict.fromkeys((0x0D14, 0x0D18, 0x0D1A, 0x0D1C), 1)
_TRANSFER |= dict.fromkeys((0x0D15, 0x0D19, 0x0D1B, 0x0D1D, 0x0D10), 0)
# ARB_imaging adds scales and biases after its convolution and its colour matrix.
_IMAGING_TRANSFER = dict.fromkeys((*range(0x801C, 0x8020), *range(0x80B4, 0x80B8)), 1)
_IMAGING_TRANSFER |= dict.fromkeys((*range(0x8020, 0x8024), *range(0x80B8, 0x80BC)), 0)
# Its three colour tables, its two convolutions, its histogram and its minmax.
_IMAGING_STAGES = (0x80D0, 0x80D1, 0x80D2, 0x8011, 0x8012, 0x8024, 0x802E)


class ContextSettings:
    """The settings and switches that one context has."""

    def __init__(self, gl: Gl) -> None:
        self._gl = gl
        # Whether it has these for each index.
        self._has_masks = gl.has(
            (3, 0), "GL_OES_draw_buffers_indexed", "GL_EXT_draw_buffers_indexed", es=(3, 2)
        )
        if gl.is_es:
            self._has_blend_functions = self._has_masks
            self._has_viewports = gl.has(NEVER, "GL_OES_viewport_array", "GL_NV_viewport_array")
        else:
            has_blending = gl.has((4, 0), "GL_ARB_draw_buffers_blend")
            self._has_blend_functions = self._has_masks and has_blending
            self._has_viewports = self._has_masks and gl.has((4, 1), "GL_ARB_viewport_array")
        off = [
            name
            for name, (since, extensions) in _HINDRANCES.items()
            if gl.has(since, *extensions, es=_ES_HINDRANCES.get(name, NEVER))
        ]
        if gl.has((1, 0), *_ES_CLIPPING):
            off += range(_CLIP_DISTANCE0, _CLIP_DISTANCE0 + gl.integer(_MAX_CLIP_DISTANCES))
        if gl.has_fixed_function:
            off += _FIXED_FUNCTION_HINDRANCES
        self._hindrances = [Switch(name) for name in off]
        self._has_imaging = gl.has_fixed_function and "GL_ARB_imaging" in gl.extensions

    def switches(self, *, scissors: bool) -> list[Switch]:
        """Return every capability that bears on a draw, a clear or a blit."""
        blend = Switch(_BLEND, True, self._has_masks)
        return [blend, self.scissor_test(is_on=scissors), *self._hindrances]

    def scissor_test(self, *, is_on: bool) -> Switch:
        return Switch(_SCISSOR_TEST, is_on, self._has_viewports)

    def framebuffer(self, which: Binding, name: int) -> list[Setting]:
        """Return the settings that bind a framebuffer: none, in a context that has only one."""
        if self._gl.has((3, 0), "GL_ARB_framebuffer_object", es=(3, 0)):
            return [which.to(name)]
        has_extension = "GL_EXT_framebuffer_object" in self._gl.extensions
        return [_FRAMEBUFFER_EXT.to(name)] if has_extension else []

    def blend_call(self, call: str, names: tuple[int, ...], wanted: tuple[int, ...]) -> Setting:
        if self._has_blend_functions:
            suffix = "i" if self._gl.has((4, 0), es=(3, 0)) else "iARB"
            return Setting(call + suffix, (0,), names, wanted)
        return Setting(call, (), names, wanted)

    def scissor_box(self, box: tuple[int, ...]) -> Setting:
        if self._has_viewports:
            return Setting("ScissorIndexed", (0,), (_SCISSOR_BOX,), box)
        return Setting("Scissor", (), (_SCISSOR_BOX,), box)

    def drawing(self, size: tuple[int, int], source_factor: int) -> list[Setting]:
        """Return the settings for blended triangles, textured from unit 0, on all of `size`."""
        gl, whole, every_channel = self._gl, (0, 0, *size), (1, 1, 1, 1)
        factors = source_factor, _ONE_MINUS_SRC_ALPHA, ONE, _ONE_MINUS_SRC_ALPHA
        equations = BLEND_EQUATION_RGB, _BLEND_EQUATION_ALPHA
        settings = [
            Setting("ActiveTexture", (), (_ACTIVE_TEXTURE,), (_TEXTURE0,)),
            self.blend_call("BlendFuncSeparate", _BLEND_FACTORS, factors),
            self.blend_call("BlendEquationSeparate", equations, (FUNC_ADD, FUNC_ADD)),
            Setting("ColorMaski", (0,), (_COLOR_WRITEMASK,), every_channel)
            if self._has_masks
            else Setting("ColorMask", (), (_COLOR_WRITEMASK,), every_channel),
            Setting("ViewportIndexedf", (0,), (_VIEWPORT,), whole, has_floats=True)
            if self._has_viewports
            else Setting("Viewport", (), (_VIEWPORT,), whole),
        ]
        sides = (FRONT, BACK) if gl.has_fixed_function else (_FRONT_AND_BACK,)
        for position, side in enumerate(sides if gl.has((1, 0), "GL_NV_polygon_mode") else ()):
            settings.append(Setting("PolygonMode", (side,), (_POLYGON_MODE,), (_FILL,), position))
        if gl.has((3, 3), "GL_ARB_sampler_objects", es=(3, 0)):
            settings.append(Setting("BindSampler", (0,), (_SAMPLER_BINDING,), (0,)))
        if gl.has((4, 5), "GL_ARB_clip_control", "GL_EXT_clip_control"):
            wanted = _LOWER_LEFT, _NEGATIVE_ONE_TO_ONE
            settings.append(Setting("ClipControl", (), _CLIP_CONTROL, wanted))
        return settings

    def uploading(self) -> list[Setting | Switch]:
        """Return what makes a texture take our pixels as they are."""
        stores = _UNPACKING | ({} if self._gl.is_es else {_UNPACK_SWAP_BYTES: 0})
        if "GL_APPLE_client_storage" in self._gl.extensions:
            stores[_UNPACK_CLIENT_STORAGE_APPLE] = 0
        return [UNPACK_BUFFER.to(0), *self._plain_pixels(stores)]

    def reading(self, buffer: int) -> list[Setting | Switch]:
        """Return what makes glReadPixels put pixels in `buffer` as they are."""
        stores = _PACKING | ({} if self._gl.is_es else {_PACK_SWAP_BYTES: 0})
        for extension, flip in _PACK_FLIPS.items():
            if extension in self._gl.extensions:
                stores[flip] = 0
        return [PACK_BUFFER.to(buffer), *self._plain_pixels(stores)]

    def _plain_pixels(self, stores: dict[int, int]) -> list[Setting | Switch]:
        plain: list[Setting | Switch] = [
            Setting("PixelStorei", (name,), (name,), (default,)) for name, default in stores.items()
        ]
        transfer = _TRANSFER if self._gl.has_fixed_function else {}
        if self._has_imaging:
            transfer = transfer | _IMAGING_TRANSFER
            plain += [Switch(name) for name in _IMAGING_STAGES]
        for name, default in transfer.items():
            plain.append(Setting("PixelTransferf", (name,), (name,), (default,), has_floats=True))
        return plain
