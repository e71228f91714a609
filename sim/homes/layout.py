"""Floor plans: rooms grow off one another, each joined to its parent by a doorway. Lengths are decimetres."""

import math
from itertools import combinations
from random import Random
from typing import NamedTuple

import numpy as np

from ..contents import Door, Room

DOOR_HEIGHT_M = 2.1
DOORS_APART = 21
CORNER = 4  # the least wall between a doorway and a corner
SIZES = {  # the ranges of the short side and of the long one
    "hallway": ((17, 21), (48, 80)),
    "living room": ((42, 50), (50, 64)),
    "kitchen": ((33, 40), (38, 50)),
    "dining room": ((39, 44), (43, 52)),
    "bedroom": ((36, 42), (41, 50)),
    "bathroom": ((25, 30), (29, 36)),
    "office": ((30, 36), (35, 44)),
}
PARENTS = {  # the rooms that each may open off, the likelier ones repeated
    "hallway": ("living room", "hallway"),
    "living room": ("hallway",),
    "kitchen": ("living room", "dining room", "dining room", "hallway"),
    "dining room": ("living room", "living room", "hallway"),
    "bedroom": ("hallway",),
    "bathroom": ("hallway",),
    "office": ("hallway", "hallway", "living room"),
}
MOST_DOORS = {"hallway": 5, "living room": 3, "kitchen": 2, "dining room": 2, "bedroom": 2}
SHARED = ("hallway", "living room", "kitchen", "dining room")

Box = tuple[int, int, int, int]  # x0, z0, x1, z1


class Opening(NamedTuple):
    rooms: tuple[int, int]
    axis: int  # of its normal: 0 for x, 1 for z
    centre: tuple[float, float]
    width: int


def plan_rooms(rng: Random) -> tuple[tuple[Room, ...], tuple[Door, ...]]:
    names = _choose_rooms(rng)
    while not (grown := _grow(rng, names)):
        pass
    boxes, openings = grown
    for pair in combinations(range(len(names)), 2):  # second ways between the rooms that everyone uses
        new = not any(opening.rooms == pair for opening in openings)
        free = all(names[room] in SHARED and _has_wall_left(names, openings, room) for room in pair)
        if new and free and rng.random() < 0.5 and (opening := _doorway(rng, boxes, openings, pair)):
            openings.append(opening)
    rooms = (Room(n, (b[0] / 10, b[1] / 10, b[2] / 10, b[3] / 10)) for n, b in zip(names, boxes, strict=True))
    return tuple(rooms), tuple(_door(opening, boxes) for opening in openings)


def _choose_rooms(rng: Random) -> list[str]:
    count = rng.choice((4, 5, 5, 6, 6, 6, 7, 7, 7, 8, 8, 9, 10))
    names = (
        ["living room", "kitchen", "bedroom", "bathroom"]
        + ["hallway"] * (count > 4)
        + ["hallway"] * (count > 8)
    )
    extras = rng.sample(["dining room", "office"], 2) + rng.sample(["bedroom", "bathroom"], 2)
    if rng.random() < 0.25:
        extras.insert(0, extras.pop(extras.index("bedroom")))
    order = ("hallway", "living room", "dining room", "kitchen", "bedroom", "office", "bathroom")
    names = sorted(names + extras[: count - len(names)], key=order.index)
    if count > 8:  # the second hallway may open off the living room
        names[1], names[2] = names[2], names[1]
    return names


def _size(rng: Random, name: str) -> tuple[int, int]:
    short, long = (rng.randint(*limits) for limits in SIZES[name])
    return (short, long) if rng.random() < 0.5 else (long, short)


def _has_wall_left(names: list[str], openings: list[Opening], room: int) -> bool:
    return sum(room in opening.rooms for opening in openings) < MOST_DOORS.get(names[room], 1)


def _grow(rng: Random, names: list[str]) -> tuple[list[Box], list[Opening]] | None:
    boxes: list[Box] = [(0, 0, *_size(rng, names[0]))]
    openings: list[Opening] = []
    for room, name in enumerate(names[1:], 1):
        wanted = PARENTS[name]
        if name == "bathroom" and ("bathroom" in names[:room] or "hallway" not in names):
            wanted = ("bedroom",)
        elif "hallway" not in names:
            wanted = ("living room",)
        parents = [i for kind in wanted for i in range(room) if names[i] == kind]
        parents = [i for i in parents if _has_wall_left(names, openings, i)]
        if not parents:
            return None
        parent, options = rng.choice(parents), []
        for _ in range(24):
            box = _beside(rng, boxes[parent], _size(rng, name), boxes)
            apart = all(min(_overlap(box, other, 0), _overlap(box, other, 1)) <= 0 for other in boxes)
            if apart and (opening := _doorway(rng, [*boxes, box], openings, (parent, room))):
                contact = sum(
                    max(_overlap(box, other, 0), _overlap(box, other, 1))
                    for other in boxes
                    if _touch(box, other)
                )
                options.append((contact * rng.uniform(0.7, 1), box, opening))
        if not options:
            return None
        _, box, opening = max(options)
        boxes.append(box)
        openings.append(opening)
    dead_end = any(
        name == "hallway" and sum(i in o.rooms for o in openings) < 2 for i, name in enumerate(names)
    )
    return None if dead_end else (boxes, openings)


def _beside(rng: Random, parent: Box, size: tuple[int, int], boxes: list[Box]) -> Box:
    """A box against one side of its parent, in line with some wall that already stands."""
    axis = rng.randrange(2)
    along, low = 1 - axis, [0, 0]
    low[axis] = rng.choice((parent[axis] - size[axis], parent[axis + 2]))
    lines = [box[along + end] - shift for box in boxes for end in (0, 2) for shift in (0, size[along])]
    low[along] = rng.choice([at for at in lines if parent[along] - size[along] < at < parent[along + 2]])
    return low[0], low[1], low[0] + size[0], low[1] + size[1]


def _overlap(a: Box, b: Box, axis: int) -> int:
    return min(a[axis + 2], b[axis + 2]) - max(a[axis], b[axis])


def _touch(a: Box, b: Box) -> bool:
    return min(_overlap(a, b, 0), _overlap(a, b, 1)) == 0


def _doorway(
    rng: Random, boxes: list[Box], openings: list[Opening], rooms: tuple[int, int]
) -> Opening | None:
    """An opening in the wall that two rooms share, away from their other doorways."""
    a, b = boxes[rooms[0]], boxes[rooms[1]]
    axis, width = int(_overlap(a, b, 1) == 0), rng.randint(10, 12)
    along = 1 - axis
    first, last = max(a[along], b[along]) + CORNER, min(a[along + 2], b[along + 2]) - CORNER - width
    if not _touch(a, b) or first > last:
        return None
    for _ in range(4):
        middle, line = rng.choice((first, last, rng.randint(first, last))) + width / 2, max(a[axis], b[axis])
        centre = (middle, line) if axis else (line, middle)
        others = (other.centre for other in openings if set(other.rooms) & set(rooms))
        if all(math.dist(centre, other) >= DOORS_APART for other in others):
            return Opening(rooms, axis, centre, width)
    return None


def _door(opening: Opening, boxes: list[Box]) -> Door:
    (i, j), (x, z), normal = opening.rooms, opening.centre, np.zeros(3)
    normal[2 * opening.axis] = 1 if boxes[i][opening.axis] < boxes[j][opening.axis] else -1
    return Door(opening.rooms, np.array([x / 10, 0, z / 10]), normal, opening.width / 10, DOOR_HEIGHT_M)
