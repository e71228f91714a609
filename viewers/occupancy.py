"""Free, occupied and unknown space, from estimated depth and pose."""

from dataclasses import dataclass

import numpy as np

from ..recordings.geometry import transform, unproject
from .reconstruction import MAX_RANGE_M
from .track import Track, voxel_keys

CELL_M = 0.2
UNKNOWN, FREE, OCCUPIED = range(3)
RAYS = 48, 64  # at most, a frame. Fewer would leave holes in a far wall
_ALONG_M = np.arange(CELL_M / 2, MAX_RANGE_M, CELL_M, dtype=np.float32)


@dataclass(frozen=True)
class Slice:
    states: np.ndarray  # (z, x)
    corner: np.ndarray  # (3,) the world position of the centre of its first cell

    def centres(self, state: int) -> np.ndarray:
        z, x = np.nonzero(self.states == state)
        return self.corner + CELL_M * np.column_stack([x, 0 * x, z])


class Occupancy:
    """A cell is occupied if a third of the frames that saw it found a surface there, so a walker fades."""

    def __init__(self, track: Track) -> None:
        self._track = track
        self._floor = track.floor
        self._frames: list[np.ndarray] = []  # (cells, 4): x, y, z, and 1 for a surface or 0 for a ray through

    def slice(self, index: int, height_m: float) -> Slice:
        """The layer of cells at a height above the floor that the walk began on."""
        self._frames += map(self._trace, range(len(self._frames), index + 1))
        layer = int(height_m // CELL_M)
        x, _, z, hit = np.concatenate([cells[cells[:, 1] == layer] for cells in self._frames[: index + 1]]).T
        low, high = np.array([(x.min(initial=0), z.min(initial=0)), (x.max(initial=0), z.max(initial=0))])
        width, length = high - low + 3
        flat = (z - low[1] + 1) * width + x - low[0] + 1
        seen, hits = (np.bincount(flat, weights, length * width) for weights in (None, hit))
        states = np.select([seen == 0, 3 * hits < seen], [UNKNOWN, FREE], OCCUPIED).reshape(length, width)
        return Slice(states, self._floor + CELL_M * np.array([low[0] - 0.5, layer + 0.5, low[1] - 0.5]))

    def _trace(self, index: int) -> np.ndarray:
        step = self._track.recording.without_image(index)
        camera, depth_m = self._track.camera(step), step.decision and step.decision.depth_m
        if camera is None or depth_m is None:
            return np.empty((0, 4), np.int32)
        some = tuple(
            slice(None, None, -(-size // most)) for size, most in zip(depth_m.shape, RAYS, strict=True)
        )
        rays = unproject(np.ones_like(depth_m), self._track.recording.header.lens)[some].reshape(-1, 3)
        depth_m = depth_m[some].reshape(-1, 1)
        surfaces = (rays * depth_m)[(depth_m[:, 0] > 0) & (depth_m[:, 0] < MAX_RANGE_M)]
        passed = (rays[:, None] * _ALONG_M[:, None])[depth_m - CELL_M / 2 > _ALONG_M]
        points = transform(camera, np.concatenate([surfaces, passed])) - self._floor
        _, first = np.unique(voxel_keys(points, CELL_M), return_index=True)
        return np.column_stack([points[first] // CELL_M, first < len(surfaces)]).astype(np.int32)
