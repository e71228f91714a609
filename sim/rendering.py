"""Pictures, depth and labels on the CPU. Large views are rasterised, and small ones ray cast."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..recordings.geometry import focal_px, pixel_rays
from . import shading
from .capsules import NOBODY, Capsules
from .labels import CATEGORIES
from .mesh import Mesh
from .raster import Raster

EDGE_CONTRASTS = (24, 32, 44, 64, 96, 255)  # a busy view smooths only its stronger edges, to bound its cost
MOST_EDGE_SHARE = 0.125
EDGE_SAMPLES = np.array([(0.36, 0.14), (-0.3, 0.3), (-0.08, -0.38)], np.float32)  # in pixels, off centre
RASTER_FACES = 3  # a pixel, up to which a raster is quicker than Embree


@dataclass(frozen=True)
class View:
    """What a camera sees. Where a ray hits nothing, depth is 0 and the labels are -1."""

    rgb: np.ndarray | None  # (H, W, 3) uint8
    depth_m: np.ndarray  # (H, W) float32, planar
    category: np.ndarray  # (H, W) int16, into CATEGORIES
    color: np.ndarray  # (H, W) int16, into COLORS; -1 for structure, and a person's is their top's
    item: np.ndarray  # (H, W) int16, into the scene's items, or -1


class Hits:
    """Where (N, 3) float32 rays first meet a mesh or a person. `raw` is the mesh's answer, if it is known."""

    def __init__(
        self,
        mesh: Mesh,
        origins: np.ndarray,
        directions: np.ndarray,
        people: Capsules,
        raw: dict[str, np.ndarray] | None = None,
    ) -> None:
        self._mesh, self._origins, self._directions, self._people = mesh, origins, directions, people
        self._raw = raw or mesh.cast(origins, directions)
        self.faces, self.distances = self._raw["primID"], self._raw["tfar"]
        self._on_people, self._parts, self._normals = people.cast(origins[0], directions, self.distances)
        self.faces[self._on_people] = -2 - self._parts

    def colors(self, pixel_m: tuple[float, float]) -> np.ndarray:
        """(N, 3) uint8, for pixels that are `a + b * distance` wide."""
        look, raw = self._mesh.look, self._raw
        found = shading.surfaces(
            look, self._directions, self.faces, self.distances, raw["u"], raw["v"], pixel_m
        )
        found[self._on_people, :3] = self._normals
        found[self._on_people, 3:6] = self._people.rgb[self._parts]
        found[self._on_people, 6] = 0
        return shading.illuminate(
            look, self._origins, self._directions, self.distances, found, self._people.feet
        )

    def labels(self) -> np.ndarray:
        """(N, 3): category, colour and item."""
        labels = self._mesh.labels.take(self.faces, axis=0, mode="clip")
        labels[np.flatnonzero(self.faces < 0)] = -1
        labels[self._on_people, 0] = CATEGORIES.index("person")
        labels[self._on_people, 1] = self._people.color[self._parts]
        return labels


class Camera:
    """A pinhole camera at one pose in one scene."""

    def __init__(
        self, mesh: Mesh, pose: np.ndarray, size: tuple[int, int], hfov_deg: float, people: Capsules = NOBODY
    ) -> None:
        self._mesh, self._people, (self._width, self._height) = mesh, people, size
        self._axes = np.ascontiguousarray(pose[:3, :3].T, np.float32)
        self._pixel = float(1 / focal_px(self._width, hfov_deg))
        self._directions = _rays(self._height, self._width, hfov_deg) @ self._axes
        self._eye = pose[:3, 3].astype(np.float32)
        self._raster = None
        if len(mesh.faces) <= RASTER_FACES * len(self._directions):
            lens = [(1 / self._pixel, 0, size[0] / 2), (0, 1 / self._pixel, size[1] / 2), (0, 0, 1)]
            self._raster = Raster(mesh, self._eye, np.array(lens) @ self._axes, size)
        self._hits = self._cast(self._directions, *_centres(*size))

    def _cast(self, directions: np.ndarray, xs: np.ndarray, ys: np.ndarray, starts: np.ndarray) -> Hits:
        """The same rays, as directions and as `Raster.cast` takes them."""
        raw = self._raster and self._raster.cast(xs, ys, starts)
        return Hits(self._mesh, np.broadcast_to(self._eye, directions.shape), directions, self._people, raw)

    def picture(self) -> np.ndarray:
        """(H, W, 3) uint8. Pixels on an edge get more rays, and textures are filtered, against aliasing."""
        shape = (self._height, self._width)
        rgb = self._hits.colors((0.0, self._pixel))
        image, faces = rgb.reshape(*shape, 3), self._hits.faces.reshape(shape)
        edges = (shading.edges(image, faces, contrast) for contrast in EDGE_CONTRASTS)
        edge = next(edge for edge in edges if len(edge) <= max(MOST_EDGE_SHARE * len(rgb), 5000))
        if len(edge):
            offsets = EDGE_SAMPLES @ self._axes[:2] * self._pixel
            extra = self._directions.take(edge, axis=0)[:, None] + offsets
            *centres, _ = _centres(self._width, self._height)
            xs, ys = ((at[edge, None] + off).ravel() for at, off in zip(centres, EDGE_SAMPLES.T, strict=True))
            runs = np.diff(edge, prepend=-1, append=len(rgb))
            starts = np.repeat(len(offsets) * np.arange(len(runs), dtype=np.int32), runs)
            hits = self._cast(extra.reshape(-1, 3), xs, ys, starts)
            samples = hits.colors((0.0, self._pixel)).reshape(extra.shape).swapaxes(0, 1)
            rgb[edge] = sum(samples, rgb.take(edge, axis=0).astype(np.uint16)) // (len(offsets) + 1)
        return image

    def view(self, shaded: bool = True) -> View:
        shape = (self._height, self._width)
        depth_m = np.where(self._hits.faces == -1, np.float32(0), self._hits.distances).reshape(shape)
        category, color, item = self._hits.labels().T.reshape(3, *shape)
        return View(self.picture() if shaded else None, depth_m, category, color, item)


def tilted(pose: np.ndarray, up: float) -> np.ndarray:
    """An OpenCV camera's pose after looking up by an angle in radians."""
    sin, cos = np.sin(up), np.cos(up)
    return pose @ np.array([[1, 0, 0, 0], [0, cos, -sin, 0], [0, sin, cos, 0], [0, 0, 0, 1]])


@lru_cache(maxsize=8)
def _centres(width: int, height: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ys, xs = np.indices((height, width), np.float32).reshape(2, -1) + 0.5
    return xs, ys, np.arange(len(xs) + 1, dtype=np.int32)


@lru_cache(maxsize=8)
def _rays(height: int, width: int, hfov_deg: float) -> np.ndarray:
    return pixel_rays(height, width, hfov_deg).reshape(-1, 3)
