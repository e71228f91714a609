"""Ray casting at tapered capsules. People are made of them, so that no tree is rebuilt when they move."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit


@dataclass(frozen=True)
class Capsules:
    """The parts of P figures, K to a figure."""

    ends: np.ndarray  # (P, K, 2, 4): the centre and the radius of the sphere at each end
    rgb: np.ndarray  # (P * K, 3) from 0 to 255
    color: np.ndarray  # (P * K,) into COLORS
    feet: np.ndarray  # (F, 3) float32, where shadows fall

    def cast(
        self, eye: np.ndarray, directions: np.ndarray, distances: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rays that meet a part before `distances`, which are shortened; those parts; and the normals."""
        if not len(self.ends):
            return np.zeros(0, int), np.zeros(0, int), np.zeros((0, 3))
        centres, radii = self.ends[..., :3] - eye, self.ends[..., 3]
        middles = centres.mean(2)
        reach = np.linalg.norm(centres[:, :, 0] - middles, axis=-1) + radii.max(2)
        axes = middles.mean(1)
        girths = (np.linalg.norm((centres - axes[:, None, None])[..., ::2], axis=-1) + radii).max((1, 2))
        parts, normals = _cast(centres, radii.copy(), middles, reach, axes, girths, directions, distances)
        rays = np.flatnonzero(parts >= 0)
        return rays, parts[rays], normals[rays]


NOBODY = Capsules(np.zeros((0, 0, 2, 4)), np.zeros((0, 3)), np.zeros(0, int), np.zeros((0, 3), np.float32))


@njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
def _cast(
    centres: np.ndarray,
    radii: np.ndarray,
    middles: np.ndarray,
    reach: np.ndarray,
    axes: np.ndarray,
    girths: np.ndarray,
    directions: np.ndarray,
    distances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Rays leave the origin. Figures are bounded by upright cylinders and their parts by spheres."""
    parts, normals = np.full(len(directions), -1, np.int32), np.empty((len(directions), 3), np.float32)
    for figure in range(len(centres)):
        fx, fz, girth = axes[figure, 0], axes[figure, 2], girths[figure]
        for ray in range(len(directions)):
            x, y, z = directions[ray, 0], directions[ray, 1], directions[ray, 2]
            if (fx * z - fz * x) ** 2 > girth**2 * (x * x + z * z):
                continue
            length = math.sqrt(x * x + y * y + z * z)
            way = (x / length, y / length, z / length)
            nearest = distances[ray] * length
            for part in range(centres.shape[1]):
                middle = (middles[figure, part, 0], middles[figure, part, 1], middles[figure, part, 2])
                along, bound = _dot(middle, way), reach[figure, part]
                if along - bound > nearest or _dot(middle, middle) - along * along > bound * bound:
                    continue
                a = (centres[figure, part, 0, 0], centres[figure, part, 0, 1], centres[figure, part, 0, 2])
                b = (centres[figure, part, 1, 0], centres[figure, part, 1, 1], centres[figure, part, 1, 2])
                entry, share = _enter(way, a, b, radii[figure, part, 0], radii[figure, part, 1])
                if 0 < entry < nearest:
                    nearest, parts[ray], distances[ray] = (
                        entry,
                        figure * centres.shape[1] + part,
                        entry / length,
                    )
                    radius = radii[figure, part, 0] * (1 - share) + radii[figure, part, 1] * share
                    for axis in range(3):
                        normals[ray, axis] = (
                            way[axis] * entry - a[axis] - (b[axis] - a[axis]) * share
                        ) / radius
    return parts, normals


Vector = tuple[float, float, float]


# Inlined, as a called fastmath function rounds otherwise when newly compiled than when read from the cache.
@njit(fastmath=True, inline="always")
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(fastmath=True, error_model="numpy", inline="always")
def _enter(way: Vector, a: Vector, b: Vector, from_m: float, to_m: float) -> tuple[float, float]:
    """How far along a unit ray it enters the spheres swept from a to b (or -1), and which of them, 0 to 1."""
    span, growth = (b[0] - a[0], b[1] - a[1], b[2] - a[2]), to_m - from_m
    start, drift = _dot(a, way), _dot(span, way)
    # The ray meets sphere s at start + s * drift - sqrt(c + 2 * h * s - q * s**2). Minimise that over s.
    c = from_m**2 - _dot(a, a) + start**2
    h = from_m * growth - _dot(a, span) + start * drift
    q = _dot(span, span) - drift**2 - growth**2
    if q > 1e-9:
        share = (h - drift * math.sqrt(max(h * h + q * c, 0.0) / (q + drift**2))) / q
        share = min(max(share, 0.0), 1.0)
    else:  # looking along the axis: the nearer of the ends that the ray meets
        last = c + 2 * h - q
        share = 1.0 if c <= 0 or (last > 0 and drift - math.sqrt(last) < -math.sqrt(c)) else 0.0
    depth = c + 2 * h * share - q * share**2
    return (start + share * drift - math.sqrt(depth) if depth > 0 else -1.0), share
