"""A place to walk in: a generated home or a user's mesh. Scenes never change, so threads share them."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from .contents import Door, Item, Room
from .mesh import Mesh
from .navigation import Walkable

__all__ = ["Door", "Item", "Room", "Scene"]


@dataclass(frozen=True, eq=False)
class Scene:
    name: str
    mesh: Mesh
    floor: Callable[[float], np.ndarray]  # a body's height -> the cells with that headroom
    walkable: Walkable  # for the body that the scene was loaded for
    body_height_m: float
    start_position: np.ndarray  # (3,)
    start_heading: float
    rooms: tuple[Room, ...] = ()
    doors: tuple[Door, ...] = ()
    items: tuple[Item, ...] = ()
    up: str = "auto"  # which axis of a mesh file was stood upright
    warnings: tuple[str, ...] = ()
    _walkables: dict[tuple[float, float], Walkable] = field(default_factory=dict, repr=False)

    def walkable_for(self, radius_m: float, height_m: float) -> Walkable:
        """Where a body of this size can stand."""
        if (radius_m, height_m) == (self.walkable.radius_m, self.body_height_m):
            return self.walkable
        if (radius_m, height_m) not in self._walkables:
            self._walkables[radius_m, height_m] = Walkable(self.floor(height_m), radius_m, self.rooms)
        return self._walkables[radius_m, height_m]

    def room_at(self, points: np.ndarray) -> np.ndarray:
        """The index of the room that holds each of (..., 3) points, or -1."""
        points = np.asarray(points)
        x, z = points[..., 0], points[..., 2]
        found = np.full(x.shape, -1)
        for index, room in enumerate(self.rooms):
            x0, z0, x1, z1 = room.bounds
            found[(x >= x0) & (x < x1) & (z >= z0) & (z < z1)] = index
        return found
