"""Other people's axes, turned into ours once."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from .geometry import heading_of
from .schema import Truth

# By the axis that points up in a world: the rotation from it into ours. In ROS's, +X becomes heading 0.
WORLDS = {
    "y": np.eye(3),
    "-y": np.diag([1.0, -1, -1]),
    "z": np.array([(0.0, -1, 0), (0, 0, 1), (-1, 0, 0)]),
    "-z": np.array([(0.0, 1, 0), (0, 0, -1), (-1, 0, 0)]),
    "x": np.array([(0.0, -1, 0), (1, 0, 0), (0, 0, 1)]),
    "-x": np.array([(0.0, 1, 0), (-1, 0, 0), (0, 0, 1)]),
}
# By the name of a camera's axes: OpenCV's right, down and forward in them, as columns.
CAMERAS = {
    "opencv": np.eye(3),
    "opengl": np.diag([1.0, -1, -1]),
    "ros": np.array([(0.0, 0, 1), (-1, 0, 0), (0, -1, 0)]),
}


def converted(pose: np.ndarray, up: str = "y", camera_axes: str = "opencv") -> np.ndarray:
    """A (4, 4) world-from-camera transform, in our world and with OpenCV's camera axes."""
    ours = np.eye(4)
    ours[:3, :3], ours[:3, 3] = WORLDS[up] @ pose[:3, :3] @ CAMERAS[camera_axes], WORLDS[up] @ pose[:3, 3]
    return ours


def likely_up(poses: Sequence[np.ndarray]) -> str:
    """The world axis that the tops of these OpenCV cameras point along most."""
    top = -np.sum([pose[:3, 1] for pose in poses], axis=0)
    return max(WORLDS, key=lambda up: WORLDS[up][1] @ top)


def rotation_matrix(xyzw: np.ndarray) -> np.ndarray:
    x, y, z, w = xyzw / np.linalg.norm(xyzw)
    cross = np.array([(0, -z, y), (z, 0, -x), (-y, x, 0)])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def rigid(position: Sequence[float] | np.ndarray, xyzw: Sequence[float] | np.ndarray) -> np.ndarray:
    """(4, 4) from a position and a quaternion."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation_matrix(np.array(xyzw, float)), position
    return pose


def is_rigid(pose: np.ndarray) -> bool:
    rotation = pose[:3, :3]
    return bool(
        np.isfinite(pose).all()
        and abs(rotation @ rotation.T - np.eye(3)).max() < 0.02
        and abs(pose[3] - (0, 0, 0, 1)).max() < 1e-3
        and np.linalg.det(rotation) > 0
    )


def truth_under(world_from_camera: np.ndarray, camera_height_m: float, collided: bool = False) -> Truth:
    """Where one stands who carries that camera."""
    position = world_from_camera[:3, 3] - (0, camera_height_m, 0)
    return Truth(position, float(heading_of(world_from_camera[:3, 2])), world_from_camera, collided)
