"""moderngl. It calls OpenGL from C, so its Python methods are what can be counted."""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.noted_state import ConditionalRender
from framescope.core.gpu.live_resources import LiveResources, shape_of, texel_count
from framescope.core.model.gpu_resources import ResourceKind
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Argument, Effect, Measured, Rule, attribute, mask
from framescope.stage.draw_calls import read, size_of, written
from framescope.stage.stage import Stage

_QUERY_TARGETS = (0x88BF, 0x8914)  # a Query does not say which it has: time, samples
_BUFFER_BINDS = mask([Count.VERTEX_BUFFER_BINDS, Count.INDEX_BUFFER_BINDS])
_SCOPE_BINDS = mask([Count.TARGET_CHANGES, Count.PARAMETER_BINDS])
_TEXTURES = {"Texture": "2D", "Texture3D": "3D", "TextureArray": "3D", "TextureCube": "2D"}
_OBJECTS = (*_TEXTURES, "Buffer", "Framebuffer", "Renderbuffer", "Sampler", "VertexArray")
_KINDS = {
    **dict.fromkeys(_TEXTURES, ResourceKind.TEXTURE),
    **dict.fromkeys(("Program", "ComputeShader"), ResourceKind.PROGRAM),
    "Buffer": ResourceKind.BUFFER,
    "Renderbuffer": ResourceKind.RENDERBUFFER,
}


class _Maker(NamedTuple):
    """A method of Context that makes an object."""

    span_name: str = ""
    data_at: int | None = None  # the place of its `data` argument
    objects: int = 1

    def measure(self, context: Any, *args: Any, data: Any = None, **_: Any) -> Measured:
        if self.data_at is not None and self.data_at < len(args):
            data = args[self.data_at]
        made = (Count.OBJECTS_CREATED, self.objects)
        return [made] if data is None else [made, *written(size_of(data))]


_MAKERS = {
    "buffer": _Maker("glBufferData", 0),
    **dict.fromkeys(("depth_texture", "depth_texture_cube"), _Maker("glTexImage2D", 1)),
    **dict.fromkeys(("texture", "texture_cube"), _Maker("glTexImage2D", 2)),
    **dict.fromkeys(("texture3d", "texture_array"), _Maker("glTexImage3D", 2)),
    **dict.fromkeys(("program", "compute_shader"), _Maker("glLinkProgram")),  # it compiles too
    **dict.fromkeys(("vertex_array", "simple_vertex_array", "sampler"), _Maker()),
    **dict.fromkeys(("framebuffer", "renderbuffer", "depth_renderbuffer"), _Maker()),
    "simple_framebuffer": _Maker(objects=3),  # with its colour and depth attachments
}


def _write(owner: Any, data: Any, *_: Any, **__: Any) -> Measured:
    return written(size_of(data))


def _write_face(cube: Any, face: int, data: Any, *_: Any, **__: Any) -> Measured:
    return written(size_of(data))


def _buffer_read(buffer: Any, size: int = -1, offset: int = 0) -> Measured:
    return read(buffer.size - offset if size < 0 else size)


def _framebuffer_read(
    target: Any, viewport: Any = None, components: int = 3, *args: Any, **keywords: Any
) -> Measured:
    is_plain = not args and not keywords.keys() - {"attachment", "dtype"}
    *_, width, height = viewport or target.size
    is_colour = keywords.get("attachment", 0) >= 0
    each = components * int(keywords.get("dtype", "f1")[-1])
    return read(width * height * each if is_plain and is_colour else -1)


def _draw_rules() -> Iterator[tuple[str, str, Rule]]:
    """Yield the rules for drawing. They read private attributes: the properties run Python."""
    draw = Rule(
        Count.DRAW_CALLS,
        Effect.DRAWS,
        _BUFFER_BINDS,
        hides_with_target=_SCOPE_BINDS,
        target=attribute("scope._framebuffer._glo"),
        pipeline=attribute("_program._glo"),
    )
    for name, first in (("render", 1), ("transform", 2)):
        sized = draw._replace(
            mode=Argument(first, "mode", ("_mode",)),
            vertices=Argument(first + 1, "vertices", ("mglo", "vertices")),
            instances=Argument(first + 3, "instances", ("mglo", "instances")),
        )
        yield "VertexArray", name, sized
    unsized = _BUFFER_BINDS | mask([Count.VERTICES, Count.PRIMITIVES])
    yield "VertexArray", "render_indirect", draw._replace(hides=unsized)
    own_name = attribute("_glo")
    for name in ("run", "run_indirect"):
        yield "ComputeShader", name, Rule(Count.DISPATCHES, Effect.DRAWS, pipeline=own_name)
    yield "Context", "clear", Rule(Count.CLEARS, Effect.DRAWS)
    yield "Context", "copy_framebuffer", Rule(effects=Effect.DRAWS)
    yield from ((owner, "build_mipmaps", Rule(effects=Effect.DRAWS)) for owner in _TEXTURES)
    yield "Framebuffer", "clear", Rule(Count.CLEARS, Effect.DRAWS, target=own_name)
    yield "Framebuffer", "use", Rule(effects=Effect.BINDS_TARGET, target=own_name)
    scope = Rule(effects=Effect.BINDS_TARGET, hides=_SCOPE_BINDS)
    yield "Scope", "__enter__", scope._replace(target=attribute("_framebuffer._glo"))
    yield "Scope", "__exit__", scope._replace(target=attribute("ctx.fbo._glo"))


