"""moderngl. It calls OpenGL from C, so its Python methods are what can be counted."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

from framescope.core.gpu.gl import noted_state
from framescope.core.gpu.gl.noted_state import ConditionalRender
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Effect, Rule, mask
from framescope.stage.draw_calls import read, size_of, written
from framescope.stage.stage import Stage

_Items: TypeAlias = tuple[tuple[object, ...], ...]

_QUERY_TARGETS = (0x88BF, 0x8914)  # a Query does not say which it has: time, samples
_BUFFER_BINDS = mask([Count.VERTEX_BUFFER_BINDS, Count.INDEX_BUFFER_BINDS])
_SCOPE = mask([Count.TARGET_CHANGES, Count.PARAMETER_BINDS])
_TEXTURES = ("Texture", "Texture3D", "TextureArray", "TextureCube")
_OBJECTS = (*_TEXTURES, "Buffer", "Framebuffer", "Renderbuffer", "Sampler", "VertexArray")
# Context's methods that make an object, with the place of their `data` argument.
_MAKERS = {
    "buffer": 0,
    **dict.fromkeys(("depth_texture", "depth_texture_cube"), 1),
    **dict.fromkeys(("texture", "texture3d", "texture_array", "texture_cube"), 2),
    **dict.fromkeys(("vertex_array", "simple_vertex_array", "program", "compute_shader"), None),
    **dict.fromkeys(("framebuffer", "renderbuffer", "depth_renderbuffer", "sampler"), None),
}


def _made(data_at: int | None) -> Callable[..., _Items]:
    def measure(context: Any, *args: Any, data: Any = None, **_: Any) -> _Items:
        data = args[data_at] if data_at is not None and data_at < len(args) else data
        return ((Count.OBJECTS_CREATED, 1), *(() if data is None else written(size_of(data))))

    return measure


def _buffer_read(buffer: Any, size: int = -1, offset: int = 0) -> _Items:
    return read(buffer.size - offset if size < 0 else size)


def _framebuffer_read(
    target: Any, viewport: Any = None, components: int = 3, *args: Any, **keywords: Any
) -> _Items:
    is_plain = not args and not keywords.keys() - {"attachment", "dtype"}
    pixels = math.prod((viewport or target.size)[-2:])
    is_colour = keywords.get("attachment", 0) >= 0
    each = components * int(keywords.get("dtype", "f1")[-1])
    return read(pixels * each if is_plain and is_colour else -1)


class _Programs:
    """moderngl binds the program at every draw. Only a different one is a change."""

    def __init__(self) -> None:
        self._bound = 0

    def _use(self, program: Any) -> tuple[Count, int]:
        before, self._bound = self._bound, program.glo
        return Count.PIPELINE_CHANGES, before != self._bound

    def draw(self, array: Any, *_: Any, **__: Any) -> _Items:
        hidden = ((Count.TARGET_CHANGES, -1), (Count.PARAMETER_BINDS, -1)) if array.scope else ()
        return (self._use(array.program), *hidden)

    def render(
        self, array: Any, mode: Any = None, vertices: int = -1, first: int = 0, instances: int = -1
    ) -> _Items:
        vertices = array.vertices if vertices < 0 else vertices
        instances = array.instances if instances < 0 else instances
        return (*self.draw(array), (array.mode if mode is None else mode, vertices, instances))

    def transform(self, array: Any, buffer: Any, *args: Any, **keywords: Any) -> _Items:
        keywords.pop("buffer_offset", None)
        return self.render(array, *args[:4], **keywords)

    def run(self, shader: Any, *_: Any, **__: Any) -> _Items:
        return (self._use(shader),)


def _rules() -> Iterator[tuple[str, str, Rule]]:
    programs, draw = _Programs(), Rule(Count.DRAW_CALLS, Effect.DRAWS, hides=_BUFFER_BINDS)
    unsized = _BUFFER_BINDS | mask([Count.VERTICES, Count.PRIMITIVES])
    yield "VertexArray", "render", draw._replace(measure=programs.render)
    yield "VertexArray", "transform", draw._replace(measure=programs.transform)
    yield "VertexArray", "render_indirect", draw._replace(measure=programs.draw, hides=unsized)
    for name in ("run", "run_indirect"):
        yield "ComputeShader", name, Rule(Count.DISPATCHES, Effect.DRAWS, measure=programs.run)
    yield "Context", "clear", Rule(Count.CLEARS, Effect.DRAWS)
    yield "Context", "copy_framebuffer", Rule(effects=Effect.DRAWS)
    yield "Framebuffer", "clear", Rule(Count.CLEARS, Effect.DRAWS | Effect.HAS_OWN_TARGET)
    yield "Framebuffer", "use", Rule(effects=Effect.BINDS_TARGET)
    for name in ("__enter__", "__exit__"):
        yield "Scope", name, Rule(effects=Effect.ENDS_RUN, hides=_SCOPE)

    binds = [("Uniform", "write"), ("Sampler", "use")]
    binds += [(owner, name) for owner in _TEXTURES for name in ("use", "bind_to_image")]
    binds += [("Buffer", "bind_to_uniform_block"), ("Buffer", "bind_to_storage_buffer")]
    yield from ((owner, name, Rule(Count.PARAMETER_BINDS)) for owner, name in binds)

    write = Rule(measure=lambda _, data, *__, **___: written(size_of(data)))
    yield from ((owner, "write", write) for owner in ("Buffer", *_TEXTURES[:-1]))
    yield "Buffer", "write_chunks", write
    yield (
        "TextureCube",
        "write",
        Rule(measure=lambda _, face, data, *__, **___: written(size_of(data))),
    )
    yield "Buffer", "read", Rule(measure=_buffer_read)
    yield "Framebuffer", "read", Rule(measure=_framebuffer_read)
    unsized_read = Rule(Count.READS, hides=mask([Count.READ_BYTES]))
    yield from ((owner, "read", unsized_read) for owner in _TEXTURES)
    yield from ((owner, "read_into", unsized_read) for owner in _OBJECTS)

    yield from (("Context", name, Rule(measure=_made(at))) for name, at in _MAKERS.items())
    # With its colour and depth attachments.
    yield (
        "Context",
        "simple_framebuffer",
        Rule(measure=lambda *_, **__: ((Count.OBJECTS_CREATED, 3),)),
    )
    for owner in (*_OBJECTS, "Program", "ComputeShader"):
        yield owner, "release", Rule(Count.OBJECTS_DESTROYED)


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
    stage.time_waits(moderngl.Context, "finish", "Context.finish")
    for owner, name, rule in _rules():
        if hasattr(moderngl, owner):
            stage.draw_calls.count(getattr(moderngl, owner), name, rule)
