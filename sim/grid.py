"""Compiled routines over a floor grid: square cells, stacked where one floor lies above another."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

CELL_M = 0.05
CLIMB_M = 0.25
STEPS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])  # odd: diagonal
INSIDE_M = 1e-5  # how far inside the walkable area a blocked move ends


class Grid(NamedTuple):
    points: np.ndarray  # (N, 3) cell centres, sorted by column
    columns: np.ndarray  # (X, Z, 2): each column's range of cells
    corner: np.ndarray  # (2,) the first column's x and z, counted in cells
    neighbours: np.ndarray  # (N, 8) cells in the order of STEPS, or -1


def link(points: np.ndarray) -> Grid:
    """Join cell centres, sorted by x and then z, wherever one can step from one to the next."""
    cells = np.floor(points[:, ::2] / CELL_M).astype(np.int64)
    corner = cells.min(0)
    shape = cells.max(0) - corner + 1
    counts = np.bincount(np.ravel_multi_index(tuple((cells - corner).T), shape), minlength=shape.prod())
    ends = np.cumsum(counts)
    columns = np.stack([ends - counts, ends], -1).reshape(*shape, 2).astype(np.int32)
    grid = Grid(points, columns, corner, np.full((len(points), 8), -1, np.int32))
    _find_neighbours(grid)
    return grid


def islands(cells: Grid) -> np.ndarray:
    """(N,) numbers that are equal for cells between which one can walk."""
    source, way = np.nonzero(cells.neighbours[:, 0:4:2] >= 0)
    links = (np.ones(len(source), bool), (source, cells.neighbours[source, 2 * way]))
    return connected_components(csr_array(links, shape=(len(cells.points),) * 2), directed=False)[1]


@njit(cache=True, inline="always")
def cell_at(grid: Grid, x: float, y: float, z: float, reach_m: float) -> int:
    """The cell at (x, z) within `reach_m` of height y, or -1."""
    i, k = math.floor(x / CELL_M) - grid.corner[0], math.floor(z / CELL_M) - grid.corner[1]
    found = -1
    if 0 <= i < grid.columns.shape[0] and 0 <= k < grid.columns.shape[1]:
        for cell in range(grid.columns[i, k, 0], grid.columns[i, k, 1]):
            if abs(grid.points[cell, 1] - y) <= reach_m:
                found, reach_m = cell, abs(grid.points[cell, 1] - y)
    return found


@njit(cache=True)
def _find_neighbours(grid: Grid) -> None:
    points, near = grid.points, grid.neighbours
    for cell in range(len(points)):
        for way in range(0, 8, 2):
            x, z = points[cell, 0] + STEPS[way, 0] * CELL_M, points[cell, 2] + STEPS[way, 1] * CELL_M
            near[cell, way] = cell_at(grid, x, points[cell, 1], z, CLIMB_M)
    for cell in range(len(points)):
        for way in range(1, 8, 2):
            a, b = near[cell, way - 1], near[cell, (way + 1) % 8]
            if a >= 0 and b >= 0 and near[a, (way + 1) % 8] == near[b, way - 1]:
                near[cell, way] = near[b, way - 1]


@njit(cache=True)
def locate(grid: Grid, x: float, y: float, z: float) -> tuple[int, float, float]:
    """The cell nearest to a position, and the x and z in it that are nearest."""
    cell = cell_at(grid, x, y, z, 0.5)
    if cell >= 0:
        return cell, x, z
    points, best = grid.points, np.inf
    for other in range(len(points)):
        squared = (points[other, 0] - x) ** 2 + (points[other, 1] - y) ** 2 + (points[other, 2] - z) ** 2
        if squared < best:
            cell, best = other, squared
    return cell, _clamp(x, points[cell, 0]), _clamp(z, points[cell, 2])


@njit(cache=True)
def _clamp(value: float, centre: float) -> float:
    return min(max(value, centre - CELL_M / 2 + INSIDE_M), centre + CELL_M / 2 - INSIDE_M)


@njit(cache=True)
def trace(
    grid: Grid, clearance_m: np.ndarray, least_m: float, cell: int, x: float, z: float, dx: float, dz: float
) -> tuple[int, float]:
    """Go straight by (dx, dz) over cells with `least_m` of clearance: the last cell, and the share done."""
    while True:
        to_x = (grid.points[cell, 0] + math.copysign(CELL_M / 2, dx) - x) / dx if dx else np.inf
        to_z = (grid.points[cell, 2] + math.copysign(CELL_M / 2, dz) - z) / dz if dz else np.inf
        if min(to_x, to_z) > 1:
            return cell, 1.0
        ahead = grid.neighbours[cell, (0 if dx > 0 else 4) if to_x < to_z else (2 if dz > 0 else 6)]
        if ahead < 0 or clearance_m[ahead] < least_m:
            return cell, min(to_x, to_z, 1 - 1e-9)
        cell = ahead


@njit(cache=True)
def slide(grid: Grid, cell: int, x: float, z: float, to_x: float, to_z: float) -> int:
    """The cell nearest to the target, of those reached without leaving the circle that the move spans."""
    points = grid.points
    reach_m = math.hypot(to_x - x, to_z - z) / 2 + CELL_M
    found, best, best_m = [cell], cell, np.inf
    for here in found:
        gap_m = math.hypot(_clamp(to_x, points[here, 0]) - to_x, _clamp(to_z, points[here, 2]) - to_z)
        if gap_m < best_m:
            best, best_m = here, gap_m
        for way in range(0, 8, 2):
            other = int(grid.neighbours[here, way])
            off_m = math.hypot(points[other, 0] - (x + to_x) / 2, points[other, 2] - (z + to_z) / 2)
            if other >= 0 and off_m <= reach_m and other not in found:
                found.append(other)
    return best


@njit(cache=True)
def move(grid: Grid, clearance_m: np.ndarray, start: np.ndarray, to: np.ndarray, sliding: bool) -> np.ndarray:
    """Where a move from `start` towards `to` ends."""
    first, x, z = locate(grid, start[0], start[1], start[2])
    cell, share = trace(grid, clearance_m, 0.0, first, x, z, to[0] - x, to[2] - z)
    if share < 1 and sliding:
        cell, share = slide(grid, first, x, z, to[0], to[2]), 1.0
    end = grid.points[cell].copy()
    end[0], end[2] = _clamp(x + (to[0] - x) * share, end[0]), _clamp(z + (to[2] - z) * share, end[2])
    return end


@njit(cache=True, fastmath={"contract", "arcp", "afn"})
def march(
    neighbours: np.ndarray,
    seeds: np.ndarray,
    cost: np.ndarray,
    flow: np.ndarray,
    stretch: np.ndarray,
    toll: np.ndarray,
) -> np.ndarray:
    """Spread `cost` out from the seeds, at any angle (Tsitsiklis 1995), and return the lengths in metres.

    Crossing a cell is `stretch` times as long as on the level and costs `toll` times its length. `cost` and
    `flow`, the unit (x, z) direction towards the seeds, come filled in at the seeds and are completed.
    """
    length_m = cost.copy()
    settled = np.zeros(len(cost), np.bool_)
    front = np.empty(len(cost), np.int64)
    count, limit = len(seeds), 0.0
    for index in range(count):
        front[index] = seeds[index]
    while count:
        limit += 0.7 * CELL_M  # cells closer in cost than this cannot improve one another
        index = 0
        while index < count:
            cell = front[index]
            if cost[cell] > limit:
                index += 1
                continue
            count -= 1
            front[index], settled[cell] = front[count], True
            for way in range(8):
                new = neighbours[cell, (way + 4) & 7]
                if new < 0 or settled[new]:
                    continue
                if cost[new] == np.inf:
                    front[count] = new
                    count += 1
                pace = CELL_M * stretch[new] * toll[new]
                for beside in ((way + 1) & 7, (way + 7) & 7):
                    straight, slanted = (beside, way) if way & 1 else (way, beside)
                    a, b = neighbours[new, straight], neighbours[new, slanted]
                    if a < 0 or b < 0 or not (settled[a] and settled[b]):
                        a, b, mix = cell, cell, float(way & 1)
                    else:
                        slope = min(max((cost[a] - cost[b]) / pace, 0.0), math.sqrt(0.5))
                        mix = slope / math.sqrt(1 - slope * slope)
                    span = math.sqrt(1 + mix * mix)
                    total = cost[a] + mix * (cost[b] - cost[a]) + span * pace
                    if total < cost[new]:
                        cost[new] = total
                        before_m = length_m[a] + mix * (length_m[b] - length_m[a])
                        length_m[new] = before_m + span * CELL_M * stretch[new]
                        for axis in range(2):
                            along = STEPS[straight, axis] * (1 - mix) + STEPS[slanted, axis] * mix
                            flow[new, axis] = along / span
    return length_m


@njit(cache=True)
def descend(
    grid: Grid, clearance_m: np.ndarray, cost: np.ndarray, flow: np.ndarray, start: np.ndarray, limit: int
) -> np.ndarray:
    """Up to `limit` points, about a cell apart, that follow `flow` from `start` to where `cost` is least."""
    path = np.empty((limit, 3))
    cell, x, z = locate(grid, start[0], start[1], start[2])
    for count in range(limit):
        path[count, 0], path[count, 1], path[count, 2] = x, grid.points[cell, 1], z
        lowest = cell
        for other in grid.neighbours[cell]:
            if other >= 0 and cost[other] < cost[lowest]:
                lowest = other
        if lowest == cell:
            return path[: count + 1]
        dx, dz = flow[cell, 0] * CELL_M, flow[cell, 1] * CELL_M
        ahead, share = trace(grid, clearance_m, 0.0, cell, x, z, dx, dz)
        if share == 1 and (ahead == cell or cost[ahead] < cost[cell]):
            cell, x, z = ahead, x + dx, z + dz
        else:
            cell, x, z = lowest, grid.points[lowest, 0], grid.points[lowest, 2]
    return path
