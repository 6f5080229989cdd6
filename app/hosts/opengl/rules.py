"""What each OpenGL function adds to the render statistics, as PyOpenGL and pyglet call it."""

import math
import re
from collections.abc import Callable
from typing import Any

from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Argument, Effect, Measured, Rule, mask
from framescope.stage.draw_calls import ALL, read, size_of, written

_CHANNELS = {
    **dict.fromkeys((0x1901, 0x1902, 0x1903, 0x1904, 0x1905, 0x1906, 0x1909, 0x8D94), 1),
    **dict.fromkeys((0x190A, 0x8227, 0x8228), 2),
    **dict.fromkeys((0x1907, 0x80E0, 0x8D98), 3),
    **dict.fromkeys((0x1908, 0x80E1, 0x8D99), 4),
}
_CHANNEL_BYTES = {0x1400: 1, 0x1401: 1, 0x1402: 2, 0x1403: 2, 0x140B: 2}
_CHANNEL_BYTES |= dict.fromkeys((0x1404, 0x1405, 0x1406), 4)
_PACKED_BYTES = dict.fromkeys((0x8033, 0x8034, 0x8363), 2)
_PACKED_BYTES |= dict.fromkeys((0x8035, 0x8367, 0x8368, 0x84FA, 0x8C3B), 4)


def number(value: Any) -> int:
    """Return the integer in an argument, which may be one of ctypes."""
    return int(getattr(value, "value", value))


def is_number(value: Any) -> bool:
    return not hasattr(value, "__len__") and (
        hasattr(value, "__index__") or hasattr(value, "value")
    )


def _pixel_bytes(extent: tuple[Any, ...], layout: Any, kind: Any) -> int:
    layout, kind = number(layout), number(kind)
    each = _PACKED_BYTES.get(kind) or _CHANNELS.get(layout, 0) * _CHANNEL_BYTES.get(kind, 0)
    return each * math.prod(map(number, extent)) if each else -1


def _image(extent: slice, is_allocation: bool) -> Callable[..., Measured]:
    def measure(*args: Any) -> Measured:
        *_, layout, kind, data = args
        is_empty = is_allocation and (data is None or (isinstance(data, int) and not data))
        return () if is_empty else written(_pixel_bytes(args[extent], layout, kind))

    return measure


def _compressed_image(*args: Any) -> Measured:
    """Measure glCompressedTexImage2D and its kin. PyOpenGL lets the size be left out."""
    *_, size, data = args
    return written(size_of(data) if hasattr(data, "__len__") else number(size))


def _buffer_data(target: Any, size: Any = None, data: Any = None, usage: Any = None) -> Measured:
    """Measure glBufferData. PyOpenGL lets the size be left out."""
    if not is_number(size):
        data = data if size is None else size
        return () if data is None else written(size_of(data))
    return () if data is None or (isinstance(data, int) and not data) else written(number(size))


def _buffer_part(target: Any, offset: Any, size: Any = None, data: Any = None) -> Measured:
    return written(number(size) if is_number(size) else size_of(data if size is None else size))


def _several(count: Count) -> Callable[..., Measured]:
    def measure(*args: Any) -> Measured:
        """Count objects. PyOpenGL also takes the names alone, or one name, with no count."""
        if count == Count.OBJECTS_DESTROYED and len(args) == 1:
            return ((count, 1 if is_number(args[0]) else len(args[0])),)
        return ((count, number(args[0])),)

    return measure


def _multi(counts_at: int, draws_at: int) -> Callable[..., Measured]:
    def measure(*args: Any) -> Measured:
        mode, counts = args[0], args[counts_at]
        return [(mode, counts[n], 1) for n in range(number(args[draws_at]))]

    return measure


def _draw(vertices_at: int, instances_at: int | None = None) -> Rule:
    instances = None if instances_at is None else Argument(instances_at)
    return _DRAW._replace(mode=Argument(0), vertices=Argument(vertices_at), instances=instances)


def _timed(measure: Callable[..., Measured] | None = None, slot: int = -1, hides: int = 0) -> Rule:
    """Return the rule of a call that is a span. rule_for() gives that the function's name."""
    return Rule(slot, hides=hides, measure=measure, span_name="gl")


def _stalling(rule: Rule) -> Rule:
    """Return the rule of a call during which the GPU may run dry."""
    return rule._replace(effects=Effect.ENDS_RUN)


def _read_pixels(x: Any, y: Any, width: Any, height: Any, *args: Any, **named: Any) -> Measured:
    layout, kind, *_ = *args, *(named[name] for name in ("format", "type") if name in named)
    return read(_pixel_bytes((width, height), layout, kind))


def _read_buffer(target: Any, offset: Any, size: Any, *_: Any, **__: Any) -> Measured:
    return read(number(size))


def _bind_vertex_array(name: Any) -> Measured:
    return ((Count.VERTEX_BUFFER_BINDS, 1),) if name else ()


