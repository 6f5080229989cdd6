"""Sets aside the game's GL state for our drawing or reading, and puts it back."""

from collections.abc import Iterable
from contextlib import ExitStack
from ctypes import c_float, c_int, c_uint
from typing import NamedTuple

from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.entry_points import Gl
from framescope.renderers.gl import settings
from framescope.renderers.gl.calls import GlCalls
from framescope.renderers.gl.settings import Binding, ContextSettings, Setting, Switch

_DOUBLEBUFFER, _SAMPLE_BUFFERS, _DELETE_STATUS, _LINK_STATUS = 0x0C32, 0x80A8, 0x8B80, 0x8B82
_FEEDBACK_PAUSED, FEEDBACK_ACTIVE = 0x8E23, 0x8E24
_LIST_INDEX, _RENDER_MODE, _RENDER = 0x0B33, 0x0C40, 0x1C00
_FIRST_ADVANCED_EQUATION = 0x9294
_ACTIVE_SUBROUTINE_UNIFORMS, _ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS = 0x8DE6, 0x8E47


class Requirement(NamedTuple):
    """State that we cannot set aside, and so must find as it is needed."""

    name: int
    value: int
    otherwise: str


class GlState:
    """Each method that takes `undo` changes something, and leaves the way back there."""

    def __init__(self, gl: Gl) -> None:
        self.gl, self.calls, self.settings = gl, GlCalls(gl), ContextSettings(gl)
        self.can_pause_feedback = gl.has((4, 0), "GL_ARB_transform_feedback2", es=(3, 0))
        self.requirements: list[Requirement] = []
        if gl.has_fixed_function:
            self.requirements = [
                Requirement(_LIST_INDEX, 0, "is compiling a display list"),
                Requirement(_RENDER_MODE, _RENDER, "is in GL_SELECT or GL_FEEDBACK mode"),
            ]
        self._shown_buffer = self._find_shown_buffer()

    def _find_shown_buffer(self) -> int:
        if self.gl.is_es:
            return settings.BACK
        if self.gl.context in noted_state.front_buffered:
            return settings.FRONT
        with ExitStack() as undo:
            self.impose(undo, self.settings.framebuffer(settings.DRAW_FRAMEBUFFER, 0))
            # EGL calls the only buffer of an off-screen surface its back.
            is_back = self.gl.integer(settings.DRAW_BUFFER) == settings.BACK
            return settings.BACK if is_back or self.gl.integer(_DOUBLEBUFFER) else settings.FRONT

    def window_framebuffer(self) -> int:
        """Return the framebuffer that the next present will show: 0, or a toolkit's own."""
        return noted_state.window_framebuffers.get(self.gl.context, 0)

    def window(self, which: Binding, framebuffer: int = 0) -> list[Setting]:
        """Return the settings that draw on, or read from, what the next present will show.

        A toolkit that has a framebuffer object stand for its window chooses the buffers of that.
        """
        framebuffer = framebuffer or self.window_framebuffer()
        bind = self.settings.framebuffer(which, framebuffer)
        if framebuffer:
            return bind
        if which == settings.READ_FRAMEBUFFER:
            choose = Setting("ReadBuffer", (), (settings.READ_BUFFER,), (self._shown_buffer,))
        elif self.gl.is_es:  # it has no glDrawBuffer, and a window has one buffer to draw on
            return bind
        else:
            choose = Setting("DrawBuffer", (), (settings.DRAW_BUFFER,), (self._shown_buffer,))
        return [*bind, choose]

    def is_multisampled(self) -> bool:
        """Return whether the window is."""
        with ExitStack() as undo:
            shown = self.window_framebuffer()
            self.impose(undo, self.settings.framebuffer(settings.DRAW_FRAMEBUFFER, shown))
            return bool(self.gl.integer(_SAMPLE_BUFFERS))

    def obstacle(self) -> str:
        """Return what the game is doing that forbids us to draw just now, or nothing."""
        for name, value, otherwise in self.requirements:
            if self.gl.integer(name) != value:
                return otherwise
        # Such a program lives only as long as it stays in use, and we would replace it.
        if program := self.gl.integer(settings.CURRENT_PROGRAM):
            if self.calls.about_program(program, _DELETE_STATUS):
                return "uses a shader program that it has deleted"
            if not self.calls.about_program(program, _LINK_STATUS):
                return "uses a shader program whose last link was unsuccessful"
        return ""

    def impose(self, undo: ExitStack, wanted: Iterable[Setting | Switch]) -> None:
        for each in wanted:
            if isinstance(each, Switch):
                if bool(self.gl.is_enabled(each.name)) != each.is_on:
                    self._flip(each, each.is_on)
                    undo.callback(self._flip, each, not each.is_on)
            elif (before := self._read(each)) != each.wanted:
                self.set(each, each.wanted)
                undo.callback(self.set, each, before)

    def borrow(self, undo: ExitStack, setting: Setting) -> None:
        """Keep a state that the caller will then change as it likes."""
        undo.callback(self.set, setting, self._read(setting))

    def set(self, setting: Setting, values: tuple[float, ...]) -> None:
        getattr(self.calls, setting.call)(*setting.fixed, *values)

    def _read(self, setting: Setting) -> tuple[float, ...]:
        if len(setting.names) > 1:
            return tuple([self.gl.integer(name) for name in setting.names])
        (name,), stop = setting.names, setting.skip + len(setting.wanted)
        if setting.has_floats:
            self.calls.GetFloatv(name, floats := (c_float * 4)())
            return tuple(floats[setting.skip : stop])
        return tuple(self.gl.integers(name)[setting.skip : stop])

    def _flip(self, switch: Switch, is_on: bool) -> None:
        if switch.is_indexed:
            (self.calls.Enablei if is_on else self.calls.Disablei)(switch.name, 0)
        else:
            (self.calls.Enable if is_on else self.calls.Disable)(switch.name)

    def suspend_conditional_render(self, undo: ExitStack) -> None:
        """End the game's conditional render until `undo`: it would skip what we draw."""
        if conditional := noted_state.conditional_renders.get(self.gl.context):
            conditional.end()
            undo.callback(conditional.begin)

    def interrupt_drawing(self, undo: ExitStack) -> None:
        """Set aside what is more than a value to read and write. Call it before impose()."""
        gl = self.gl
        self.suspend_conditional_render(undo)
        is_feeding_back = self.can_pause_feedback and gl.integer(FEEDBACK_ACTIVE)
        if is_feeding_back and not gl.integer(_FEEDBACK_PAUSED):
            self.calls.PauseTransformFeedback()
            undo.callback(self.calls.ResumeTransformFeedback)
        if program := gl.integer(settings.CURRENT_PROGRAM):
            self._keep_subroutines(undo, program)
        # The call that sets both equations refuses those of KHR_blend_equation_advanced.
        if gl.integer(settings.BLEND_EQUATION_RGB) >= _FIRST_ADVANCED_EQUATION:
            names, wanted = (settings.BLEND_EQUATION_RGB,), (settings.FUNC_ADD,)
            self.impose(undo, [self.settings.blend_call("BlendEquation", names, wanted)])

    def _keep_subroutines(self, undo: ExitStack, program: int) -> None:
        """GL forgets a program's choice of subroutines whenever it is put in use."""
        count, chosen = (c_int * 1)(), (c_uint * 1)()
        for stage in list(noted_state.subroutine_stages):
            self.calls.GetProgramStageiv(program, stage, _ACTIVE_SUBROUTINE_UNIFORMS, count)
            if not count[0]:
                continue
            self.calls.GetProgramStageiv(
                program, stage, _ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS, count
            )
            choices = (c_uint * count[0])()
            for location in range(len(choices)):
                self.calls.GetUniformSubroutineuiv(stage, location, chosen)
                choices[location] = chosen[0]
            undo.callback(self.calls.UniformSubroutinesuiv, stage, len(choices), choices)
