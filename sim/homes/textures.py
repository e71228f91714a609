"""Repeating textures, drawn by code. Most are pale greys, for a paint to tint."""

from collections.abc import Callable
from functools import cache

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from ..mesh import Textures, pack_textures

SIDE = 256
V, U = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE


def _noise(seed: int, across: float, down: float | None = None) -> np.ndarray:
    """Seamless noise of unit variance, blurred over so many texels."""
    noise = gaussian_filter(
        np.random.default_rng(seed).normal(size=U.shape), (down or across, across), mode="wrap"
    )
    return (noise - noise.mean()) / noise.std()


def _band(value: np.ndarray, width: float, soft: float = 0.02) -> np.ndarray:
    """1 within `width` of a whole number, and 0 elsewhere."""
    return np.clip((width - np.abs(value - np.round(value))) / soft + 0.5, 0, 1)


def _blocks(
    u: np.ndarray, v: np.ndarray, columns: int, rows: int, stagger: float, variety: float, joint: float
) -> np.ndarray:
    """Planks, tiles or bricks, each with a tone of its own."""
    row = np.floor(v * rows)
    along = u * columns + row * stagger
    tones = np.random.default_rng(columns * rows).random((rows, columns))
    tone = 1 - variety * tones[row.astype(int) % rows, np.floor(along).astype(int) % columns]
    gaps = np.maximum(
        _band(along, columns / SIDE * 0.7, columns / SIDE), _band(v * rows, rows / SIDE * 0.7, rows / SIDE)
    )
    return tone * (1 - joint * gaps)


def _wood() -> np.ndarray:
    return 0.93 + 0.028 * _noise(1, 22, 1.2) + 0.014 * _noise(2, 5, 0.6)


def _parquet() -> np.ndarray:
    boards = _blocks(U, V, 4, 16, 0, 0.2, 0.3) * _wood()
    return np.where((np.floor(U * 4) + np.floor(V * 4)) % 2, boards, boards.T)


def _plaster() -> np.ndarray:
    return 0.975 + 0.006 * _noise(3, 9) + 0.008 * _noise(4, 2)


def _sprigs() -> np.ndarray:
    u, v = (U * 4 + np.floor(V * 4) / 2) % 1 - 0.5, (V * 4) % 1 - 0.5
    petals = 0.17 + 0.055 * np.cos(5 * np.arctan2(u, v))
    return _plaster() * (1 - 0.13 * np.clip((petals - np.hypot(u, v)) / 0.025, 0, 1))


def _rug(pattern: np.ndarray) -> np.ndarray:
    inset = np.minimum(np.minimum(U, 1 - U), np.minimum(V, 1 - V))
    tone = np.select(
        [inset < 0.03, inset < 0.05, inset < 0.1, inset < 0.115], [0.72, 1.0, 0.66, 1.0], pattern
    )
    return tone * (0.97 + 0.02 * _noise(5, 0.7))


def _outdoors(seed: int) -> np.ndarray:
    """Sky, clouds, hills and trees."""

    def cover(image: np.ndarray, color: tuple[float, ...], share: np.ndarray) -> np.ndarray:
        return image + (np.array(color) - image) * np.clip(share, 0, 1)[..., None]

    image = cover(np.full((SIDE, SIDE, 3), (0.56, 0.77, 0.98)), (0.92, 0.96, 1), V * 1.4)
    image = cover(image, (1, 1, 1), _noise(seed, 18, 7) - 0.7)
    image = cover(image, (0.66, 0.79, 0.8), (V - 0.6 + 0.035 * _noise(seed + 1, 22)[0]) * 90)
    image = cover(image, (0.66, 0.82, 0.54), (V - 0.74 + 0.025 * _noise(seed + 2, 30)[0]) * 90)
    leaves = _noise(seed + 3, 3)
    crowns = (V - 0.86 + 0.1 * _noise(seed + 4, 13)[0] + 0.014 * leaves) * 70
    return cover(
        cover(image, (0.4, 0.63, 0.38), crowns), (0.53, 0.74, 0.43), np.clip(crowns, 0, 1) * leaves / 2
    )


DRAWINGS: dict[str, Callable[[], np.ndarray]] = {
    "wood": _wood,
    "planks": lambda: _blocks(U, V, 2, 12, 0.37, 0.2, 0.35) * _wood(),
    "parquet": _parquet,
    "tiles": lambda: _blocks(U, V, 4, 4, 0, 0.08, 0.28) * (0.98 + 0.012 * _noise(6, 4)),
    "checks": lambda: (
        _blocks(U, V, 4, 4, 0, 0.03, 0.15) * (1 - 0.3 * ((np.floor(U * 4) + np.floor(V * 4)) % 2))
    ),
    "metro": lambda: _blocks(U, V, 4, 8, 0.5, 0.07, 0.24),
    "bricks": lambda: _blocks(U, V, 4, 12, 0.5, 0.2, 0.3) * (0.96 + 0.025 * _noise(7, 1)),
    "carpet": lambda: 0.92 + 0.03 * _noise(8, 0.9) + 0.018 * _noise(9, 6),
    "fabric": lambda: 0.95 + 0.018 * _noise(10, 2, 0.6) + 0.018 * _noise(11, 0.6, 2),
    "quilt": lambda: 0.99 - 0.11 * np.maximum(_band(3 * (U + V), 0.03, 0.12), _band(3 * (U - V), 0.03, 0.12)),
    "marble": lambda: 0.98 - 0.14 * np.exp(-12 * (_noise(12, 16) + 0.2 * _noise(13, 3)) ** 2),
    "plaster": lambda: 0.96 + 0.008 * _noise(3, 9) + 0.017 * _noise(4, 2.2),
    "stripes": lambda: _plaster() * (1 - 0.085 * _band(U * 4, 0.25) - 0.06 * _band(U * 4 + 0.5, 0.03)),
    "trellis": lambda: (
        _plaster() * (1 - 0.11 * np.maximum(_band(4 * U + 3 * V, 0.045), _band(4 * U - 3 * V, 0.045)))
    ),
    "sprigs": _sprigs,
    "panels": lambda: _plaster() * (1 - 0.2 * _band(U * 8, 0.04, 0.05)),
    "keys": lambda: 1 - 0.88 * _band(U * 7, 0.27) * ~np.isin(np.round(U * 7) % 7, (0, 3)),
    "diamond rug": lambda: _rug(0.8 + 0.2 * _band(5 * (np.abs(U - 0.5) + np.abs(V - 0.5)), 0.2)),
    "striped rug": lambda: _rug(0.78 + 0.22 * _band(U * 9, 0.27)),
    "lattice rug": lambda: _rug(0.8 + 0.2 * np.maximum(_band(6 * U + 4 * V, 0.1), _band(6 * U - 4 * V, 0.1))),
    "glass": lambda: (
        0.84 + 0.1 * V + 0.1 * _band(U + 0.6 * V - 0.6, 0.09, 0.05) + 0.08 * _band(U + 0.6 * V - 0.8, 0.025)
    ),
    "pleats": lambda: 0.86 + 0.14 * np.sin(np.pi * V) - 0.05 * _band(U * 12, 0.12, 0.2),
    "garden": lambda: _outdoors(20),
    "meadow": lambda: _outdoors(30),
}
TEXTURES = tuple(DRAWINGS)


@cache
def home_textures() -> Textures:
    images = (np.clip(draw() * 255, 0, 255).astype(np.uint8) for draw in DRAWINGS.values())
    return pack_textures([Image.fromarray(image) for image in images])