_DRAW = Rule(Count.DRAW_CALLS, Effect.DRAWS)
_UNSIZED_DRAW = _DRAW._replace(hides=mask([Count.VERTICES, Count.PRIMITIVES]))
_UNSIZED_WRITE = _timed(slot=Count.WRITES, hides=mask([Count.WRITE_BYTES]))
_OBJECTS = "(?:Buffer|Texture|Framebuffer|Renderbuffer|VertexArray|Sampler|ProgramPipeline)s"
_TRANSFERS = mask([Count.READS, Count.READ_BYTES, Count.WRITES, Count.WRITE_BYTES])
_BASES = "(?:BaseVertex)?(?:BaseInstance)?"

# The first pattern that matches a name, less its `gl` and its vendor, holds.
_RULES = {
    "DrawArrays": _draw(2),
    f"DrawArraysInstanced{_BASES}": _draw(2, 3),
    f"DrawElements{_BASES}": _draw(1),
    f"DrawElementsInstanced{_BASES}": _draw(1, 4),
    f"DrawRangeElements{_BASES}": _draw(3),
    "MultiDrawArrays": _DRAW._replace(measure=_multi(2, 3)),
    f"MultiDrawElements{_BASES}": _DRAW._replace(measure=_multi(1, 4)),
    "(?:Multi)?Draw(?:Arrays|Elements|TransformFeedback).+|Rect[dfis]v?": _UNSIZED_DRAW,
    "Begin": _UNSIZED_DRAW._replace(effects=Effect.DRAWS | Effect.SUSPENDS),
    "NewList": Rule(effects=Effect.ENDS_RUN | Effect.SUSPENDS),
    "End|EndList": Rule(effects=Effect.RESUMES),
    "CallLists?|u(?:Sphere|Cylinder|Disk|PartialDisk)": Rule(effects=Effect.DRAWS, hides=ALL),
    "Clear|Clear(?:Named)?(?:Framebuffer|Buffer)(?:[fi]|ui)[vi]": Rule(Count.CLEARS, Effect.DRAWS),
    "DispatchCompute(?:Indirect)?": Rule(Count.DISPATCHES, Effect.DRAWS),
    "Blit(?:Named)?Framebuffer|DrawPixels|Bitmap|Generate(?:Texture)?Mipmap": Rule(
        effects=Effect.DRAWS
    ),
    "BindFramebuffer": Rule(effects=Effect.BINDS_TARGET, target=Argument(1)),
    "Framebuffer(?:Texture.*|Renderbuffer)": Rule(effects=Effect.ENDS_RUN),
    "UseProgram|UseProgramObject|BindProgramPipeline": Rule(pipeline=Argument(0)),
    "BindBuffer": Rule(effects=Effect.BINDS_BUFFER),
    "BindVertexArray": Rule(measure=_bind_vertex_array),
    "BindVertexBuffers?": Rule(Count.VERTEX_BUFFER_BINDS),
    "(?:Program)?Uniform(?:Matrix)?[1-4].*|Bind(?:Texture|Sampler|ImageTexture)s?|BindTextureUnit"
    "|BindBuffers?(?:Base|Range)": Rule(Count.PARAMETER_BINDS),
    "(?:Named)?Buffer(?:Data|Storage)": _timed(_buffer_data),
    "(?:Named)?BufferSubData": _timed(_buffer_part),
    **{f"TexImage{n}D": _timed(_image(slice(3, 3 + n), True)) for n in (1, 2, 3)},
    **{
        f"Tex(?:ture)?SubImage{n}D": _timed(_image(slice(2 + n, 2 + 2 * n), False))
        for n in (1, 2, 3)
    },
    "Tex(?:Sub)?Image[123]D.+|uBuild[123]DMipmaps": _UNSIZED_WRITE,
    "CompressedTex(?:ture)?(?:Sub)?Image[123]D": _timed(_compressed_image),
    "ReadPixels": _stalling(_timed(_read_pixels)),
    "Get(?:Named)?BufferSubData": _stalling(_timed(_read_buffer)),
    "Get(?:Compressed)?Tex(?:ture)?(?:Sub)?Image.*|ReadPixels.+": _stalling(
        _timed(slot=Count.READS, hides=mask([Count.READ_BYTES]))
    ),
    "Map(?:Named)?Buffer(?:Range)?": _timed(hides=_TRANSFERS),
    "CompileShader|LinkProgram|CreateShaderProgramv": _stalling(_timed()),
    "ProgramBinary|ShaderBinary": _stalling(_timed()),
    "CreateTextures": Rule(measure=lambda _, count, *__: ((Count.OBJECTS_CREATED, count),)),
    f"(?:Gen|Create){_OBJECTS}": Rule(measure=_several(Count.OBJECTS_CREATED)),
    f"Delete{_OBJECTS}": Rule(measure=_several(Count.OBJECTS_DESTROYED)),
    "Create(?:Shader|Program)": Rule(Count.OBJECTS_CREATED),
    "Delete(?:Shader|Program)": Rule(Count.OBJECTS_DESTROYED),
}
_NAMES = re.compile(f"gl(?:{'|'.join(f'({pattern})' for pattern in _RULES)})(?:ARB|EXT)?")
_IN_ORDER = list(_RULES.values())


def rule_for(name: str) -> Rule | None:
    """Return the rule for the GL function `name`, or None if it is of no interest."""
    found = _NAMES.fullmatch(name)
    if not (found and found.lastindex):
        return None
    rule = _IN_ORDER[found.lastindex - 1]
    return rule._replace(span_name=name) if rule.span_name else rule
