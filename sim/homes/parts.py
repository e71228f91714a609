"""A kit of bevelled boxes, cylinders, balls and leaves that is assembled into one mesh at the end."""

import math
from collections import defaultdict
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from ..labels import CATEGORIES, COLORS
from ..lighting import bake_light
from ..mesh import Mesh
from .paints import Paint
from .textures import TEXTURES, home_textures

Vector = tuple[float, float, float]
UPRIGHT = (0.0, 0.0, 0.0)


class Frame(NamedTuple):
    """A place and a turn about +Y. Within a frame, things face +Z and are as wide as along X."""

    x: float = 0.0
    z: float = 0.0
    yaw: float = 0.0
    y: float = 0.0

    def at(self, x: float, z: float, yaw: float = 0.0, y: float = 0.0) -> Frame:
        sin, cos = math.sin(self.yaw), math.cos(self.yaw)
        return Frame(self.x + x * cos + z * sin, self.z - x * sin + z * cos, self.yaw + yaw, self.y + y)


class Shape(NamedTuple):
    """A vertex lies at `corners * half the size + insets * the bevel`."""

    corners: np.ndarray
    insets: np.ndarray
    normals: np.ndarray
    faces: np.ndarray


class Kit:
    """Collects parts. A part has a size, and stands with the middle of its base at a point of `frame`."""

    def __init__(self) -> None:
        self.frame = Frame()
        self._label = (0, -1, -1)
        self._parts: dict[str, list[tuple[float, ...]]] = defaultdict(list)
        self._lamps: list[tuple[float, ...]] = []

    def label(self, category: str, color: str | None = None, item: int = -1) -> None:
        """Say what the next parts belong to."""
        self._label = (CATEGORIES.index(category), COLORS.index(color) if color else -1, item)

    def add(
        self,
        shape: str,
        size: Vector,
        at: Vector,
        paint: Paint,
        bevel: float = 0,
        turn: Vector = UPRIGHT,
        taper: float = 1,
    ) -> None:
        """`turn` is about the part's centre, around X, then Y, then Z; `taper` scales its top."""
        finish = (
            *paint.rgb,
            TEXTURES.index(paint.texture) if paint.texture else -1,
            paint.tile_m,
            paint.glow,
        )
        bevel = min(bevel, min(size) / 2.01)
        self._parts[shape].append((*size, *at, *turn, bevel, taper, *self.frame, *finish, *self._label))

    def box(
        self,
        size: Vector,
        at: Vector,
        paint: Paint,
        bevel: float = 0,
        turn: Vector = UPRIGHT,
        taper: float = 1,
    ) -> None:
        shape = "cushion" if bevel > 0.035 else "bevelled box" if bevel else "box"
        self.add(shape, size, at, paint, bevel, turn, taper)

    def cylinder(
        self, width: float, height: float, at: Vector, paint: Paint, taper: float = 1, turn: Vector = UPRIGHT
    ) -> None:
        shape = "rod" if width < 0.07 else "cylinder" if width < 0.3 else "drum"
        self.add(shape, (width, height, width), at, paint, 0, turn, taper)

    def disc(self, width: float, depth: float, centre: Vector, paint: Paint) -> None:
        """A cylinder that faces forward."""
        x, y, z = centre
        self.cylinder(width, depth, (x, y - depth / 2, z), paint, turn=(math.pi / 2, 0, 0))

    def ball(self, size: Vector, at: Vector, paint: Paint) -> None:
        self.add("ball", size, at, paint)

    def lamp(self, at: Vector, strength: float) -> None:
        """A source of light, which is not itself seen."""
        place = self.frame.at(at[0], at[2], y=at[1])
        self._lamps.append((place.x, place.y, place.z, strength))

    def assemble(self) -> Mesh:
        arrays: dict[str, list[np.ndarray]] = defaultdict(list)
        first, boxes = 0, []
        for name, rows in self._parts.items():
            shape, parts = _shapes()[name], np.array(rows)
            vertices, normals, uv = _place(shape, parts)
            count, corners = vertices.shape[:2]
            arrays["vertices"].append(vertices.reshape(-1, 3))
            arrays["normals"].append(normals.reshape(-1, 3))
            arrays["uv"].append(uv.reshape(-1, 2))
            arrays["colors"].append(parts[:, 15:18].repeat(corners, 0) / 255)
            arrays["faces"].append(
                (shape.faces + first + corners * np.arange(count)[:, None, None]).reshape(-1, 3)
            )
            arrays["finish"].append(
                parts[:, [18, 20, 21, 22, 23]].astype(np.int16).repeat(len(shape.faces), 0)
            )
            first += count * corners
            bounds = np.stack([vertices.min(1), vertices.max(1)], 1)
            casts = (parts[:, 20] == 0) & (np.abs(bounds[:, 1, 1] - 0.015) > 0.0149) & (name != "leaf")
            boxes.append(bounds[casts])  # glowing parts, rugs and leaves cast no shadow
        finish, lamps = np.concatenate(arrays.pop("finish")), np.array(self._lamps).reshape(-1, 4)
        return Mesh(
            faces=np.concatenate(arrays.pop("faces"), dtype=np.int32),
            **{name: np.concatenate(chunks, dtype=np.float32) for name, chunks in arrays.items()},
            texture=finish[:, 0],
            glow=finish[:, 1] > 0,
            labels=finish[:, 2:].copy(),
            textures=home_textures,
            light=lambda: bake_light(np.concatenate(boxes), lamps),
        )


