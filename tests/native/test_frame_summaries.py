"""The C versions of a frame's summary and size agree with the model's."""

import random

import pytest

from framescope.core import _native
from framescope.core.model.frames import NOTHING, Block, Frame, GpuStatus, Track


def any_frame(chance):
    def time_ns():
        return chance.randrange(1000)

    def packed():
        return bytes(chance.randrange(50))

    blocks = tuple(
        Block(
            Track(1, "Main"),
            packed(),
            time_ns(),
            time_ns(),
            chance.choice([None, {0: {"a": 1}}]),
            (None,) * chance.randrange(3),
            packed(),
            counts=packed(),
        )
        for _ in range(chance.randrange(4))
    )
    return Frame(
        *(time_ns(), time_ns(), 900 + time_ns(), 1, blocks, packed(), packed(), packed()),
        *(time_ns(), time_ns(), chance.choice(list(GpuStatus)), chance.choice([(), (2,)])),
        gpu_busy_ns=time_ns(),
        cpu_ns=chance.choice([-1, 0, time_ns()]),
        is_hitch=chance.random() < 0.5,
        columns=chance.choice([NOTHING, {"a": 1, "b": 2}]),
        attachments=chance.choice([NOTHING, {"a": packed(), "b": packed()}]),
    )


def test_summary_and_size_are_those_of_the_model():
    chance = random.Random(1)
    for frame in (any_frame(chance) for _ in range(300)):
        assert _native.frame_summary(frame) == frame.summary()
        assert _native.frame_size(frame) == frame.size_bytes


@pytest.mark.parametrize("function", [_native.frame_summary, _native.frame_size])
def test_what_is_no_frame_is_refused(function):
    frame = any_frame(random.Random(1))
    for bad in (None, frame[:3], frame._replace(blocks=[]), frame._replace(blocks=((),))):
        with pytest.raises(TypeError):
            function(bad)
    with pytest.raises(TypeError):
        function(frame._replace(start_ns="", levels=1))
