"""Where the 3D view's camera stands when it follows the agent."""

import numpy as np

FOV = np.radians(35)  # vertical
REACH_M = 5.0
# The camera's right, up and backward axes, from two elevations. It faces as the map does, and does not swing
# with the agent.
AXES, ABOVE = (
    np.array([(1, 0, 0), (0, np.cos(up), -np.sin(up)), (0, np.sin(up), np.cos(up))])
    for up in np.radians([62, 89])
)
_AROUND = np.array([(x, 0, z) for x in (-2.5, 2.5) for z in (-2.5, 2.5)])


def frame(
    agent: np.ndarray, cloud: np.ndarray, aspect: float, axes: np.ndarray = AXES, reach_m: float = REACH_M
) -> tuple[np.ndarray, np.ndarray]:
    """An eye and a target that hold the floor around the agent, and nearly all of the cloud within reach."""
    sample = cloud[:: len(cloud) // 2000 + 1]
    near = sample[np.linalg.norm(sample - agent, axis=1) < reach_m] @ axes.T
    points = (agent + _AROUND) @ axes.T
    if len(near):
        points = np.vstack([points, near.clip(*np.percentile(near, (1, 99), axis=0))])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    x, y, towards_eye = (points - centre).T
    distance = (np.maximum(abs(x) / aspect, abs(y)) * 1.06 / np.tan(FOV / 2) + towards_eye).max()
    return centre @ axes + axes[2] * distance, centre @ axes
