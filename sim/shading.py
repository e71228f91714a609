"""Compiled per-pixel work: turning ray hits into colours, and finding the edges worth smoothing."""

import math

import numpy as np
from numba import njit

from .mesh import MIP_LEVELS, Look

BACKGROUND = (222, 230, 238)
LANES = 0x00FF00FF00FF  # red, blue and green with a spare byte each, so that one product blends all three
F = np.float32

kernel = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
inlined = njit(cache=True, fastmath=True, error_model="numpy", inline="always")


@inlined
def _blend(a: int, b: int, share: int) -> int:
    return ((a * (256 - share) + b * share) >> 8) & LANES


@inlined
def _texel(texels: np.ndarray, index: int) -> int:
    value = int(texels[np.uint64(index)]) & 0xFFFFFF
    return (value | value << 24) & LANES


@inlined
def _bilinear(texels: np.ndarray, first: int, side: int, u: int, v: int) -> int:
    """A filtered colour, for u and v in 2**-24ths of the image."""
    x, y = (u * side >> 16) - 128, (v * side >> 16) - 128
    left, right = (x >> 8) & (side - 1), ((x >> 8) + 1) & (side - 1)
    upper, lower = first + ((y >> 8) & (side - 1)) * side, first + (((y >> 8) + 1) & (side - 1)) * side
    above = _blend(_texel(texels, upper + left), _texel(texels, upper + right), x & 255)
    return _blend(
        above, _blend(_texel(texels, lower + left), _texel(texels, lower + right), x & 255), y & 255
    )


@inlined
def _lattice(value: float, size: int) -> tuple[int, int]:
    """The lattice point below a coordinate, and the way on to the next in 256ths."""
    fixed = min(max(int(value * F(256)), 0), size * 256 - 257)
    return fixed >> 8, fixed & 255


@inlined
def _trilinear(levels: np.ndarray, at: int, dx: int, dy: int, x: int, y: int, z: int) -> np.float32:
    near = far = 0
    for offset, share in (
        (0, (256 - x) * (256 - y)),
        (dx, x * (256 - y)),
        (dy, (256 - x) * y),
        (dx + dy, x * y),
    ):
        near += levels[np.uint64(at + offset)] * share
        far += levels[np.uint64(at + offset + 1)] * share
    return F(near * (256 - z) + far * z) * F(1 / 128 / 256**3)


@kernel
def surfaces(
    look: Look,
    directions: np.ndarray,
    faces: np.ndarray,
    distances: np.ndarray,
    us: np.ndarray,
    vs: np.ndarray,
    pixel_m: tuple[float, float],
) -> np.ndarray:
    """(N, 7) normal, colour from 0 to 255, and glow at each hit. A pixel is `a + b * distance` wide there."""
    corners, vertices, facets = look.faces, look.vertices, look.facets
    texels, levels = look.textures
    out = np.empty((len(faces), 7), F)
    for ray in range(len(faces)):
        if faces[ray] < 0:
            out[ray, 3], out[ray, 4], out[ray, 5] = BACKGROUND
            out[ray, 6] = 1
            continue
        face = np.uint64(faces[ray])
        a, b, c = np.uint64(corners[face, 0]), np.uint64(corners[face, 1]), np.uint64(corners[face, 2])
        u, v = us[ray], vs[ray]
        w = F(1) - u - v
        facing = side = F(0)
        for axis in range(3):
            out[ray, axis] = w * vertices[a, axis] + u * vertices[b, axis] + v * vertices[c, axis]
            facing += facets[face, axis] * directions[ray, axis]
            side += facets[face, axis] * out[ray, axis]
        if facing * side > 0:
            for axis in range(3):
                out[ray, axis] = -out[ray, axis]
        texture, texel = int(facets[face, 4]), LANES
        if texture >= 0:
            s = int((w * vertices[a, 6] + u * vertices[b, 6] + v * vertices[c, 6]) * F(1 << 24))
            t = int((w * vertices[a, 7] + u * vertices[b, 7] + v * vertices[c, 7]) * F(1 << 24))
            width = (F(pixel_m[0]) + F(pixel_m[1]) * distances[ray]) * facets[face, 3]
            width /= math.sqrt(abs(facing) + F(0.01))
            # A float's bits rise as its logarithm does: here, the mip level in 256ths.
            level = min(max(int(F(width).view(np.int32) >> 15) - 127 * 256, 0), MIP_LEVELS * 256 - 257)
            fine, coarse = level >> 8, (level >> 8) + 1
            texel = _blend(
                _bilinear(texels, levels[texture, fine, 0], levels[texture, fine, 1], s, t),
                _bilinear(texels, levels[texture, coarse, 0], levels[texture, coarse, 1], s, t),
                level & 255,
            )
        for column, shift in ((3, 0), (4, 32), (5, 16)):
            tint = w * vertices[a, column] + u * vertices[b, column] + v * vertices[c, column]
            out[ray, column] = tint * F((texel >> shift) & 255)
        out[ray, 6] = facets[face, 5]
    return out


