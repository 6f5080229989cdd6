"""The demo's matrices, in rows."""

import numpy as np

from framescope.demo.world import Array

SUN = np.array([0.55, 0.62, -0.56], np.float32)


def _look_at(eye: Array, target: tuple[float, float, float]) -> Array:
    back = (eye - target) / np.linalg.norm(eye - target)
    back_x, _, back_z = back
    right = np.array([back_z, 0, -back_x]) / np.hypot(back_x, back_z)
    view = np.eye(4, dtype=np.float32)
    view[:3, :3] = right, np.cross(back, right), back
    view[:3, 3] = -view[:3, :3] @ eye
    return view


def eye_matrix(time_s: float, aspect: float) -> Array:
    """Return the view and the lens of an eye that circles the field."""
    angle, near, far, zoom = 0.08 * time_s, 1.0, 90.0, 2.5
    eye = np.array([24 * np.sin(angle), 12, 24 * np.cos(angle)], np.float32)
    lens = np.diag([zoom / aspect, zoom, (far + near) / (near - far), 0]).astype(np.float32)
    lens[2, 3], lens[3, 2] = 2 * far * near / (near - far), -1
    return lens @ _look_at(eye, (0, 3.2, 0))


def sun_matrix() -> Array:
    """Return the view from the sun, for the shadow map."""
    return np.diag([1 / 16, 1 / 16, -1 / 40, 1]).astype(np.float32) @ _look_at(SUN, (0, 0, 0))
