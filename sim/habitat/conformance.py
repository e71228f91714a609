"""One suite of checks that every `Backend` must pass.

The expected moves and distances are those of habitat-sim 0.2.2's C++ core in the same room.
"""

import math
import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual import TextureVisuals
from trimesh.visual.material import PBRMaterial

from ...recordings.geometry import camera_pose, focal_px, wrap
from ...recordings.schema import Action, Truth
from ..backend import Backend
from ..body import Body

_RED, _GREEN, _BLUE, _YELLOW, _GREY = (220, 20, 20), (20, 220, 20), (20, 20, 220), (220, 220, 20), (128,) * 3
_BOXES = (  # opposite corners in the world frame, and a colour
    ((-3.1, -0.1, -4.1), (3.1, 0, 4.1), _YELLOW),
    ((-3.1, 0, -4.1), (3.1, 2.6, -4), _RED),
    ((3, 0, -4), (3.1, 2.6, 4), _GREEN),
    ((-3.1, 0, -4), (-3, 2.6, 4), _BLUE),
    ((-3.1, 0, 4), (3.1, 2.6, 4.1), _GREY),
    ((-3, 0, 1.95), (1, 2.6, 2.05), _GREY),
)
_SLIDING, _NOT_SLIDING = Body(), Body(sliding=False)
_SMALL = Body(turn_deg=30, radius_m=0.18, height_m=0.88, camera_height_m=0.88, hfov_deg=79, sliding=False)
CELL_M = 0.05  # both simulators find the floor on a grid of this size


class Mismatch(Exception):
    """A backend did something other than what Habitat does."""


def run_suite(open_backend: Callable[[str, Body], Backend]) -> dict[str, str | None]:
    """What went wrong in each check, or None. `open_backend` is given a Z-up GLB file and a body."""
    problems: dict[str, str | None] = {}
    with tempfile.TemporaryDirectory() as folder:
        room = write_room(Path(folder) / "room.glb")
        for body, checks in _CHECKS.items():
            with closing(open_backend(str(room), body)) as backend:
                for name, check in checks.items():
                    try:
                        problems[name] = check(backend)
                    except Mismatch as mismatch:
                        problems[name] = str(mismatch)
    return problems


def write_room(path: Path) -> Path:
    """A room of 6 by 8 m with a partition, Z-up as Habitat expects."""
    room = trimesh.Scene()
    for low, high, color in _BOXES:
        box = trimesh.creation.box(bounds=np.array([low, high], float))
        box.apply_transform(trimesh.transformations.rotation_matrix(math.pi / 2, (1, 0, 0)))
        material = PBRMaterial(baseColorTexture=Image.new("RGB", (4, 4), color), metallicFactor=0.0)
        box.visual = TextureVisuals(uv=np.full((len(box.vertices), 2), 0.5), material=material)
        room.add_geometry(box)
    room.export(path)
    return path


def _expect(what: str, got: Any, wanted: Any, tolerance: float = 1e-3) -> None:
    got, wanted = np.asarray(got, float), np.asarray(wanted, float)
    if got.shape != wanted.shape or not np.allclose(got, wanted, rtol=0, atol=tolerance):
        raise Mismatch(f"{what} is {got.round(3).tolist()}, and should be {wanted.round(3).tolist()}")


def _walk(backend: Backend, x: float, z: float, heading_deg: float, *actions: Action) -> Truth:
    backend.reset(np.array([x, 0.0, z]), math.radians(heading_deg))
    for action in actions:
        backend.step(action)
    return backend.truth()


def _stands_where_placed(backend: Backend) -> None:
    truth = _walk(backend, 1, -2, 120)
    _expect("x, z and heading", [*truth.position[::2], truth.heading], [1, -2, math.radians(120)])
    _expect("the height above the floor", truth.position[1], 0.1, 0.11)  # a navmesh floats by up to 0.2 m
    eye = truth.position + (0, backend.body.camera_height_m, 0)
    _expect("the camera's pose", truth.world_from_camera, camera_pose(eye, truth.heading))


def _walks_forward(backend: Backend) -> None:
    truth = _walk(backend, 0, 0, 0, Action.FORWARD)
    _expect("x, z and `collided`", [*truth.position[::2], truth.collided], [0, -0.25, False])


