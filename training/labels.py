"""Ground truth for a frame's patches, cast in the simulator. Only training sees it."""

from typing import NamedTuple

import numpy as np

from ..agent.dygeovln.concepts import Concepts
from ..agent.dygeovln.percept import Pose
from ..agent.shapes import CELL, COLUMNS, DEPTH_SIZE, TOKENS
from ..recordings.geometry import pixel_rays
from ..recordings.schema import Truth
from ..sim.labels import CATEGORIES, COLORS, ROOMS
from ..sim.scene import Scene
from ..sim.simulator import Simulator

CONCEPTS = Concepts(CATEGORIES, COLORS, ROOMS)
NEAREST_DOORWAY_M = 0.6  # any closer, its frame is out of view
_ROW, _COLUMN = np.indices(DEPTH_SIZE) // CELL
PATCH_OF_PIXEL = (_ROW * COLUMNS + _COLUMN).ravel()


class Labels(NamedTuple):
    depth_m: np.ndarray  # DEPTH_SIZE
    tokens: np.ndarray  # (TOKENS, CONCEPTS.width)
    doorway_depth_m: np.ndarray  # (TOKENS,), where the patch has any doorway
    doors: np.ndarray  # (TOKENS,) index of the door that most of the patch looks through, or -1
    items: np.ndarray  # (TOKENS,) index of the item that covers most of it, and at least an eighth, or -1


def label_frame(simulator: Simulator) -> Labels:
    scene, pose = simulator.scene, simulator.truth().world_from_camera
    view = simulator.view(*DEPTH_SIZE[::-1], shaded=False)
    depth_m = np.where(view.depth_m > 0, view.depth_m, 10).astype(np.float32)
    eye, rays = pose[:3, 3], pixel_rays(*DEPTH_SIZE, simulator.body.hfov_deg) @ pose[:3, :3].T
    room_kinds = np.array([ROOMS.index(room.name) for room in scene.rooms] + [0])
    rooms = room_kinds[scene.room_at(eye + rays * depth_m[..., None] * 0.98)]
    door, door_depth_m = _first_doorways(scene, eye, rays, depth_m)
    doors, items = _shares(door, len(scene.doors)), _shares(view.item, len(scene.items))
    doorway = doors.sum(1, keepdims=True)
    shares = [
        _shares(view.category, len(CATEGORIES)),
        _shares(view.color, len(COLORS)),
        _shares(rooms, len(ROOMS)),
    ]
    doorway_pixels = np.maximum(1, doorway[:, 0] * CELL**2)
    doorway_depth_m = np.bincount(PATCH_OF_PIXEL, door_depth_m.ravel()) / doorway_pixels
    return Labels(
        depth_m,
        np.concatenate([*shares, doorway], 1),
        np.maximum(doorway_depth_m, NEAREST_DOORWAY_M).astype(np.float32),
        np.where(doors.max(1) > 0.25, doors.argmax(1), -1),
        np.where(items.max(1) >= 0.125, items.argmax(1), -1),
    )


def true_motion(before: Truth, after: Truth) -> np.ndarray:
    """As `Percept.motion`."""
    return Pose(before.position, before.heading).motion_to(Pose(after.position, after.heading)).astype("f4")


def _shares(values: np.ndarray, size: int) -> np.ndarray:
    """(TOKENS, size) the share of each patch that has each value; -1 counts for none."""
    counts = np.bincount(PATCH_OF_PIXEL * (size + 1) + values.ravel() + 1, minlength=TOKENS * (size + 1))
    return counts.reshape(TOKENS, -1)[:, 1:].astype(np.float32) / CELL**2


def _first_doorways(
    scene: Scene, eye: np.ndarray, rays: np.ndarray, depth_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The first door that each pixel's ray passes through (or -1), and its depth there (or 0)."""
    door_of_pixel, nearest_m = np.full(DEPTH_SIZE, -1), depth_m - 0.15
    columns, rises = rays[0] * (1, 0, 1), rays[:, :1, 1]  # the camera is level
    for index, door in enumerate(scene.doors):
        offset = (door.center - eye) * (1, 0, 1)
        plane_m = offset @ door.normal / (columns @ door.normal + 1e-9)
        across_m = np.linalg.norm(columns * plane_m[:, None] - offset, axis=1)
        inside = (plane_m > NEAREST_DOORWAY_M) & (across_m < door.width_m / 2)
        if inside.any():
            through = (
                inside & (plane_m < nearest_m) & (eye[1] + rises * plane_m < door.center[1] + door.height_m)
            )
            door_of_pixel[through], nearest_m = index, np.where(through, plane_m, nearest_m)
    return door_of_pixel, np.where(door_of_pixel >= 0, nearest_m, 0)
