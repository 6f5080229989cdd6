"""One wgpu device's timestamp queries, and the reading of their values without a wait."""

import ctypes
import itertools
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import wgpu
from wgpu.backends.wgpu_native._ffi import ffi, lib

from framescope.core import interrupts, real_time

PAGE = 8  # queries. An encoder fills its pages in order: resolving an unwritten query would hang.
PAGES = 512  # a query set's limit
RESOLVE_STEP = 256  # bytes; resolving needs this alignment

_MAPPED: dict[int, bool] = {}
_requests = itertools.count(1)


@interrupts.cannot_raise
def _note_mapped(status: int, message: Any, request: Any, _: Any) -> None:
    _MAPPED[int(ffi.cast("uintptr_t", request))] = status == lib.WGPUMapAsyncStatus_Success


_on_mapped = ffi.callback("void(WGPUMapAsyncStatus, WGPUStringView, void *, void *)", _note_mapped)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_on_mapped))  # a buffer may call it during shutdown


class Page(NamedTuple):
    number: int
    written: int  # how many of its queries


class Readback(NamedTuple):
    """A request for the values of some pages."""

    request: int
    buffer: Any
    pages: Sequence[Page]


class WgpuStamps:
    def __init__(self, device: Any) -> None:
        self.device = device
        self.query_set = device.create_query_set(type="timestamp", count=PAGE * PAGES)
        self.free_pages = list(range(PAGES))
        self._period_ns = float(lib.wgpuQueueGetTimestampPeriod(device.queue._internal))
        self._resolved = device.create_buffer(
            size=PAGES * RESOLVE_STEP, usage="QUERY_RESOLVE|COPY_SRC"
        )
        self._spare_buffers: list[Any] = []

    def request(self, pages: Sequence[Page]) -> Readback:
        """Ask for the values of `pages`, which can then be written again at once."""
        size = len(pages) * RESOLVE_STEP
        buffer = self._spare_buffers.pop() if self._spare_buffers else None
        if not buffer or buffer.size < size:
            buffer = self.device.create_buffer(size=2 * size, usage="MAP_READ|COPY_DST")
        encoder = self.device.create_command_encoder(label="framescope")
        for place, (page, count) in enumerate(pages):
            offset = place * RESOLVE_STEP
            encoder.resolve_query_set(self.query_set, page * PAGE, count, self._resolved, offset)
        encoder.copy_buffer_to_buffer(self._resolved, 0, buffer, 0, size)
        self.device.queue.submit([encoder.finish()])
        self.free_pages += [page.number for page in pages]
        # map_async() would have wgpu's thread wait for the GPU, and the game's next submit for it.
        request, info = next(_requests), ffi.new("WGPUBufferMapCallbackInfo *")
        info.mode, info.callback = lib.WGPUCallbackMode_AllowProcessEvents, _on_mapped
        info.userdata1 = ffi.cast("void *", request)
        lib.wgpuBufferMapAsync(buffer._internal, wgpu.MapMode.READ, 0, size, info[0])
        return Readback(request, buffer, pages)

    def poll(self, wait: bool) -> None:
        lib.wgpuDevicePoll(self.device._internal, wait, ffi.NULL)

    def read(self, readback: Readback) -> dict[int, int] | None:
        """Return each query's time in ns: none if it failed, and None while it is to come."""
        if (has_worked := _MAPPED.pop(readback.request, None)) is None:
            return None
        if not has_worked:
            return {}
        size, handle = len(readback.pages) * RESOLVE_STEP, readback.buffer._internal
        data = ffi.buffer(lib.wgpuBufferGetConstMappedRange(handle, 0, size), size)[:]
        lib.wgpuBufferUnmap(handle)
        self._spare_buffers.append(readback.buffer)
        # In integers: the ticks are too large for a float.
        top, bottom = self._period_ns.as_integer_ratio()
        return {
            page * PAGE + index: ticks * top // bottom
            for place, (page, count) in enumerate(readback.pages)
            for index, ticks in enumerate(
                struct.unpack_from(f"{count}Q", data, place * RESOLVE_STEP)
            )
        }

    def writes(self, query: int) -> dict[str, Any]:
        """Return a pass's `timestamp_writes`, for this query and the next."""
        indices = {"beginning_of_pass_write_index": query, "end_of_pass_write_index": query + 1}
        return {"query_set": self.query_set, **indices}

    def round_trip(self) -> tuple[int, int, int]:
        """Return a GPU time, between the CPU's times before and after it. This waits."""
        page, encoder = self.free_pages.pop(), self.device.create_command_encoder()
        encoder.begin_compute_pass(timestamp_writes=self.writes(page * PAGE)).end()
        commands, before_ns = encoder.finish(), real_time.perf_counter_ns()
        self.device.queue.submit([commands])
        self.poll(wait=True)
        after_ns, readback = real_time.perf_counter_ns(), self.request([Page(page, 2)])
        self.poll(wait=True)
        return before_ns, (self.read(readback) or {}).get(page * PAGE, 0), after_ns