def _turns(backend: Backend) -> None:
    quarter = [Action.LEFT] * round(90 / backend.body.turn_deg)
    _expect(
        "x, z after turning left", _walk(backend, 0, 0, 0, *quarter, Action.FORWARD).position[::2], [-0.25, 0]
    )
    turned = wrap(_walk(backend, 0, 0, -170, Action.RIGHT).heading - math.radians(-170))
    _expect("a right turn in degrees", np.degrees(turned), -backend.body.turn_deg, 0.01)


def _stops_in_place(backend: Backend) -> None:
    truth = _walk(backend, 1, 1, 30, Action.STOP)
    _expect("x, z and heading", [*truth.position[::2], truth.heading], [1, 1, math.radians(30)])


def _meets_the_wall(end_z: float) -> Callable[[Backend], None]:
    def check(backend: Backend) -> None:
        truth = _walk(backend, 2.8, 0, -45, Action.FORWARD, Action.FORWARD)
        _expect("x, z after two steps into the wall", truth.position[::2], [2.9, end_z], CELL_M)
        _expect("`collided`", truth.collided, True)

    return check


def _keeps_its_radius_from_walls(backend: Backend) -> None:
    _expect("x at the wall", _walk(backend, 2, 0, -90, *[Action.FORWARD] * 6).position[0], 2.8, CELL_M)


def _goes_round_the_partition(length_m: float) -> Callable[[Backend], None]:
    def check(backend: Backend) -> None:
        start, goal = _walk(backend, -1, 1, 0).position, _walk(backend, -1, 3, 0).position
        _expect("the geodesic distance", backend.geodesic(start, goal), length_m, 3 * CELL_M)

    return check


def _sees_the_room(backend: Backend) -> None:
    """The far wall is red, the right one green, the left one blue, and the floor yellow."""
    eye_m = _walk(backend, 0.5, 0.9, 0).world_from_camera[1, 3]
    rgb = backend.observe()
    width, height = backend.body.image_size
    _expect("the picture's shape and bytes a value", [*rgb.shape, rgb.itemsize], [height, width, 3, 1])
    strong = rgb > 0.6 * rgb.max(axis=-1, keepdims=True)
    red, green, blue = ((strong == channel).all(axis=-1) for channel in np.eye(3, dtype=bool))
    row, column, pixels_per_m = height // 2, width // 2, focal_px(width, backend.body.hfov_deg) / 4.9
    _expect("blue on the left and green on the right", [blue[row, 2], green[row, -3]], [True, True])
    wall = [red[row, :column].sum(), red[row, column:].sum(), red[row:, column].sum()]
    _expect(
        "the far wall's pixels left, right and down", wall, pixels_per_m * np.array([3.5, 2.5, eye_m]), 2.5
    )


def _repeats(backend: Backend) -> None:
    actions = (Action.FORWARD, Action.LEFT, Action.FORWARD)
    first, picture = _walk(backend, 0, 0, 10, *actions), backend.observe().astype(int)
    _expect("the position on a second walk", _walk(backend, 0, 0, 10, *actions).position, first.position, 0)
    _expect("the largest change in the picture", np.abs(backend.observe() - picture).max(), 0)


_CHECKS: dict[Body, dict[str, Callable[[Backend], None]]] = {
    _SLIDING: {
        "stands where it is placed": _stands_where_placed,
        "walks 0.25 m forward": _walks_forward,
        "turns 15 degrees": _turns,
        "stops in place": _stops_in_place,
        "slides along a wall": _meets_the_wall(-0.35355),
        "measures the way round a partition": _goes_round_the_partition(4.87699),
        "sees the room upright, at 90 degrees": _sees_the_room,
        "repeats a walk exactly": _repeats,
    },
    _NOT_SLIDING: {"halts at a wall when sliding is off": _meets_the_wall(-0.1)},
    _SMALL: {
        "RxR body: turns 30 degrees": _turns,
        "RxR body: keeps farther from walls": _keeps_its_radius_from_walls,
        "RxR body: measures a longer way round": _goes_round_the_partition(5.09718),
        "RxR body: sees from lower down, at 79 degrees": _sees_the_room,
    },
}
