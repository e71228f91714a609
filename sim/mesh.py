"""Triangles with all that it takes to cast rays at them and to shade them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene
from PIL import Image

MIP_LEVELS = 13


class Textures(NamedTuple):
    """Square images with power-of-two sides, and their successive halvings, in one array."""

    texels: np.ndarray  # (T,) uint32, RGBX
    levels: np.ndarray  # (images, MIP_LEVELS, 2): each level's first texel and its side


class Light(NamedTuple):
    """For each point of a lattice, how brightly it lights a surface facing -X, +X, -Y, +Y, -Z and +Z."""

    levels: np.ndarray  # (6, X, Y, Z) uint8; 128 shows a surface's own colour
    origin: np.ndarray  # (3,) float32, the first point
    spacing_m: float


class Look(NamedTuple):
    """A mesh as the shader reads it."""

    faces: np.ndarray  # (F, 3) int32
    vertices: np.ndarray  # (V, 8) float32: normal, colour, uv
    facets: np.ndarray  # (F, 6) float32: normal, texels per metre, texture, glow
    textures: Textures
    light: Light


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    normals: np.ndarray  # (V, 3) float32
    colors: np.ndarray  # (V, 3) float32 from 0 to 1; multiplies the texture
    uv: np.ndarray  # (V, 2) float32, from an image's top left corner; images repeat
    texture: np.ndarray  # (F,) index into `textures()`, or -1
    glow: np.ndarray  # (F,) bool: shown at full brightness whatever the light
    labels: np.ndarray  # (F, 3) int16: category, colour, item
    textures: Callable[[], Textures]  # these two are made only if a shaded view is asked for
    light: Callable[[], Light]

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> dict[str, np.ndarray]:
        """Embree's hits for (N, 3) float32 rays: `primID` (-1 for a miss), `tfar`, `u` and `v`."""
        return self.embree.run(origins, directions, output=1)

    @cached_property
    def embree(self) -> Any:
        scene = EmbreeScene()
        TriangleMesh(scene, self.vertices, self.faces)
        ray = np.ones((1, 3), np.float32)
        scene.run(ray, ray)  # the first cast builds the tree, which must not happen in two threads at once
        return scene

    @cached_property
    def look(self) -> Look:
        textures = self.textures()
        a, b, c = self.vertices[self.faces.T]
        normals = np.cross(b - a, c - a)
        area = np.maximum(np.linalg.norm(normals, axis=1), 1e-12)
        a, b, c = self.uv[self.faces.T]
        uv_area = np.abs((b - a)[:, 0] * (c - a)[:, 1] - (b - a)[:, 1] * (c - a)[:, 0])
        density = np.sqrt(uv_area / area) * np.append(textures.levels[:, 0, 1], 0)[self.texture]
        facets = np.column_stack([normals / area[:, None], density, self.texture, self.glow])
        vertices = np.hstack([self.normals, self.colors, self.uv])
        return Look(
            self.faces, vertices.astype(np.float32), facets.astype(np.float32), textures, self.light()
        )


def pack_textures(images: Sequence[Image.Image], largest: int = 2048) -> Textures:
    chunks, count = [np.zeros(0, np.uint32)], 0
    levels = np.zeros((len(images), MIP_LEVELS, 2), np.int64)
    for index, image in enumerate(images):
        side = min(1 << round(np.log2(max(image.size))), largest)
        image = image.convert("RGB").resize((side, side), Image.Resampling.BILINEAR)
        for level in range(MIP_LEVELS):
            levels[index, level] = count, image.width
            chunks.append(np.frombuffer(image.tobytes("raw", "RGBX"), "<u4"))
            count += image.width**2
            image = image.reduce(2)
    return Textures(np.concatenate(chunks), levels)