@kernel
def illuminate(
    look: Look,
    origins: np.ndarray,
    directions: np.ndarray,
    distances: np.ndarray,
    found: np.ndarray,
    feet: np.ndarray,
) -> np.ndarray:
    """(N, 3) uint8 colours of the `surfaces` found, with a soft shadow around each of (K, 3) `feet`."""
    _, nx, ny, nz = look.light.levels.shape
    levels, origin, scale = look.light.levels.ravel(), look.light.origin, F(1 / look.light.spacing_m)
    out = np.empty((len(found), 3), np.uint8)
    for ray in range(len(found)):
        level, warmth = F(1), F(0)
        if not found[ray, 6]:
            x = origins[ray, 0] + directions[ray, 0] * distances[ray]
            y = origins[ray, 1] + directions[ray, 1] * distances[ray]
            z = origins[ray, 2] + directions[ray, 2] * distances[ray]
            i, di = _lattice((x - origin[0]) * scale + F(0.7) * found[ray, 0], nx)
            j, dj = _lattice((y - origin[1]) * scale + F(0.7) * found[ray, 1], ny)
            k, dk = _lattice((z - origin[2]) * scale + F(0.7) * found[ray, 2], nz)
            level, total = F(0), F(1e-9)
            for axis in range(3):
                share = found[ray, axis] * found[ray, axis]
                if share > F(0.004):
                    at = (((2 * axis + (found[ray, axis] > 0)) * nx + i) * ny + j) * nz + k
                    level += share * _trilinear(levels, at, ny * nz, nz, di, dj, dk)
                    total += share
            level /= total
            for foot in range(len(feet) if found[ray, 1] > 0.9 else 0):
                apart = (x - feet[foot, 0]) ** 2 + F(9) * (y - feet[foot, 1]) ** 2 + (z - feet[foot, 2]) ** 2
                level *= F(1) - F(0.25) * max(F(1) - apart * F(7), F(0)) ** 2
            warmth = (level - F(0.8)) * F(0.07)  # highlights lean to amber and shadows to blue
        for channel in range(3):
            value = found[ray, 3 + channel] * (level + warmth * F(1 - channel))
            out[ray, channel] = np.uint8(min(max(value, F(0)), F(255)))
    return out


@kernel
def edges(rgb: np.ndarray, faces: np.ndarray, contrast: int) -> np.ndarray:
    """The flat indices of pixels that show another face than a neighbour does, in a clearly other colour."""
    height, width = faces.shape
    marked = np.zeros(height * width, np.bool_)
    for row in range(height):
        for column in range(width):
            for y, x in ((row, max(column - 1, 0)), (max(row - 1, 0), column)):
                if faces[row, column] != faces[y, x]:
                    difference = 0
                    for channel in range(3):
                        difference += abs(np.int32(rgb[row, column, channel]) - np.int32(rgb[y, x, channel]))
                    if difference > 3 * contrast:
                        marked[row * width + column] = marked[y * width + x] = True
    return np.nonzero(marked)[0]