def _place(shape: Shape, parts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The (parts, vertices, ...) positions, normals and texture coordinates of one shape's parts."""
    half, bevel, taper = parts[:, None, :3] / 2, parts[:, None, 9:10], parts[:, None, 10:11]
    centre = parts[:, None, 3:6] + half * (0, 1, 0)
    local = shape.corners * half + shape.insets * bevel
    local[..., ::2] *= 1 + (taper - 1) * (shape.corners[:, 1:2] + 1) / 2
    turn = Rotation.from_euler("xyz", parts[:, 6:9]).as_matrix().transpose(0, 2, 1)
    yaw = Rotation.from_euler("y", parts[:, 13:14]).as_matrix().transpose(0, 2, 1)
    vertices = (local @ turn + centre) @ yaw + parts[:, None, [11, 14, 12]]
    # Textures are projected along the axis that a vertex faces most, and repeat or else fit the part.
    plane = np.array([(2, 1), (0, 2), (0, 1)])[np.abs(shape.normals).argmax(1)]
    tile_m = parts[:, None, 19:20]
    spread = np.where(tile_m > 0, (local + centre) / np.maximum(tile_m, 1e-6), shape.corners / 2 + 0.5)
    uv = spread[:, np.arange(len(plane))[:, None], plane] * (1, -1)
    return vertices, shape.normals @ (turn @ yaw), uv


def _hull(corners: np.ndarray, insets: np.ndarray, normals: np.ndarray, bevelled: bool = True) -> Shape:
    faces = ConvexHull(corners + 0.1 * insets).simplices
    if not bevelled:
        a, b, c = corners[faces.T]
        faces = faces[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-9]
    return Shape(corners, insets, normals, faces)


def _rounded_box(directions: np.ndarray, bevelled: bool = True) -> Shape:
    signs = np.array(list(product((-1.0, 1.0), repeat=3))).repeat(len(directions), 0)
    normals = signs * np.tile(directions / np.linalg.norm(directions, axis=1, keepdims=True), (8, 1))
    return _hull(signs, normals - signs, normals, bevelled)


def _cylinder(sides: int, bevelled: bool = False) -> Shape:
    angles = np.tile(np.arange(sides) * 2 * np.pi / sides, 2)
    out = np.stack([np.cos(angles), 0 * angles, np.sin(angles)], 1)
    up = np.repeat([(0.0, -1.0, 0.0), (0.0, 1.0, 0.0)], sides, 0)
    return _hull(np.vstack([out + up] * 2), -np.vstack([up, out]), np.vstack([out, up]), bevelled)


def _ball() -> Shape:
    rings = [(lat, lon + lat) for lat in np.linspace(-1.05, 1.05, 5) for lon in np.arange(10) * np.pi / 5]
    lat, lon = np.array([*rings, (-np.pi / 2, 0), (np.pi / 2, 0)]).T
    points = np.stack([np.cos(lat) * np.cos(lon), np.sin(lat), np.cos(lat) * np.sin(lon)], 1)
    return _hull(points, 0 * points, points)


def _leaf() -> Shape:
    """Grows along +Y and curls towards +Z, folded along its rib."""
    rib = [(0, -1, 0), (0, -0.35, -0.8), (0, 0.4, -0.6), (0, 1, 1)]
    corners = np.array(
        rib + [(side * x, y, z) for side in (-1, 1) for x, y, z in ((1, -0.35, -0.3), (0.85, 0.4, 0))]
    )
    faces = [face for a, b in ((4, 5), (6, 7)) for face in ((0, 1, a), (1, 2, a), (2, b, a), (2, 3, b))]
    normals = corners * (0.6, 0.4, 0) + (0, 0, -1)
    return Shape(
        corners, 0 * corners, normals / np.linalg.norm(normals, axis=1, keepdims=True), np.array(faces)
    )


@cache
def _shapes() -> dict[str, Shape]:
    return {
        "box": _rounded_box(np.eye(3), bevelled=False),
        "bevelled box": _rounded_box(np.eye(3)),
        "cushion": _rounded_box(np.array(list(product((0.0, 1.0), repeat=3)))[1:]),
        "rod": _cylinder(6),
        "cylinder": _cylinder(12),
        "drum": _cylinder(24),
        "puck": _cylinder(18, bevelled=True),
        "ball": _ball(),
        "leaf": _leaf(),
    }
