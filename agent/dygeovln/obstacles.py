"""What stands still around the agent, from its own depth and pose."""

from collections import deque

import numpy as np

from ...recordings.geometry import camera_pose, transform
from ..shapes import BEARINGS
from .percept import HEADINGS, Pose

BAND_M = (-1.0, 0.3)  # above the camera, which is 1.25 m high
FRAMES = 40
RANGE_M = 3.0
HALF_WIDTH_M = 0.2  # of the lane that the body needs


class Obstacles:
    def __init__(self) -> None:
        self._frames: deque[np.ndarray] = deque(maxlen=FRAMES)

    def add(self, pose: Pose, rays: np.ndarray, depth_m: np.ndarray, ignored: np.ndarray) -> None:
        """Keep each image column's third nearest point at body height: two stray pixels block nothing."""
        height_m = -rays[..., 1] * depth_m
        in_band = (height_m > BAND_M[0]) & (height_m < BAND_M[1]) & ~ignored
        nearest_m = np.sort(np.where(in_band, depth_m, np.inf), axis=0)[2]
        # Estimated depth ramps across an edge, which would put phantom obstacles into doorways.
        jump = np.abs(np.diff(np.log(np.minimum(nearest_m, 100)))) > 0.2
        solid = (nearest_m < RANGE_M) & ~(np.append(jump, False) & np.append(False, jump))
        points = rays[0, solid] * (1, 0, 1) * nearest_m[solid, None]
        self._frames.append(transform(camera_pose(*pose), points))

    def bump(self, pose: Pose) -> None:
        """A step forward got nowhere, so something is there, seen or not."""
        self._frames[-1] = np.vstack([self._frames[-1], pose.position + 0.2 * pose.facing])

    def scan(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """At each bearing, the metres to the nearest obstacle, and those that the body could walk."""
        ahead, left, _ = pose.localise(np.concatenate(self._frames)).T
        bearings = np.round(np.arctan2(left, ahead) * (BEARINGS / 2 / np.pi)).astype(int) % BEARINGS
        range_m = np.full(BEARINGS, RANGE_M, np.float32)
        np.minimum.at(range_m, bearings, np.hypot(ahead, left))
        along_m = HEADINGS @ HEADINGS.T * range_m
        in_lane = (along_m > 0.3 * range_m) & (range_m**2 - along_m**2 < HALF_WIDTH_M**2)
        return range_m, np.where(in_lane, along_m, RANGE_M).min(1)
