"""Checks what framescope makes of wgpu's passes, encoders, threads and devices."""

import os
import statistics
import threading

import pytest

import framescope as fs
from framescope.core.model.gpu_resources import resources_of
from framescope.core.model.records import SPAN

# Short passes on one thread, so that most run whole between two turns of the scheduler.
os.environ["LP_NUM_THREADS"] = "0"
fs.attach(overlay="off")
import wgpu  # noqa: E402

SHADER = """
@group(0) @binding(0) var<storage, read_write> values: array<f32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
    var x = values[id.x];
    for (var i = 0; i < 30; i++) { x = sin(x) * 1.7 + 0.3; }
    values[id.x] = x;
}"""


class Device:
    def __init__(self, device=None, label=""):
        self.device = device = device or wgpu.gpu.request_adapter_sync().request_device_sync()
        stage = {"module": device.create_shader_module(code=SHADER), "entry_point": "main"}
        self.pipeline = device.create_compute_pipeline(label=label, layout="auto", compute=stage)
        entry = {
            "binding": 0,
            "resource": {"buffer": device.create_buffer(size=8192, usage="STORAGE")},
        }
        layout = self.pipeline.get_bind_group_layout(0)
        self.group = device.create_bind_group(layout=layout, entries=[entry])

    def compute(self, encoder, label, dispatches=1):
        work = encoder.begin_compute_pass(label=label)
        work.set_pipeline(self.pipeline)
        work.set_bind_group(0, self.group)
        for _ in range(dispatches):
            work.dispatch_workgroups(32)
        work.end()


def outline(spans):
    return [(span.name, span.queue, outline(span.children)) for span in spans]


first, second = Device(), Device()
times_ms = []
for _ in range(200):
    encoder = first.device.create_command_encoder()
    for work in (1, 1, 2, 4):
        first.compute(encoder, f"work {work}", work)
    first.device.queue.submit([encoder.finish()])
    report = fs.finish_gpu()
    times_ms.append([span.duration_ms for span in report.spans[1:]])
    assert [span.statistics["dispatches"] for span in report.spans] == [1, 1, 2, 4]
    assert report.statistics["dispatches"] == 8 and report.spans[0].delay_ms >= 0
    assert 0 <= report.spans[0].statistics["clock_error_us"] < 1e6
quick = sorted(times_ms, key=sum)[:50]  # the machine's other work interrupts the rest
ratios = [statistics.median(row[n] / row[0] for row in quick) for n in range(3)]
assert ratios == pytest.approx([1, 2, 4], rel=0.1), ratios


def record(commands):
    encoder = first.device.create_command_encoder()
    with fs.gpu_scope("from a worker", encoder):
        first.compute(encoder, "")
    commands.append(encoder.finish())


commands = []
worker = threading.Thread(target=record, args=[commands])
worker.start()
worker.join()
first.compute(first.device.create_command_encoder(), "never submitted")
with fs.gpu_scope("at submit"):
    first.device.queue.submit(commands)
encoder = second.device.create_command_encoder()
second.compute(encoder, "elsewhere")
second.device.queue.submit([encoder.finish()])
found = sorted(outline(fs.finish_gpu().spans))  # either device may start first
assert found == [
    ("at submit", "GPU", [("from a worker", "GPU", [("Device.compute", "GPU", [])])]),
    ("elsewhere", "GPU 2", []),
], found


def simulate(encoder):
    for device in (first, other):  # one line, and two pipelines
        device.compute(encoder, "")
    first.compute(encoder, "labelled")


def step():
    encoder = first.device.create_command_encoder()
    simulate(encoder)
    first.device.queue.submit([encoder.finish()])


other = Device(first.device, "decay")
for _ in range(2):
    step()
    report = fs.finish_gpu()
(outer,) = report.spans
(inner,) = outer.children
assert (outer.name, inner.name, outer.statistics["dispatches"]) == ("step", "simulate", 3)
assert outline(inner.children) == [
    (
        "Device.compute",
        "GPU",
        [
            ("Device.compute: compute, pipeline 1", "GPU", []),
            ("Device.compute: compute, decay", "GPU", []),
        ],
    ),
    ("labelled", "GPU", []),
], outline(inner.children)


def load():
    usage = "COPY_DST|COPY_SRC"
    texture = first.device.create_texture(
        label="atlas", size=(256, 64, 1), mip_level_count=2, format="rgba8unorm", usage=usage
    )
    place, rows = {"texture": texture}, {"bytes_per_row": 1024}
    first.device.queue.write_texture(place, bytes(65536), rows, texture.size)
    first.device.queue.read_texture(place, rows, texture.size)
    return texture, first.device.create_buffer_with_data(data=bytes(80000), usage="VERTEX")


def made_by_load():
    fs.frame()
    return [(r.name, r.size_bytes) for r in resources_of(fs.snapshot()) if r.site.name == "load"]


texture, buffer = load()
assert made_by_load() == [("atlas", 65536 + 16384), ("", 80000)]
capture = fs.snapshot()
(block,) = [each for each in capture.frames[-1].blocks if each.tags and not each.track.is_gpu]
sites = [capture.sites[site] for _, _, site, _ in SPAN.iter_unpack(block.records)]
moved = {sites[index].name: tags["bytes"] for index, tags in block.tags.items() if "bytes" in tags}
assert moved == {"write_texture": 65536, "read_texture": 65536, "create_buffer_with_data": 80000}
texture.destroy()
del buffer
assert made_by_load() == []
print("checked")
