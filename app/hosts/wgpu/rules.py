"""What each of wgpu's methods adds to the render statistics."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from framescope.core.model.render_counts import Count
from framescope.core.recorder.call_rules import Rule, mask
from framescope.stage.draw_calls import ALL, read, size_of, written


def _vertices(count_name: str) -> Callable[..., Any]:
    def measure(_: Any, count: int = -1, instance_count: int = 1, *__: Any, **named: Any) -> Any:
        return ((Count.VERTICES, named.get(count_name, count) * instance_count),)

    return measure


def _buffer_write(
    _: Any, buffer: Any, buffer_offset: int, data: Any, data_offset: int = 0, size: Any = None
) -> Any:
    return written(size or size_of(data) - data_offset)


def _buffer_read(_: Any, buffer: Any, buffer_offset: int = 0, size: Any = None) -> Any:
    return read(size or buffer.size - buffer_offset)


def _texture_read(_: Any, source: Any, data_layout: Any, size: Any) -> Any:
    _width, *rows = size
    return read(data_layout["bytes_per_row"] * math.prod(rows))


def _mapped_read(buffer: Any, buffer_offset: Any = None, size: Any = None, **_: Any) -> Any:
    start, end, _mode = buffer._mapped_status
    return read(size or end - (start if buffer_offset is None else buffer_offset))


def rules(api: Any) -> Iterator[tuple[type, str, Rule]]:
    render, compute = api.GPURenderPassEncoder, api.GPUComputePassEncoder
    draw = Rule(Count.DRAW_CALLS, hides=mask([Count.PRIMITIVES]))  # the pipeline has the topology
    yield render, "draw", draw._replace(measure=_vertices("vertex_count"))
    yield render, "draw_indexed", draw._replace(measure=_vertices("index_count"))
    for name in ("draw_indirect", "draw_indexed_indirect"):
        yield render, name, draw._replace(hides=mask([Count.VERTICES, Count.PRIMITIVES]))
    yield render, "execute_bundles", Rule(hides=ALL)
    yield render, "set_vertex_buffer", Rule(Count.VERTEX_BUFFER_BINDS)
    yield render, "set_index_buffer", Rule(Count.INDEX_BUFFER_BINDS)
    for name in ("dispatch_workgroups", "dispatch_workgroups_indirect"):
        yield compute, name, Rule(Count.DISPATCHES)
    for owner in (render, compute):
        yield owner, "set_pipeline", Rule(Count.PIPELINE_CHANGES)
        yield owner, "set_bind_group", Rule(Count.PARAMETER_BINDS)
    for owner, name, rule in _slow_calls(api):
        yield owner, name, rule._replace(span_name=name)
    for name in ("buffer", "texture", "sampler", "bind_group"):
        yield api.GPUDevice, f"create_{name}", Rule(Count.OBJECTS_CREATED)
    for owner in (api.GPUBuffer, api.GPUTexture):
        yield owner, "destroy", Rule()
    # The collector frees wgpu's objects.
    yield api.GPUDevice, "create_command_encoder", Rule(hides=mask([Count.OBJECTS_DESTROYED]))


def _slow_calls(api: Any) -> Iterator[tuple[type, str, Rule]]:
    """Yield the uploads, readbacks and compiles, each of which is a span."""
    yield api.GPUQueue, "write_buffer", Rule(measure=_buffer_write)
    texture_write = Rule(measure=lambda _, destination, data, *__, **___: written(size_of(data)))
    yield api.GPUQueue, "write_texture", texture_write
    yield api.GPUQueue, "read_buffer", Rule(measure=_buffer_read)
    yield api.GPUQueue, "read_texture", Rule(measure=_texture_read)
    yield api.GPUBuffer, "map_sync", Rule()
    yield api.GPUBuffer, "read_mapped", Rule(measure=_mapped_read)
    data_write = Rule(measure=lambda _, data, *__, **___: written(size_of(data)))
    yield api.GPUBuffer, "write_mapped", data_write
    yield api.GPUDevice, "create_buffer_with_data", data_write._replace(slot=Count.OBJECTS_CREATED)
    for name in ("shader_module", "render_pipeline", "compute_pipeline"):
        yield api.GPUDevice, f"create_{name}", Rule(Count.OBJECTS_CREATED)
