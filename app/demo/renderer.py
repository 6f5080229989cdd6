"""The demo's GPU passes: shadows, scene, bloom, light shafts and composite.

Two parts are slow on purpose, and have no scope: framescope finds them by itself.
"""

import ctypes
from importlib import resources

import numpy as np
from OpenGL import GL
from OpenGL.GL import shaders

import framescope as fs
from framescope.demo import camera
from framescope.demo.world import Array

SHADOW_SIZE = 1024
BLOOM_DIVISOR = 4
SHAFT_SAMPLES, SOFTWARE_SHAFT_SAMPLES = 96, 8  # a pixel
SOFTWARE_DRIVERS = (b"llvmpipe", b"softpipe", b"SwiftShader", b"Software", b"Basic Render")
BOX_SLOTS = (2, 3)  # the attributes that hold a box's eight floats


def _program(vertex: str, fragment: str) -> int:
    folder = resources.files("framescope.assets") / "shaders"
    stages = ((vertex, GL.GL_VERTEX_SHADER), (fragment, GL.GL_FRAGMENT_SHADER))
    compiled = [shaders.compileShader((folder / name).read_text(), kind) for name, kind in stages]
    return int(shaders.compileProgram(*compiled, validate=False))


def _cube() -> Array:
    """Return the corners and normals of the five faces that can be seen."""
    vertices = []
    for axis, sign in ((0, 1), (0, -1), (1, 1), (2, 1), (2, -1)):
        normal, across, along = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
        for u, v in ((-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)):
            vertices.append([*(normal + u * across + v * along), *normal])
    return np.array(vertices, np.float32)


class Framebuffer:
    """A framebuffer with one texture."""

    def __init__(
        self, width: int, height: int, is_shadow: bool = False, has_depth: bool = False
    ) -> None:
        self.width, self.height = self.size = width, height
        self.texture, self._framebuffer = GL.glGenTextures(1), GL.glGenFramebuffers(1)
        self._depth = GL.glGenRenderbuffers(1)
        stored, layout, slot = GL.GL_RGBA8, GL.GL_RGBA, GL.GL_COLOR_ATTACHMENT0
        settings = {GL.GL_TEXTURE_MIN_FILTER: GL.GL_LINEAR}
        settings |= dict.fromkeys((GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T), GL.GL_CLAMP_TO_EDGE)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        if is_shadow:
            stored, layout = GL.GL_DEPTH_COMPONENT16, GL.GL_DEPTH_COMPONENT
            slot = GL.GL_DEPTH_ATTACHMENT
            settings[GL.GL_TEXTURE_COMPARE_MODE] = GL.GL_COMPARE_REF_TO_TEXTURE
            GL.glDrawBuffer(GL.GL_NONE)
            GL.glReadBuffer(GL.GL_NONE)
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.texture)
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D, 0, stored, width, height, 0, layout, GL.GL_UNSIGNED_BYTE, None
        )
        for name, value in settings.items():
            GL.glTexParameteri(GL.GL_TEXTURE_2D, name, value)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, slot, GL.GL_TEXTURE_2D, self.texture, 0)
        if has_depth:
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, self._depth)
            GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_DEPTH_COMPONENT24, width, height)
            GL.glFramebufferRenderbuffer(
                GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, GL.GL_RENDERBUFFER, self._depth
            )

    def bind(self) -> None:
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, self._framebuffer)
        GL.glViewport(0, 0, *self.size)

    def delete(self) -> None:
        GL.glDeleteFramebuffers(1, [self._framebuffer])
        GL.glDeleteRenderbuffers(1, [self._depth])
        GL.glDeleteTextures([self.texture])


def _use(program: int, textures: dict[str, Framebuffer], **uniforms: Array) -> None:
    GL.glUseProgram(program)
    for unit, (name, target) in enumerate(textures.items()):
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(GL.GL_TEXTURE_2D, target.texture)
        GL.glUniform1i(GL.glGetUniformLocation(program, name), unit)
    for name, value in uniforms.items():
        location = GL.glGetUniformLocation(program, name)
        if value.ndim == 2:
            GL.glUniformMatrix4fv(location, 1, True, value)
        else:
            GL.glUniform3fv(location, 1, value)


