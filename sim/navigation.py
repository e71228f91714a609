"""Where a body can stand, how it moves, and how far it is from a goal. Moves follow Habitat's rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..recordings.errors import NavLensError
from . import grid
from .contents import Item, Room
from .grid import CELL_M

COMFORT_M = 0.5  # `keep_clear` paths pay for passing closer than this to an obstacle
SMALLEST_ISLAND_M2 = 1.5
RAISED_REACH_M = 1.05  # a thing on a wall or a table is measured to over the furniture below it


def _position(value: np.ndarray | Sequence[float]) -> np.ndarray:
    position = np.array(value, np.float64)
    if position.shape != (3,) or not math.isfinite(sum(position.tolist())):
        raise NavLensError(f"A position is three finite numbers [x, y, z], not {value}.")
    return position


class Walkable:
    """The floor that a body of some radius can stand on, as 5 cm cells."""

    def __init__(self, floor: np.ndarray, radius_m: float, rooms: Sequence[Room] = ()) -> None:
        """`floor` holds the (N, 3) centres of the cells with headroom, sorted by x and then z."""
        self.radius_m, self._rooms = radius_m, rooms
        clearance_m = _clearance(grid.link(floor)) if len(floor) else np.zeros(0)
        keep = np.flatnonzero(clearance_m > radius_m)
        islands = grid.islands(grid.link(floor[keep])) if len(keep) else keep
        large = np.bincount(islands)[islands] * CELL_M**2 >= SMALLEST_ISLAND_M2
        if not large.any():
            raise NavLensError(
                f"The scene has no floor with room for a body of radius {radius_m} m. "
                "Check that it is in metres, and which axis is up."
            )
        self._grid = grid.link(floor[keep[large]])
        self.points: np.ndarray = self._grid.points  # (N, 3)
        self.clearance_m: np.ndarray = clearance_m[keep[large]]  # (N,) to the nearest obstacle or drop
        self.islands: np.ndarray = islands[large]  # (N,) equal where one can walk between two points

    def index(self, position: np.ndarray) -> int:
        """Which of `points` is nearest."""
        return grid.locate(self._grid, *_position(position).tolist())[0]

    def snap(self, position: np.ndarray) -> np.ndarray:
        """The nearest position where the body can stand."""
        cell, x, z = grid.locate(self._grid, *_position(position).tolist())
        return np.array([x, self.points[cell, 1], z])

    def step(self, position: np.ndarray, target: np.ndarray, sliding: bool = True) -> np.ndarray:
        """Where a short move ends: if blocked, as near the target as sliding gets, or else at the contact."""
        return grid.move(self._grid, self.clearance_m, _position(position), _position(target), sliding)

    def is_clear(self, a: np.ndarray, b: np.ndarray, margin_m: float = 0.0) -> bool:
        """Whether the body can walk straight from a to b, with `margin_m` to spare beyond its radius."""
        (ax, ay, az), (bx, by, bz) = _position(a).tolist(), _position(b).tolist()
        cell, x, z = grid.locate(self._grid, ax, ay, az)
        least_m = self.radius_m + margin_m
        end, share = grid.trace(self._grid, self.clearance_m, least_m, cell, x, z, bx - x, bz - z)
        return bool(share == 1 and (x, z) == (ax, az) and abs(self.points[end, 1] - by) < 1)

    def field(self, goal: Item | np.ndarray, keep_clear: bool = False) -> DistanceField:
        """Distances and paths to a position or to the edge of an item's box.

        With `keep_clear`, paths give obstacles a wide berth and take doorways in the middle.
        """
        if isinstance(goal, Item):
            end, (seeds, offsets) = None, self._around(goal)
        else:
            end = self.snap(goal)
            near = np.append(self._grid.neighbours[self.index(end)], self.index(end))
            seeds = near[near >= 0].astype(np.int64)
            offsets = (end - self.points[seeds])[:, ::2]
        cost, flow = np.full(len(self.points), np.inf), np.zeros((len(self.points), 2), np.float32)
        cost[seeds] = np.hypot(*offsets.T)
        flow[seeds] = offsets / np.maximum(cost[seeds, None], 1e-9)
        toll = self._toll if keep_clear else np.ones(len(cost))
        length_m = grid.march(self._grid.neighbours, seeds, cost, flow, self._stretch, toll)
        return DistanceField(self._grid, self.clearance_m, cost, length_m, flow, end)

    def _around(self, item: Item) -> tuple[np.ndarray, np.ndarray]:
        """The cells beside an item, in its own room, and the (x, z) offsets from them to its box."""
        x0, z0, x1, z1 = self._rooms[item.room].bounds
        cells = np.arange(*np.searchsorted(self.points[:, 0], (x0, x1)))
        cells = cells[(self.points[cells, 2] > z0) & (self.points[cells, 2] < z1)]
        low, high = item.position - item.size / 2, item.position + item.size / 2
        offsets = np.clip(self.points[cells, ::2], low[::2], high[::2]) - self.points[cells, ::2]
        gap_m = np.hypot(*offsets.T)
        near = gap_m <= max(gap_m.min(initial=np.inf) + 0.15, RAISED_REACH_M if low[1] > 0.4 else 0)
        return cells[near], offsets[near]

    @cached_property
    def _toll(self) -> np.ndarray:
        return 1 + 30 * np.clip(1 - self.clearance_m / COMFORT_M, 0, 1) ** 1.5 + 0.15 / self.clearance_m

    @cached_property
    def _stretch(self) -> np.ndarray:
        """How much longer each cell is to cross for its slope, with stairs smoothed into ramps."""
        height, near = self.points[:, 1], self._grid.neighbours[:, ::2]
        if np.ptp(height) == 0:
            return np.ones(len(height))
        near = np.where(near >= 0, near, np.arange(len(near))[:, None])
        for _ in range(16):
            height = (height + height[near].sum(1)) / 5
        slope = (height[near[:, :2]] - height[near[:, 2:]]) / (2 * CELL_M)
        return np.sqrt(1 + (slope**2).sum(1))


@dataclass(frozen=True, eq=False)
class DistanceField:
    """The way to one goal from everywhere."""

    _grid: grid.Grid
    _clearance_m: np.ndarray
    _cost: np.ndarray
    distances_m: np.ndarray  # (N,) from each of the walkable's points
    _flow: np.ndarray
    _end: np.ndarray | None

    def distance(self, position: np.ndarray) -> float:
        """The length in metres of the way to the goal, or infinity if there is none."""
        cell, x, z = grid.locate(self._grid, *_position(position).tolist())
        centre_x, _, centre_z = self._grid.points[cell].tolist()
        flow_x, flow_z = self._flow[cell].tolist()
        return max(float(self.distances_m[cell]) - (x - centre_x) * flow_x - (z - centre_z) * flow_z, 0.0)

    def path(self, position: np.ndarray, max_m: float = math.inf) -> np.ndarray:
        """(M, 3) points about 5 cm apart, from `position` towards the goal; only the first if unreachable."""
        distance_m = self.distance(position)
        limit = int(min(max_m, 2 * distance_m + 1) / CELL_M) + 1 if distance_m < math.inf else 1
        path = grid.descend(self._grid, self._clearance_m, self._cost, self._flow, _position(position), limit)
        return np.vstack([path, self._end]) if self._end is not None and len(path) < limit else path


def resample(path: np.ndarray, spacing_m: float) -> np.ndarray:
    """Evenly spaced points along an (N, 3) path, from end to end and at most `spacing_m` apart."""
    along_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    stops = np.linspace(0, along_m[-1], int(along_m[-1] / spacing_m) + 2)
    return np.stack([np.interp(stops, along_m, path[:, axis]) for axis in range(3)], 1)


def _clearance(cells: grid.Grid) -> np.ndarray:
    """Each cell's distance to the edge of the floor."""
    edge = np.flatnonzero((cells.neighbours < 0).any(1))
    count = len(cells.points)
    cost, ones = np.full(count, np.inf), np.ones(count)
    cost[edge] = np.where((cells.neighbours[edge, ::2] < 0).any(1), 0.5, math.sqrt(0.5)) * CELL_M
    return grid.march(cells.neighbours, edge, cost, np.zeros((count, 2), np.float32), ones, ones)
