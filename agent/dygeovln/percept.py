"""What perception makes of one frame, and the pose that its motions add up to."""

from typing import NamedTuple

import numpy as np

from ...recordings.geometry import forward, wrap
from ..shapes import BEARINGS, CELL, ROWS

ANGLES = (np.arange(BEARINGS) + BEARINGS // 2) % BEARINGS * 2 * np.pi / BEARINGS - np.pi  # of each bearing
HEADINGS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], 1)  # the same, as unit vectors forward and left


class Percept(NamedTuple):
    motion: np.ndarray  # (3,) metres forward, metres left and radians left, from the previous frame
    depth_m: np.ndarray  # DEPTH_SIZE
    tokens: np.ndarray  # (TOKENS, Concepts.width)
    token_depth_m: np.ndarray  # (TOKENS,)
    pose: Pose | None = None  # only in a what-if, which hands the agent its true one


def sorted_patches(depth_m: np.ndarray) -> np.ndarray:
    """(TOKENS, CELL * CELL) each patch's depths, nearest first."""
    return np.sort(depth_m.reshape(ROWS, CELL, -1, CELL).swapaxes(1, 2).reshape(-1, CELL**2))


def token_depths(depth_m: np.ndarray, doorway: np.ndarray, doorway_depth_m: np.ndarray) -> np.ndarray:
    """A token lies at its patch's median depth or, if it looks through a doorway, in that doorway."""
    return np.where(doorway > 0.5, doorway_depth_m, sorted_patches(depth_m)[:, CELL**2 // 2 - 1])


class Pose(NamedTuple):
    """In the agent frame."""

    position: np.ndarray
    heading: float

    def localise(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points as metres forward, left and up from here."""
        return ((points - self.position) @ self._axes.T).astype(np.float32)

    def moved(self, motion: np.ndarray) -> Pose:
        return Pose(self.position + motion[:2] @ self._axes[:2], self.heading + float(motion[2]))

    def motion_to(self, other: Pose) -> np.ndarray:
        """The inverse of `moved`."""
        return np.array([*self.localise(other.position)[:2], wrap(other.heading - self.heading)])

    @property
    def facing(self) -> np.ndarray:
        return forward(self.heading)

    @property
    def _axes(self) -> np.ndarray:
        x, _, z = self.facing
        return np.array([(x, 0, z), (z, 0, -x), (0, 1, 0)])
