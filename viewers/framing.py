"""Where the 3D view's camera stands when it follows the agent."""

import numpy as np

FOV = np.radians(35)  # vertical
REACH_M = 5.0
ELEVATION = np.radians(62)
# The camera's right, up and backward axes. It faces as the map does, and does not swing with the agent.
AXES = np.array(
    [(1, 0, 0), (0, np.cos(ELEVATION), -np.sin(ELEVATION)), (0, np.sin(ELEVATION), np.cos(ELEVATION))]
)
_AROUND = np.array([(x, 0, z) for x in (-2.5, 2.5) for z in (-2.5, 2.5)])


def frame(agent: np.ndarray, cloud: np.ndarray, aspect: float) -> tuple[np.ndarray, np.ndarray]:
    """An eye and a target that hold the floor around the agent, and nearly all of the cloud within reach."""
    sample = cloud[:: len(cloud) // 2000 + 1]
    near = sample[np.linalg.norm(sample - agent, axis=1) < REACH_M] @ AXES.T
    points = (agent + _AROUND) @ AXES.T
    if len(near):
        points = np.vstack([points, near.clip(*np.percentile(near, (1, 99), axis=0))])
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    x, y, towards_eye = (points - centre).T
    distance = (np.maximum(abs(x) / aspect, abs(y)) * 1.06 / np.tan(FOV / 2) + towards_eye).max()
    return centre @ AXES + AXES[2] * distance, centre @ AXES
