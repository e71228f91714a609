"""A whole home from a seed: plan it, furnish it, draw it, and choose where a walk starts."""

from collections.abc import Sequence
from functools import partial
from random import Random

import numpy as np

from ...recordings.geometry import heading_of, wrap
from ..contents import Door, Item, Room
from ..grid import CELL_M
from ..labels import OBJECTS
from ..mesh import Mesh
from ..navigation import Walkable
from ..scene import Scene
from .catalogue import Piece
from .furnishing import RECIPES
from .layout import plan_rooms
from .parts import Kit
from .placement import Floor, inside, is_obstacle
from .shell import build_shell

TRIES_PER_ROOM = 8


def build_home(seed: int, radius_m: float, height_m: float) -> Scene:
    rng = Random(seed)
    while True:
        rooms, doors = plan_rooms(rng)
        contents = [_furnish(rng, rooms, index, doors) for index in range(len(rooms))]
        if all(contents):
            break
    kit, named = Kit(), list[tuple[int, Piece]]()
    build_shell(kit, rng, rooms, doors)
    for room, pieces in enumerate(contents):
        for piece in pieces:
            kit.frame = piece.frame
            if piece.kind.category in OBJECTS:
                kit.label(piece.kind.category, piece.color, len(named))
                named.append((room, piece))
            else:
                kit.label(piece.kind.category)
            piece.kind.draw(kit, Random(piece.seed), piece.size, piece.main)
    mesh = kit.assemble()
    items = _measure(mesh, named)
    floor = partial(_floor_cells, rooms, doors, [piece for pieces in contents for piece in pieces])
    walkable = Walkable(floor(height_m), radius_m, rooms)
    position, heading = _inviting_start(rooms, doors, items, walkable)
    return Scene(f"home:{seed}", mesh, floor, walkable, height_m, position, heading, rooms, doors, items)


def _furnish(rng: Random, rooms: Sequence[Room], index: int, doors: Sequence[Door]) -> list[Piece]:
    for _ in range(TRIES_PER_ROOM):
        floor = Floor(rng, rooms, index, doors)
        if RECIPES[rooms[index].name](floor):
            return floor.pieces
    return []


def _measure(mesh: Mesh, named: list[tuple[int, Piece]]) -> tuple[Item, ...]:
    """Each piece as an item, boxed as it was drawn."""
    owners = np.full(len(mesh.vertices), -1, np.int16)
    owners[mesh.faces] = mesh.labels[:, 2:]
    order = np.argsort(owners, kind="stable")
    vertices = mesh.vertices.take(order, axis=0)
    starts = np.searchsorted(owners[order], np.arange(len(named)))
    lows, highs = (extreme.reduceat(vertices, starts).astype(float) for extreme in (np.minimum, np.maximum))
    return tuple(
        Item(piece.kind.category, piece.color, room, ((low + high) / 2).round(4), (high - low).round(4))
        for (room, piece), low, high in zip(named, lows, highs, strict=True)
    )


def _floor_cells(
    rooms: Sequence[Room], doors: Sequence[Door], pieces: list[Piece], headroom_m: float
) -> np.ndarray:
    bounds = np.array([room.bounds for room in rooms])
    corner = np.round(bounds[:, :2].min(0) / CELL_M)
    free = np.zeros((np.round(bounds[:, 2:].max(0) / CELL_M) - corner).astype(int), bool)

    def cells(x0: float, z0: float, x1: float, z1: float) -> tuple[slice, slice]:
        i0, k0, i1, k1 = (np.round(np.array([x0, z0, x1, z1]) / CELL_M) - np.tile(corner, 2)).astype(int)
        return slice(i0, i1), slice(k0, k1)

    for room in rooms:
        free[cells(*inside(room))] = True
    for door in doors:
        half = np.where(door.normal[::2], 0.1, door.width_m / 2)
        free[cells(*(door.center[::2] - half), *(door.center[::2] + half))] = True
    for piece in pieces:
        if is_obstacle(piece, headroom_m):
            x0, _, z0, x1, _, z1 = piece.box()
            free[cells(x0 - 0.02, z0 - 0.02, x1 + 0.02, z1 + 0.02)] = False
    return np.insert((np.argwhere(free) + corner + 0.5) * CELL_M, 1, 0, axis=1)


def _inviting_start(
    rooms: Sequence[Room], doors: Sequence[Door], items: Sequence[Item], walkable: Walkable
) -> tuple[np.ndarray, float]:
    """The open spot of the living room, and the heading, with the most furniture and a doorway in view."""
    room = [room.name for room in rooms].index("living room")
    x0, z0, x1, z1 = rooms[room].bounds
    x, _, z = walkable.points.T
    clearance_m = np.where(
        (x > x0 + 0.3) & (x < x1 - 0.3) & (z > z0 + 0.3) & (z < z1 - 0.3), walkable.clearance_m, 0
    )
    spots = walkable.points[clearance_m >= min(0.55, clearance_m.max())][::11]
    sights = [(item.position, 3.0 if item.category == "sofa" else 1.0) for item in items if item.room == room]
    sights += [(door.center, 2.5) for door in doors if room in door.rooms]
    offsets = np.array([position for position, _ in sights]) - spots[:, None]
    headings = np.radians(np.arange(-180, 180, 15))
    off_axis = np.degrees(np.abs(wrap(heading_of(offsets)[..., None] - headings)))
    away_m = np.hypot(offsets[..., :1], offsets[..., 2:])
    worth = np.clip(away_m - 1.8, 0, 1) * np.array([[weight] for _, weight in sights])
    scores = (worth * (off_axis < 36) - 3 * (away_m < 1.6) * (off_axis < 65)).sum(1).round(6)
    spot, heading = np.unravel_index(scores.argmax(), scores.shape)
    return spots[spot], float(headings[heading])
