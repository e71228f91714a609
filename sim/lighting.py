"""Baking light into a lattice: soft occlusion from every side, and soft shadows from lamps and windows."""

import math

import numpy as np
from numba import njit
from scipy.ndimage import uniform_filter

from .mesh import Light

SPACING_M = 0.1
REACH_M = 4.5  # of a lamp
AMBIENT = np.array([0.93, 0.96, 0.88, 0.98, 0.9, 0.87], np.float32)  # on faces towards -X, +X, -Y, +Y, -Z, +Z
RECOVERY = 0.09  # the share of a shadow that fades with each step away from what casts it
DARKEST = 0.52  # the share of ambient light that reaches even a closed corner


def even_light() -> Light:
    """The same everywhere, for meshes whose textures hold their own light. It only tells faces apart."""
    levels = np.array([106, 111, 114, 132, 125, 119], np.uint8)
    return Light(np.tile(levels[:, None, None, None], (1, 2, 2, 2)), np.zeros(3, np.float32), 1.0)


def bake_light(boxes: np.ndarray, lamps: np.ndarray) -> Light:
    """The light among (B, 2, 3) boxes, given by their corners, from (L, 4) lamps: x, y, z and strength."""
    origin = (np.floor(boxes[:, 0].min(0) / SPACING_M) - (0, 0.5, 0)) * SPACING_M  # floors lie between points
    shape = np.ceil((boxes[:, 1].max(0) - origin) / SPACING_M).astype(int) + 1
    clear = np.ones(shape, np.float32)
    _block(clear, (boxes - origin) / SPACING_M + 0.5)
    return light_lattice(clear, origin, lamps)


def light_lattice(clear: np.ndarray, origin: np.ndarray, lamps: np.ndarray) -> Light:
    """The light in (X, Y, Z) cells that each let a share through. `origin` is the first one's centre."""
    levels = np.stack([_openness(clear, axis, side) for axis in range(3) for side in (1, -1)])
    levels = (DARKEST + (1 - DARKEST) * levels) * AMBIENT[:, None, None, None]
    for *position, strength in lamps:
        at = np.clip(np.round((position - origin) / SPACING_M).astype(int), 0, np.array(clear.shape) - 1)
        _shine(levels, clear, at, strength)
    levels -= 0.6 * np.maximum(levels - 0.98, 0)  # highlights roll off instead of clipping
    return Light(np.minimum(levels * 128, 255).astype(np.uint8), origin.astype(np.float32), SPACING_M)


def _openness(clear: np.ndarray, axis: int, side: int) -> np.ndarray:
    """How much of the light that travels along an axis, spreading as it goes, arrives at each point."""
    slabs = np.moveaxis(clear, axis, 0)[::side]
    arriving, leaving = np.empty(slabs.shape, np.float32), np.ones(slabs.shape[1:], np.float32)
    for index, slab in enumerate(slabs):
        arriving[index] = RECOVERY + (1 - RECOVERY) * uniform_filter(leaving, 3)
        leaving = arriving[index] * slab
    return np.moveaxis(arriving[::side], 0, axis)


@njit(cache=True, fastmath=True)
def _block(clear: np.ndarray, boxes: np.ndarray) -> None:
    """Dim each cell by the most that a box covers of it, seen along any axis."""
    for box in range(len(boxes)):
        low, high = boxes[box, 0], boxes[box, 1]
        for i in range(int(low[0] + 0.1), int(high[0] - 0.1) + 1):
            for j in range(int(low[1] + 0.1), int(high[1] - 0.1) + 1):
                for k in range(int(low[2] + 0.1), int(high[2] - 0.1) + 1):
                    x = min(high[0], i + 1) - max(low[0], i)
                    y = min(high[1], j + 1) - max(low[1], j)
                    z = min(high[2], k + 1) - max(low[2], k)
                    clear[i, j, k] *= 1 - max(x * y, y * z, x * z) * min(1.0, 0.4 + 2 * min(x, y, z))


@njit(cache=True, fastmath=True, error_model="numpy")
def _shine(levels: np.ndarray, clear: np.ndarray, at: np.ndarray, strength: float) -> None:
    """Add a lamp. Each point is lit through its three neighbours on the lamp's side, which blurs shadows."""
    reach = int(REACH_M / SPACING_M)
    leaving = np.zeros((reach + 1, reach + 1, reach + 1), np.float32)
    for octant in range(8):
        sx, sy, sz = octant & 1, octant >> 1 & 1, octant >> 2
        for a in range(min(reach, clear.shape[0] - at[0] - 1 if sx else at[0] + 1)):
            for b in range(min(reach, clear.shape[1] - at[1] - 1 if sy else at[1] + 1)):
                for c in range(min(reach, clear.shape[2] - at[2] - 1 if sz else at[2] + 1)):
                    i = at[0] + 1 + a if sx else at[0] - a
                    j = at[1] + 1 + b if sy else at[1] - b
                    k = at[2] + 1 + c if sz else at[2] - c
                    squared = ((a + 0.5) ** 2 + (b + 0.5) ** 2 + (c + 0.5) ** 2) * SPACING_M**2
                    if squared > REACH_M**2:
                        break
                    arriving = 1.0
                    if a + b + c:
                        through = a * leaving[a, b + 1, c + 1] + b * leaving[a + 1, b, c + 1]
                        arriving = (through + c * leaving[a + 1, b + 1, c]) / (a + b + c)
                    leaving[a + 1, b + 1, c + 1] = arriving * clear[i, j, k] if squared > 0.09 else 1.0
                    fall = (1 - squared / REACH_M**2) / (1 + 0.3 * squared) / math.sqrt(squared)
                    light = strength * arriving * fall * SPACING_M
                    levels[1 - sx, i, j, k] += light * (a + 0.5)
                    levels[3 - sy, i, j, k] += light * (b + 0.5)
                    levels[5 - sz, i, j, k] += light * (c + 0.5)
