"""zengl. It calls OpenGL from C, and hides its programs, targets and binds."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

from framescope.core.gpu.live_resources import LiveResources, shape_of, texel_count
from framescope.core.model.gpu_resources import ResourceKind
from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Effect, Measured, Rule, attribute, mask
from framescope.stage.draw_calls import ALL, size_of, written
from framescope.stage.stage import Stage

_SEEN = (Count.DRAW_CALLS, Count.VERTICES, Count.DISPATCHES, Count.CLEARS)
_TRANSFERS = (Count.READS, Count.READ_BYTES, Count.WRITES, Count.WRITE_BYTES)
# An object that is the same for every draw, and is no name of GL's.
_UNKNOWN_TARGET = attribute("__class__.__class__")
_UNSEEN = ALL & ~mask([*_SEEN, *_TRANSFERS])
_TEXEL_BYTES = 5  # the place in a row of zengl's table of formats


def _write(owner: Any, data: Any, *_: Any, **__: Any) -> Measured:
    return written(size_of(data))


def _make_buffer(context: Any, data: Any = None, *_: Any, **__: Any) -> Measured:
    return () if data is None else written(size_of(data))


def _make_image(
    context: Any, size: Any, format: Any = None, data: Any = None, *_: Any, **__: Any
) -> Measured:
    return _make_buffer(context, data)


class _Resources:
    """Lists a context's objects, which it keeps until they are released."""

    def __init__(self, live: LiveResources) -> None:
        self._live = live

    def buffer_made(self, buffer: Any, *_: Any, **__: Any) -> None:
        self._live.add(("zengl", id(buffer)), ResourceKind.BUFFER, "", buffer.size)

    def image_made(
        self, image: Any, *_: Any, levels: int = 1, cubemap: bool = False, **__: Any
    ) -> None:
        texels = texel_count(image.size, levels if levels > 0 else sys.maxsize)
        texel_bytes = sys.modules["_zengl"].IMAGE_FORMAT[image.format][_TEXEL_BYTES]
        copies = image.samples * max(1, image.array) * (6 if cubemap else 1)
        kind = ResourceKind.RENDERBUFFER if image.renderbuffer else ResourceKind.TEXTURE
        shape = shape_of(image.size, image.samples)
        self._live.add(("zengl", id(image)), kind, "", texels * texel_bytes * copies, shape)

    def pipeline_made(self, pipeline: Any, *_: Any, **__: Any) -> None:
        self._live.add(("zengl", id(pipeline)), ResourceKind.PROGRAM, "", None)

    def released(self, _: Any, context: Any, released: Any) -> None:
        self._live.remove(("zengl", id(released)))
        for key in self._live.keys() if released == "all" else ():
            if isinstance(key, tuple) and "zengl" in key:
                self._live.remove(key)


def _rules(zengl: Any) -> Iterator[tuple[type, str, Rule]]:
    vertices, instances = attribute("vertex_count"), attribute("instance_count")
    draw = Rule(Count.DRAW_CALLS, Effect.DRAWS, _UNSEEN, target=_UNKNOWN_TARGET)
    yield zengl.Pipeline, "render", draw._replace(vertices=vertices, instances=instances)
    for owner in (zengl.Image, zengl.ImageFace):
        yield owner, "clear", draw._replace(slot=Count.CLEARS)
        yield owner, "blit", draw._replace(slot=-1)
    yield zengl.Image, "mipmaps", draw._replace(slot=-1)
    yield zengl.Context, "new_frame", Rule(hides=mask([Count.CLEARS]))
    yield zengl.Context, "end_frame", Rule(effects=Effect.ENDS_RUN)

    yield zengl.Context, "buffer", Rule(measure=_make_buffer, span_name="glBufferData")
    yield zengl.Context, "image", Rule(measure=_make_image, span_name="glTexImage2D")
    yield zengl.Context, "pipeline", Rule(effects=Effect.ENDS_RUN, span_name="glLinkProgram")
    yield zengl.Buffer, "write", Rule(measure=_write, span_name="glBufferSubData")
    yield zengl.Image, "write", Rule(measure=_write, span_name="glTexSubImage2D")
    read = Rule(Count.READS, Effect.ENDS_RUN, mask([Count.READ_BYTES]))
    yield zengl.Buffer, "read", read._replace(span_name="glGetBufferSubData")
    yield zengl.Image, "read", read._replace(span_name="glReadPixels")


def install(stage: Stage, zengl: Any) -> None:
    resources = _Resources(stage.profiler.gpu_resources)
    watchers: dict[str, Callable[..., None]] = {
        "buffer": resources.buffer_made,
        "image": resources.image_made,
        "pipeline": resources.pipeline_made,
    }
    for owner, name, rule in _rules(zengl):
        stage.draw_calls.count(owner, name, rule._replace(on_return=watchers.get(name)))
    stage.draw_calls.count(zengl.Context, "release", Rule(on_return=resources.released))
