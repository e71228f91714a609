"""Finding the floors of any triangle mesh, stairs included, by filling it into voxels."""

import math

import numpy as np
from numba import njit

from ..recordings.errors import NavLensError
from . import grid
from .grid import CELL_M

LAYER_M = 0.1
STEEPEST_DEG = 45
MOST_VOXELS = 300_000_000  # such as 80 m by 80 m by 11 m
LARGEST_FURNITURE_M2 = 5.0  # a smaller floor that joins no other is taken for the top of something
NUDGE = 2e-3  # in voxels: a box that ends exactly where a voxel does is kept out of the next one
FLAT = 1  # a voxel's lowest bit; the others hold how high in it the surface reaches, plus one
HEIGHTS = 100


def find_floors(vertices: np.ndarray, faces: np.ndarray, headroom_m: float) -> np.ndarray:
    """(N, 3) centres of the cells where one could stand, sorted by x and then z, without roofs or beds."""
    size = np.array([CELL_M, LAYER_M, CELL_M])
    voxels, corner = voxelise(vertices, faces, size)
    found = _tops(voxels, round(headroom_m / LAYER_M))
    cells = ((found[:, :3] + corner + (0.5, 0, 0.5)) * size).round(4)
    if not len(cells):
        return cells
    islands = grid.islands(grid.link(cells))
    counts = np.bincount(islands)
    # A roof is an island that lies mostly under open sky and over another floor.
    stacked = np.append(False, (found[1:, ::2] == found[:-1, ::2]).all(1))
    counts[np.bincount(islands, stacked & (found[:, 3] > 0)) > counts / 2] = 0
    return cells[counts[islands] >= min(LARGEST_FURNITURE_M2 / CELL_M**2, counts.max())]


def voxelise(vertices: np.ndarray, faces: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(X, Z, Y) voxels, which are 0 where no triangle passes, and the first one's x, y and z in voxels."""
    scaled = vertices / size
    corner = np.floor(scaled.min(0) - 3 * NUDGE)
    shape = np.floor(scaled.max(0) + 3 * NUDGE) - corner + 1
    if shape.prod() > MOST_VOXELS:
        extent = " by ".join(f"{side:.4g}" for side in shape * size)
        raise NavLensError(
            f"The scene measures {extent} m, and the limit is {MOST_VOXELS * size.prod():,.0f} cubic metres. "
            "Scale it to metres, or crop it."
        )
    a, b, c = vertices[faces.T]
    normals = np.cross(b - a, c - a)
    flat = np.abs(normals[:, 1]) > math.cos(math.radians(STEEPEST_DEG)) * np.linalg.norm(normals, axis=1)
    voxels = np.zeros(shape[[0, 2, 1]].astype(int), np.uint8)
    _fill(voxels, scaled - corner, faces, np.sign(normals), flat)
    return voxels, corner


@njit(cache=True)
def _clip(polygon: np.ndarray, count: int, axis: int, limit: float, side: float, out: np.ndarray) -> int:
    """Write the part of a polygon on one side of a plane to `out`, and return how many corners it has."""
    kept = 0
    for a in range(count):
        b = (a + 1) % count
        here, there = side * (polygon[a, axis] - limit), side * (polygon[b, axis] - limit)
        if here >= 0:
            for k in range(3):
                out[kept, k] = polygon[a, k]
            kept += 1
        if here * there < 0:
            for k in range(3):
                out[kept, k] = polygon[a, k] + (polygon[b, k] - polygon[a, k]) * here / (here - there)
            kept += 1
    return kept


@njit(cache=True)
def _span(polygon: np.ndarray, count: int, axis: int) -> tuple[float, float]:
    low, high = 1e9, -1.0
    for corner in range(count):
        low, high = min(low, polygon[corner, axis]), max(high, polygon[corner, axis])
    return low, high


@njit(cache=True)
def _fill(
    voxels: np.ndarray, vertices: np.ndarray, faces: np.ndarray, outward: np.ndarray, flat: np.ndarray
) -> None:
    """Mark every (x, z, y) voxel that a triangle passes through."""
    triangle, half, strip, piece = np.empty((3, 3)), np.empty((16, 3)), np.empty((16, 3)), np.empty((16, 3))
    for face in range(len(faces)):
        for axis in range(3):
            for corner in range(3):
                triangle[corner, axis] = vertices[faces[face, corner], axis]
            low, high = _span(triangle, 3, axis)
            for corner in range(3):
                at = triangle[corner, axis]
                inward = -outward[face, axis] if high - low < NUDGE else 1 - 2 * (at - low) / (high - low)
                triangle[corner, axis] = at + NUDGE * inward
        left, right = _span(triangle, 3, 0)
        for i in range(int(left), int(right) + 1):
            corners = _clip(half, _clip(triangle, 3, 0, i + 0.0, 1.0, half), 0, i + 1.0, -1.0, strip)
            near, far = _span(strip, corners, 2)
            for k in range(int(near), min(int(far) + 1, voxels.shape[1])):
                count = _clip(half, _clip(strip, corners, 2, k + 0.0, 1.0, half), 2, k + 1.0, -1.0, piece)
                low, high = _span(piece, count, 1)
                for j in range(int(low), min(int(high) + 1, voxels.shape[2])):
                    top = max(np.int64(voxels[i, k, j]) >> 1, 1 + int(min(high - j, 1.0) * HEIGHTS + 0.5))
                    voxels[i, k, j] = top << 1 | voxels[i, k, j] & FLAT | flat[face]


@njit(cache=True)
def _tops(voxels: np.ndarray, layers: int) -> np.ndarray:
    """(N, 4): x, y and z in voxels of each surface with `layers` of headroom, and whether it is uncovered."""
    found, height = [(0.0, 0.0, 0.0, 0.0)], voxels.shape[2]
    for i in range(voxels.shape[0]):
        for k in range(voxels.shape[1]):
            last_flat = -9
            for j in range(height):
                if not voxels[i, k, j]:
                    continue
                last_flat = j if voxels[i, k, j] & FLAT else last_flat
                above = j + 1
                while above < height and not voxels[i, k, above]:
                    above += 1
                # Whatever rises only a stair's height from a flat surface can be stepped on.
                if j - last_flat <= 2 and (above == height or above - j > layers):
                    y = j + ((voxels[i, k, j] >> 1) - 1) / HEIGHTS
                    found.append((i + 0.0, y, k + 0.0, 1.0 if above == height else 0.0))
    return np.array(found)[1:]
