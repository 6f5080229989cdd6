"""zengl. It calls OpenGL from C, and hides its programs, targets and binds."""

from collections.abc import Iterator
from typing import Any

from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Effect, Measured, Rule, attribute, mask
from framescope.stage.draw_calls import ALL, size_of, written
from framescope.stage.stage import Stage

_SEEN = (Count.DRAW_CALLS, Count.VERTICES, Count.DISPATCHES, Count.CLEARS)
_TRANSFERS = (Count.READS, Count.READ_BYTES, Count.WRITES, Count.WRITE_BYTES)
_UNSEEN = ALL & ~mask([*_SEEN, *_TRANSFERS])


def _write(owner: Any, data: Any, *_: Any, **__: Any) -> Measured:
    return written(size_of(data))


def _make_buffer(context: Any, data: Any = None, *_: Any, **__: Any) -> Measured:
    return () if data is None else written(size_of(data))


def _make_image(
    context: Any, size: Any, format: Any = None, data: Any = None, *_: Any, **__: Any
) -> Measured:
    return _make_buffer(context, data)


def _rules(zengl: Any) -> Iterator[tuple[type, str, Rule]]:
    vertices, instances = attribute("vertex_count"), attribute("instance_count")
    draw = Rule(Count.DRAW_CALLS, Effect.DRAWS, _UNSEEN, vertices=vertices, instances=instances)
    yield zengl.Pipeline, "render", draw
    for owner in (zengl.Image, zengl.ImageFace):
        yield owner, "clear", Rule(Count.CLEARS, Effect.DRAWS, _UNSEEN)
        yield owner, "blit", Rule(effects=Effect.DRAWS, hides=_UNSEEN)
    yield zengl.Image, "mipmaps", Rule(effects=Effect.DRAWS, hides=_UNSEEN)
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
    for owner, name, rule in _rules(zengl):
        stage.draw_calls.count(owner, name, rule)
