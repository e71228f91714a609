"""A route through a home, cut into legs at its doorways."""

from dataclasses import dataclass

import numpy as np

from ..recordings.geometry import heading_of, wrap
from .scene import Door, Item, Scene


@dataclass(frozen=True, eq=False)
class Leg:
    """The way through one room: to the next doorway or, in the last room, to the goal."""

    room: int
    start: np.ndarray
    heading: float  # on entering; "left" and "ahead" are said from here
    entry: Door | None
    target: Door | Item
    path: np.ndarray  # (M, 3)

    def bearing_deg(self, place: Door | Item) -> float:
        """Positive to the left."""
        return float(np.degrees(wrap(heading_of(centre(place) - self.start) - self.heading)))

    def distance_m(self, place: Door | Item) -> float:
        return floor_distance(self.start, centre(place))


def centre(place: Door | Item) -> np.ndarray:
    return np.asarray(place.center if isinstance(place, Door) else place.position)


def floor_distance(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.hypot(a[0] - b[0], a[2] - b[2]))


def outward(door: Door, room: int) -> np.ndarray:
    """The unit vector through a door, out of `room`."""
    return np.asarray(door.normal) * (1 if door.rooms[0] == room else -1)


def beyond(door: Door, room: int) -> int:
    return door.rooms[door.rooms[0] == room]


def cut_into_legs(scene: Scene, path: np.ndarray, heading: float, goal: Item) -> list[Leg] | None:
    """The legs of a dense path, or None if it enters a room twice or ends outside the goal's."""
    rooms = scene.room_at(path)
    cuts = np.flatnonzero(np.diff(rooms)) + 1
    visited = [int(room) for room in rooms[[0, *cuts]]]
    if len(set(visited)) < len(visited) or visited[-1] != goal.room:
        return None
    legs, start, entry = [], path[0], None
    for room, part in zip(visited, np.split(path, cuts), strict=True):
        if room == goal.room:
            legs.append(Leg(room, start, heading, entry, goal, part))
            break
        doors = [door for door in scene.doors if room in door.rooms]
        door = doors[np.argmin([floor_distance(centre(door), part[-1]) for door in doors])]
        legs.append(Leg(room, start, heading, entry, door, part))
        start, heading, entry = centre(door), float(heading_of(outward(door, room))), door
    return legs