def _transfer_rules() -> Iterator[tuple[str, str, Rule]]:
    unsized_read = Rule(Count.READS, Effect.ENDS_RUN, mask([Count.READ_BYTES]))
    for owner, shape in _TEXTURES.items():
        measure = _write_face if owner == "TextureCube" else _write
        yield owner, "write", Rule(measure=measure, span_name=f"glTexSubImage{shape}")
        for name in ("read", "read_into"):
            yield owner, name, unsized_read._replace(span_name="glGetTexImage")
    for name in ("write", "write_chunks"):
        yield "Buffer", name, Rule(measure=_write, span_name="glBufferSubData")
    for owner, span_name, sized in (
        ("Buffer", "glMapBufferRange", Rule(measure=_buffer_read)),
        ("Framebuffer", "glReadPixels", Rule(measure=_framebuffer_read)),
    ):
        yield owner, "read", sized._replace(effects=Effect.ENDS_RUN, span_name=span_name)
        yield owner, "read_into", unsized_read._replace(span_name=span_name)


def _other_rules() -> Iterator[tuple[str, str, Rule]]:
    binds = [("Uniform", "write"), ("Sampler", "use")]
    binds += [(owner, name) for owner in _TEXTURES for name in ("use", "bind_to_image")]
    binds += [("Buffer", "bind_to_uniform_block"), ("Buffer", "bind_to_storage_buffer")]
    yield from ((owner, name, Rule(Count.PARAMETER_BINDS)) for owner, name in binds)
    for name, maker in _MAKERS.items():
        effects = Effect.ENDS_RUN if maker.span_name == "glLinkProgram" else Effect.NONE
        yield (
            "Context",
            name,
            Rule(effects=effects, measure=maker.measure, span_name=maker.span_name),
        )
    for owner in (*_OBJECTS, "Program", "ComputeShader"):
        yield owner, "release", Rule(Count.OBJECTS_DESTROYED)


class _Resources:
    """Lists objects by their C halves, which live until they are released, even if dropped."""

    def __init__(self, live: LiveResources) -> None:
        self._live = live

    def watchers(self) -> dict[tuple[str, str], Callable[..., None]]:
        return {
            **{("Context", name): self._made for name in _MAKERS},
            **{(owner, "build_mipmaps"): self._mipmaps_built for owner in _TEXTURES},
        }

    def _made(self, made: Any, *_: Any, **__: Any) -> None:
        key, kind = id(made.mglo), _KINDS.get(type(made).__name__)
        if kind == ResourceKind.PROGRAM:
            self._live.add(key, kind, str(made.glo), None)
        elif kind == ResourceKind.BUFFER:
            self._live.add(key, kind, str(made.glo), made.size)
        elif kind:
            shape = shape_of(made.size, getattr(made, "samples", 0) or 0)
            self._live.add(key, kind, str(made.glo), _image_bytes(made, 1), shape)

    def _mipmaps_built(self, _: Any, texture: Any, base: int = 0, max_level: int = 1000) -> None:
        self._live.resize(id(texture.mglo), _image_bytes(texture, max_level + 1))

    def orphaned(self, _: Any, buffer: Any, size: int = -1) -> None:
        self._live.resize(id(buffer.mglo), buffer.size)

    def release(self, real: Callable[[Any], None], released: Any) -> None:
        self._live.remove(id(released.mglo))
        real(released)

    def collect(self, real: Callable[[Any], int], context: Any) -> int:
        for half in list(context.objects):
            self._live.remove(id(half))
        return real(context)


def _image_bytes(image: Any, most_levels: int) -> int:
    width, height, *third = image.size
    is_array = type(image).__name__ == "TextureArray"
    extent = (width, height) if is_array else image.size
    copies = math.prod(third) if is_array else 6 if type(image).__name__ == "TextureCube" else 1
    texel_bytes = image.components * int(image.dtype[-1]) * (getattr(image, "samples", 0) or 1)
    return int(copies * texel_count(extent, most_levels) * texel_bytes)


def _begin_conditional_render(real: Callable[[Any], Any], conditional: Any) -> Any:
    result, query = real(conditional), conditional.mglo
    noted_state.begin_conditional_render(ConditionalRender(query.end_render, query.begin_render))
    return result


def _end_conditional_render(real: Callable[..., Any], *args: Any) -> Any:
    noted_state.end_conditional_render()
    return real(*args)


def install(stage: Stage, moderngl: Any) -> None:
    def begin_query(real: Callable[[Any], Any], query: Any) -> Any:
        for target in _QUERY_TARGETS:
            stage.profiler.gpu.yield_to_game(target)
        return real(query)

    stage.patches.hook(moderngl.Query, "__enter__", begin_query)
    stage.patches.hook(moderngl.ConditionalRender, "__enter__", _begin_conditional_render)
    stage.patches.hook(moderngl.ConditionalRender, "__exit__", _end_conditional_render)
    stage.time_waits(moderngl.Context, "finish", "glFinish")
    resources = _Resources(stage.profiler.gpu_resources)
    watchers = resources.watchers()
    for owner, name, rule in (*_draw_rules(), *_transfer_rules(), *_other_rules()):
        if hasattr(moderngl, owner):
            watched = rule._replace(on_return=watchers.get((owner, name)))
            stage.draw_calls.count(getattr(moderngl, owner), name, watched)
    if stage.draw_calls.is_on:
        stage.draw_calls.count(moderngl.Buffer, "orphan", Rule(on_return=resources.orphaned))
        stage.patches.hook(moderngl.Context, "gc", resources.collect)
        for owner in _KINDS:
            stage.patches.hook(getattr(moderngl, owner), "release", resources.release)
