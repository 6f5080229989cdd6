"""A field of pillars that ripples, and sparks above it. Two threads do the sums."""

from concurrent.futures import ThreadPoolExecutor
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

import framescope as fs

Array: TypeAlias = NDArray[np.float32]

# The columns of a box.
X, Y, Z, GLOW, HALF_WIDTH, HALF_HEIGHT, HALF_DEPTH, HUE = range(8)

RADIUS = 13
MAX_SPARKS = 400


def _worker(name: str) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, initializer=fs.name_thread, initargs=(name,))


class World:
    """The pillars and sparks. Each is a box: a row of eight floats."""

    def __init__(self) -> None:
        cells = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].reshape(2, -1).T
        self._cells = cells[np.hypot(*cells.T) <= RADIUS + 0.3].astype(np.float32)
        random = np.random.default_rng(7)
        self._grain = random.random(len(self._cells))
        self._sparks = random.random((MAX_SPARKS, 4))
        self._physics, self._particles = _worker("physics"), _worker("particles")
        self._start(0.0)

    def _start(self, time_s: float) -> None:
        self._jobs = (
            self._physics.submit(self.ripple, time_s),
            self._particles.submit(self.swirl, time_s),
        )

    @fs.profile(name="update")
    def update(self, time_s: float) -> tuple[Array, Array]:
        """Return the pillars and sparks that the workers have made, and set them going again."""
        with fs.scope("join workers"):
            pillars, sparks = (job.result() for job in self._jobs)
        self._start(time_s)
        fs.counter("sparks", len(sparks))
        fs.counter("wave height", float(pillars[:, HALF_HEIGHT].max()))
        with fs.scope("sort by depth"):
            fs.tag(boxes=len(pillars))
            return pillars[np.argsort(-pillars[:, Z])], sparks

    @fs.profile(name="ripple")
    def ripple(self, time_s: float) -> Array:
        height = np.zeros(len(self._cells))
        for source in range(3):
            with fs.scope("wave"):
                fs.tag(source=source)
                angle = 0.21 * time_s + 2.1 * source
                centre = 6.5 * np.array([np.cos(angle), np.sin(angle)])
                distance = np.hypot(*(self._cells - centre).T)
                height += np.cos(0.75 * distance - 1.7 * time_s) * np.exp(-0.13 * distance)
        with fs.scope("build pillars"):
            half = 0.55 + 0.5 * np.maximum(height + 0.6, 0) ** 1.5 + 0.12 * self._grain
            boxes = np.full((len(half), 8), 0.43, np.float32)
            boxes[:, [X, Z]] = self._cells
            boxes[:, Y] = boxes[:, HALF_HEIGHT] = half
            boxes[:, GLOW] = np.clip(height - 0.55, 0, 1) ** 2 * 2.5
            boxes[:, HUE] = np.clip(0.36 + 0.5 * height, 0, 1)
            return boxes

    @fs.profile(name="swirl")
    def swirl(self, time_s: float) -> Array:
        with fs.scope("spawn"):
            count = round(MAX_SPARKS * (0.85 + 0.15 * np.sin(0.9 * time_s)))
            phase, reach, speed, size = self._sparks[:count].T
        with fs.scope("move"):
            life = (phase + 0.07 * time_s * (1 + speed)) % 1
            angle, radius = 40 * phase + 0.4 * time_s * (1 + speed), 3 + 11 * reach
            boxes = np.empty((count, 8), np.float32)
            boxes[:, X], boxes[:, Z] = radius * np.cos(angle), radius * np.sin(angle)
            boxes[:, Y], boxes[:, GLOW], boxes[:, HUE] = 2 + 6 * life, 4.0, 0.6 + 0.4 * size
            boxes[:, HALF_WIDTH:HUE] = ((0.02 + 0.05 * size) * np.sin(np.pi * life))[:, None]
            return boxes

    def close(self) -> None:
        self._physics.shutdown()
        self._particles.shutdown()