class Renderer:
    def __init__(self) -> None:
        self._depth_only = _program("box.vert", "depth.frag")
        self._lit = _program("box.vert", "box.frag")
        self._blur = _program("screen.vert", "blur.frag")
        self._shafts = _program("screen.vert", "shafts.frag")
        self._composite = _program("screen.vert", "composite.frag")
        self._shadow = Framebuffer(SHADOW_SIZE, SHADOW_SIZE, is_shadow=True)
        self._sun = camera.sun_matrix()
        self._targets: list[Framebuffer] = []
        driver = GL.glGetString(GL.GL_RENDERER)
        self._is_software = any(name in driver for name in SOFTWARE_DRIVERS)

        cube = _cube()
        self._cube_vertices = len(cube)
        GL.glBindVertexArray(GL.glGenVertexArrays(1))
        # The second buffer holds the boxes, and stays bound for their upload.
        for first_slot, floats, data in ((0, 3, cube), (2, 4, np.zeros(8, np.float32))):
            GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
            GL.glBufferData(GL.GL_ARRAY_BUFFER, data, GL.GL_STATIC_DRAW)
            for half in (0, 1):
                slot, offset = first_slot + half, ctypes.c_void_p(4 * floats * half)
                GL.glEnableVertexAttribArray(slot)
                GL.glVertexAttribPointer(slot, floats, GL.GL_FLOAT, False, 8 * floats, offset)
                GL.glVertexAttribDivisor(slot, first_slot // 2)
        GL.glEnable(GL.GL_CULL_FACE)
        GL.glClearColor(0, 0, 0, 0)

    def _resize(self, width: int, height: int) -> None:
        for target in self._targets:
            target.delete()
        small = max(1, width // BLOOM_DIVISOR), max(1, height // BLOOM_DIVISOR)
        self._targets = [
            Framebuffer(width, height, has_depth=True),
            Framebuffer(*small),
            Framebuffer(*small),
        ]
        self._targets.append(
            Framebuffer(*small) if self._is_software else Framebuffer(width, height)
        )

    @fs.profile(name="render")
    def draw(self, boxes: Array, sparks: Array, time_s: float, size: tuple[int, int]) -> None:
        width, height = size
        if width <= 0 or height <= 0:
            return
        if not self._targets or self._targets[0].size != size:
            self._resize(*size)
        scene, across, glow, shafts = self._targets
        with fs.scope("upload"):
            GL.glBufferData(GL.GL_ARRAY_BUFFER, boxes, GL.GL_STREAM_DRAW)

        GL.glEnable(GL.GL_DEPTH_TEST)
        with fs.gpu_scope("shadows"):
            _use(self._depth_only, {}, view=self._sun)
            self._draw_boxes(self._shadow, len(boxes))
        with fs.gpu_scope("scene"):
            fs.tag(boxes=len(boxes))
            view = camera.eye_matrix(time_s, width / height)
            _use(self._lit, {"shadow": self._shadow}, view=view, sun_view=self._sun, sun=camera.SUN)
            self._draw_boxes(scene, len(boxes))
        self.draw_sparks(sparks)

        GL.glDisable(GL.GL_DEPTH_TEST)
        with fs.gpu_scope("bloom"):
            with fs.gpu_scope("blur across"):
                self._draw_blur(scene, across, (1 / across.width, 0, 0.55))
            with fs.gpu_scope("blur down"):
                self._draw_blur(across, glow, (0, 1 / glow.height, 0))
        self.draw_light_shafts(glow, shafts)
        with fs.gpu_scope("composite"):
            GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
            GL.glViewport(0, 0, *size)
            _use(self._composite, {"scene": scene, "glow": glow, "shafts": shafts})
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)

    def draw_sparks(self, sparks: Array) -> None:
        """Make a steady mistake: a draw call for each spark, where one would do for all."""
        centre_slot, size_slot = BOX_SLOTS
        for slot in BOX_SLOTS:
            GL.glDisableVertexAttribArray(slot)
        for spark in sparks.tolist():
            GL.glVertexAttrib4f(centre_slot, *spark[:4])
            GL.glVertexAttrib4f(size_slot, *spark[4:])
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, self._cube_vertices)
        for slot in BOX_SLOTS:
            GL.glEnableVertexAttribArray(slot)

    def draw_light_shafts(self, glow: Framebuffer, target: Framebuffer) -> None:
        """Load the GPU with many samples for each pixel. A software driver gets far fewer."""
        samples = SOFTWARE_SHAFT_SAMPLES if self._is_software else SHAFT_SAMPLES
        target.bind()
        _use(self._shafts, {"glow": glow}, settings=np.array((0.5, -0.4, samples), np.float32))
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)

    def _draw_boxes(self, target: Framebuffer, count: int) -> None:
        target.bind()
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLES, 0, self._cube_vertices, count)

    def _draw_blur(
        self, source: Framebuffer, target: Framebuffer, settings: tuple[float, float, float]
    ) -> None:
        target.bind()
        _use(self._blur, {"source": source}, settings=np.array(settings, np.float32))
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
