"""A scene from above, with the roof cut off."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from .capsules import NOBODY
from .labels import CATEGORIES
from .rendering import Hits
from .scene import Scene

PIXELS = 640  # along the longer side
MARGIN_M = 0.5
OVERSAMPLING = 2
WALL_RGB = (62, 66, 76)


@dataclass(frozen=True)
class Plan:
    image: np.ndarray  # (H, W, 3) uint8; columns run along +X and rows along +Z
    origin_xz: tuple[float, float]  # of the image's top left corner
    metres_per_pixel: float


@lru_cache(maxsize=4)
def floor_plan(scene: Scene, floor_y: float | None = None) -> Plan:
    """The storey whose floor is at `floor_y`, or the one that the scene starts on."""
    floor_y = float(scene.start_position[1] if floor_y is None else floor_y)
    cut_y = floor_y + (2.04 if scene.rooms else 1.4)  # under the lintels; a home's wardrobes are lower still
    points = scene.walkable.points[:, ::2]
    low, high = points.min(0) - 2 * MARGIN_M, points.max(0) + 2 * MARGIN_M
    pixel_m = float((high - low).max() / PIXELS / OVERSAMPLING)
    columns, rows = np.round((high - low) / pixel_m / OVERSAMPLING).astype(int) * OVERSAMPLING
    origins = np.full((rows, columns, 3), cut_y, np.float32)
    origins[..., 0] = low[0] + (np.arange(columns) + 0.5) * pixel_m
    origins[..., 2] = low[1] + (np.arange(rows)[:, None] + 0.5) * pixel_m
    down = np.tile(np.array([0, -1, 0], np.float32), (rows * columns, 1))
    rgb = Hits(scene.mesh, origins.reshape(-1, 3), down, NOBODY).colors((pixel_m, 0.0))
    image = Image.fromarray(rgb.reshape(rows, columns, 3))
    draw = ImageDraw.Draw(image)
    for line in (_section(scene, cut_y) - low) / pixel_m:
        draw.line(line.ravel().tolist(), WALL_RGB, max(round(0.06 / pixel_m), 2))
    return Plan(
        np.asarray(image.reduce(OVERSAMPLING)), (float(low[0]), float(low[1])), pixel_m * OVERSAMPLING
    )


def _section(scene: Scene, y: float) -> np.ndarray:
    """(N, 2, 2): the x and z of both ends of each line where the scene's walls cross a height."""
    mesh = scene.mesh
    above = (mesh.vertices[:, 1] > y)[mesh.faces]
    crossing = above != np.roll(above, 1, axis=1)
    if scene.rooms:
        crossing &= mesh.labels[:, :1] == CATEGORIES.index("wall")
    a, b = mesh.vertices[mesh.faces[crossing]], mesh.vertices[np.roll(mesh.faces, 1, axis=1)[crossing]]
    return (a + (b - a) * (y - a[:, 1:2]) / (b - a)[:, 1:2])[:, ::2].reshape(-1, 2, 2)
