"""Named nodes of a Viser scene, redrawn as a whole for each step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

import numpy as np
import trimesh
import viser
from numpy.typing import ArrayLike
from viser.transforms import SO3

from .pictures import FloorPlan
from .trails import segments

UP = np.array([0.0, 1.0, 0.0])
CUBE = trimesh.creation.box()
BALL = trimesh.creation.icosphere(1)


def ring(centre: np.ndarray, radius_m: float, second_axis: np.ndarray, corners: int = 24) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, corners + 1)[:, None]
    return segments(centre + radius_m * (np.cos(angles) * (1, 0, 0) + np.sin(angles) * second_axis))


def box_edges(corners: np.ndarray) -> np.ndarray:
    """The twelve segments of a box with (2, 2, 2, 3) corners."""
    return np.concatenate([np.moveaxis(corners, axis, 2).reshape(4, 2, 3) for axis in range(3)])


class Nodes:
    """Nodes are updated in place, and hidden rather than removed, so that a browser builds each once."""

    def __init__(self, scene: viser.SceneApi) -> None:
        self._scene = scene
        self._handles: dict[str, Any] = {}
        self._drawn: set[str] = set()
        self._plan: FloorPlan | None = None

    @contextmanager
    def redrawing(self) -> Iterator[None]:
        """Whatever is not drawn inside this block disappears."""
        self._drawn = set()
        yield
        for name, handle in self._handles.items():
            handle.visible = name in self._drawn

    def points(
        self,
        name: str,
        points: np.ndarray,
        colors: ArrayLike,
        size_m: float,
        shape: Literal["square", "circle", "diamond"],
    ) -> None:
        add = partial(self._scene.add_point_cloud, precision="float32", point_shading="flat")
        add = partial(add, point_size=size_m, point_shape=shape)
        self._put(name, add, points=points.astype(np.float32), colors=np.array(colors, np.uint8))
        if name in self._drawn:
            self._handles[name].point_size = size_m

    def lines(self, name: str, segments: np.ndarray, color: tuple[int, int, int], pixels: float) -> None:
        add = partial(self._scene.add_line_segments, colors=color, thickness=pixels, thickness_units="screen")
        self._put(name, add, points=segments.astype(np.float32))

    def shapes(
        self,
        name: str,
        mesh: trimesh.Trimesh,
        at: np.ndarray,
        colors: ArrayLike,
        scale: ArrayLike = 1.0,
        wxyz: ArrayLike = (1, 0, 0, 0),
        opacity: float | None = None,
    ) -> None:
        linear = 255 * (np.asarray(colors) / 255) ** 2.2  # Viser takes these colours to be linear light
        add = partial(self._scene.add_batched_meshes_simple, vertices=mesh.vertices, faces=mesh.faces)
        self._put(
            name,
            partial(
                add, lod="off", flat_shading=True, opacity=opacity, cast_shadow=False, receive_shadow=False
            ),
            batched_positions=at.astype(np.float32),
            batched_wxyzs=np.full((len(at), 4), wxyz, np.float32),
            batched_scales=np.full(len(at), scale, np.float32),
            batched_colors=np.full((len(at), 3), linear, np.uint8),
        )

    def floor(self, name: str, plan: FloorPlan, height: float) -> None:
        """Lay a plan flat. It is sent again only when it is another one."""
        self._drawn.add(name)
        if plan is not self._plan:
            self._plan, (x, z, width, length) = plan, plan.bounds
            self._handles[name] = self._scene.add_image(
                f"/{name}",
                plan.faded(),
                width,
                length,
                wxyz=SO3.from_x_radians(np.pi / 2).wxyz,
                position=(x + width / 2, height, z + length / 2),
                cast_shadow=False,
                receive_shadow=False,
            )

    def _put(self, name: str, add: Callable[..., Any], **values: np.ndarray) -> None:
        if not all(value.size for value in values.values()):
            return
        self._drawn.add(name)
        if name not in self._handles:
            self._handles[name] = add(f"/{name}", **values)
        for field, value in values.items():
            setattr(self._handles[name], field, value)
