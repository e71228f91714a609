"""From what was clicked to the tokens that it stands for, at the cursor."""

import numpy as np

from ..episodes.lab import rivals
from ..recordings.errors import NavLensError
from ..recordings.geometry import transform
from ..sim.scene import Item, Scene
from ..viewers.focus import Focus, Selection, box_corners
from .inquiry import Inquiry

REGION_HEIGHT_M = 2.0  # of the box that marks one


def select(inquiry: Inquiry, focus: Focus) -> Selection:
    if not focus.frame_size:
        return Selection()
    match inquiry.pick:
        case ("token" | "voxel" as kind, int(token)) if token >= 0:
            return _token(focus, token, kind == "voxel")
        case ("frame", int(frame)):
            ids = np.arange(len(focus.kept))
            return Selection("frame", f"the frame of step {frame}", ids[ids // focus.frame_size == frame])
        case ("object", int(number)) if item := selected_item(inquiry):
            ids = inquiry.world.tokens_showing(number, focus.step.index)
            corners = box_corners(item.position - item.size / 2, item.position + item.size / 2)
            return Selection("object", item_name(inquiry.world.scene, item), ids, corners=corners)
        case ("room", int(number)) if room := dict(enumerate(inquiry.world.scene.rooms)).get(number):
            return _region(focus, f"the {room.name}", *room.bounds)
        case ("region", [int() | float(), int() | float(), int() | float(), int() | float()] as bounds):
            return _region(focus, "the marked region", *bounds)
    return Selection()


def selected_item(inquiry: Inquiry) -> Item | None:
    kind, number = inquiry.pick
    return dict(enumerate(inquiry.world.scene.items)).get(number) if kind == "object" else None


def item_name(scene: Scene, item: Item) -> str:
    return f"the {item.color} {item.category} in the {scene.rooms[item.room].name}"


def choices(inquiry: Inquiry) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each room, with the values and labels of itself and its objects. The episode's goal comes first."""
    try:
        scene, goal = inquiry.world.scene, inquiry.world.goal
    except NavLensError:
        return []
    groups = []
    if isinstance(goal, Item):
        groups.append(("The goal", [(f"object:{scene.items.index(goal)}", item_name(scene, goal))]))
    for number, room in enumerate(scene.rooms):
        inside = sorted((x.category, x.color, i) for i, x in enumerate(scene.items) if x.room == number)
        items = [(f"object:{i}", f"{category}, {color}") for category, color, i in inside]
        groups.append((room.name.capitalize(), [(f"room:{number}", f"the whole {room.name}"), *items]))
    return groups


def _token(focus: Focus, token: int, whole_voxel: bool) -> Selection:
    if token >= len(focus.kept):
        return Selection("region", f"token {token}")  # of a frame that is yet to come
    points = focus.track.recording.token_points(focus.step.index)
    voxel_m, corners = focus.census.voxel_m, None
    others = rivals(focus.census, points, token)
    if voxel_m is not None and np.isfinite(points[token]).all():
        low = np.floor(points[token] / voxel_m[token]) * voxel_m[token]
        corners = transform(focus.track.world_from_agent, box_corners(low, low + voxel_m[token]))
        if whole_voxel:
            return Selection("voxel", f"a voxel of {voxel_m[token]:g} m", others, corners=corners)
    return Selection("token", f"this {focus.label(token)} token", np.array([token]), token, others, corners)


def _region(focus: Focus, name: str, x0: float, z0: float, x1: float, z1: float) -> Selection:
    """The tokens whose estimated points lie over a part of the floor."""
    floor_y = focus.track.floor[1]
    low, high = np.sort([(x0, floor_y, z0), (x1, floor_y + REGION_HEIGHT_M, z1)], axis=0)
    inside = ((focus.points >= low) & (focus.points <= high))[:, ::2].all(axis=1)
    return Selection("region", name, np.flatnonzero(inside), corners=box_corners(low, high))
