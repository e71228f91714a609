"""Fitting groups of furniture into a room so that nothing overlaps and the way between its doors is wide."""

import math
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from scipy.ndimage import label

from ..contents import Door, Room
from .catalogue import Box, Piece
from .parts import Frame

HALF_WALL_M = 0.05
CEILING_M = 2.6
AISLE_M = 0.9
TOUCH_M = 1e-3


def walls(room: Room) -> list[tuple[Frame, float]]:
    """The middle of each wall's face, looking into the room, and its length."""
    x0, z0, x1, z1 = inside(room)
    x, z = (x0 + x1) / 2, (z0 + z1) / 2
    faces = (Frame(x, z0, 0), Frame(x0, z, math.pi / 2), Frame(x, z1, math.pi), Frame(x1, z, -math.pi / 2))
    return list(zip(faces, (x1 - x0, z1 - z0) * 2, strict=True))


def inside(room: Room) -> tuple[float, float, float, float]:
    x0, z0, x1, z1 = room.bounds
    return x0 + HALF_WALL_M, z0 + HALF_WALL_M, x1 - HALF_WALL_M, z1 - HALF_WALL_M


def in_frame(frame: Frame, x: float, z: float) -> tuple[float, float]:
    """A point of the world as a frame sees it."""
    local = Frame(yaw=-frame.yaw).at(x - frame.x, z - frame.z)
    return local.x, local.z


def is_obstacle(piece: Piece, headroom_m: float) -> bool:
    return piece.size[1] > 0.05 and piece.size[2] > 0.1 and piece.frame.y < headroom_m


def _meets(a: Box, boxes: Sequence[Box]) -> bool:
    x0, y0, z0 = a[0] + TOUCH_M, a[1] + TOUCH_M, a[2] + TOUCH_M
    x1, y1, z1 = a[3] - TOUCH_M, a[4] - TOUCH_M, a[5] - TOUCH_M
    return any(x0 < b[3] and b[0] < x1 and z0 < b[5] and b[2] < z1 and y0 < b[4] and b[1] < y1 for b in boxes)


class Floor:
    """One room as it fills up. A group is a list of pieces that are placed together or not at all."""

    def __init__(self, rng: Random, rooms: Sequence[Room], index: int, doors: Sequence[Door]) -> None:
        self.rng, self.pieces = rng, list[Piece]()
        self._rooms, self._bounds, self.walls = rooms, inside(rooms[index]), walls(rooms[index])
        x0, z0, x1, z1 = self._bounds
        self.width, self.depth, self.centre = x1 - x0, z1 - z0, Frame((x0 + x1) / 2, (z0 + z1) / 2)
        self._solids, self._rugs, self._kept_empty = list[Box](), list[Box](), list[Box]()
        self._xs, self._zs = (
            np.arange(low + AISLE_M / 2, high - AISLE_M / 2 + 0.01, 0.1) for low, high in ((x0, x1), (z0, z1))
        )
        self._aisles = np.ones((len(self._xs), len(self._zs)), bool)  # where the middle of an aisle can run
        self._entries: list[tuple[int, int]] = []
        for door in doors:
            if index in door.rooms:
                (x, _, z), across = door.center.tolist(), door.width_m / 2 + 0.18
                dx, dz = (1.05, across) if door.normal[0] else (across, 1.05)
                self._kept_empty.append((x - dx, 0, z - dz, x + dx, 2.2, z + dz))
                self._entries.append((int(np.abs(self._xs - x).argmin()), int(np.abs(self._zs - z).argmin())))

    def put(self, group: Sequence[Piece], frame: Frame) -> Frame | None:
        """Place a group at a frame, if it fits there."""
        x0, z0, x1, z1 = self._bounds
        placed, solids, rugs, fronts = [], [], [], []
        for piece in (piece.within(frame) for piece in group):
            box, front, is_rug = piece.box(), piece.box(piece.kind.front_m), piece.kind.category == "rug"
            if min(front[0] - x0, front[2] - z0, x1 - front[3], z1 - front[5]) < -TOUCH_M:
                return None
            taken = self._rugs if is_rug else self._kept_empty
            if _meets(box, taken) or (not is_rug and _meets(front, self._solids)):
                return None
            placed.append(piece)
            (rugs if is_rug else solids).append(box)
            fronts += [] if is_rug else [front]
        if obstacles := [piece.box() for piece in placed if is_obstacle(piece, 1.8)]:
            aisles = self._aisles_around(obstacles)
            if aisles is None:
                return None
            self._aisles = aisles
        self.pieces += placed
        self._solids += solids
        self._rugs += rugs
        self._kept_empty += fronts
        return frame

    def _aisles_around(self, obstacles: list[Box]) -> np.ndarray | None:
        """The aisles left, unless they no longer join the doors to each other and to some open floor."""
        aisles, reach = self._aisles.copy(), AISLE_M / 2
        for x0, _, z0, x1, _, z1 in obstacles:
            rows = self._xs.searchsorted((x0 - reach, x1 + reach))
            columns = self._zs.searchsorted((z0 - reach, z1 + reach))
            aisles[slice(*rows), slice(*columns)] = False
        regions = np.zeros(aisles.shape, np.int32)
        label(aisles, output=regions)
        reached = {int(regions[entry]) for entry in self._entries}
        joined = len(reached) == 1 and 0 not in reached and (regions == reached.pop()).mean() > 0.2
        return aisles if joined else None

    def by_wall(
        self, group: Sequence[Piece], cost: Callable[[Frame], float] | None = None, outer: bool = False
    ) -> Frame | None:
        """Place a group by a wall, where `cost` is least or else at random. `outer` walls face outdoors."""
        boxes = [piece.box() for piece in group]
        left, right = min(box[0] for box in boxes), max(box[3] for box in boxes)
        spots = []
        for wall, length in self.walls:
            first, last = -length / 2 - left + 0.03, length / 2 - right - 0.03
            if first <= last:
                count = int((last - first) / 0.25) + 2
                spots += [wall.at(first + (last - first) * step / (count - 1), 0) for step in range(count)]
        self.rng.shuffle(spots)
        for spot in sorted(spots, key=cost) if cost else spots:
            indoors = outer and any(self._is_indoors(spot.at(x, -0.3)) for x in (left, 0, right))
            if not indoors and self.put(group, spot):
                return spot
        return None

    def in_open(self, group: Sequence[Piece]) -> Frame | None:
        """Place a group along the room's length, as near to its middle as it fits."""
        middle = self.centre.at(0, 0, math.pi / 2 * (self.depth > self.width))
        shifts = sorted(
            ((x / 4, z / 4) for x in range(-3, 4) for z in range(-2, 3)), key=lambda s: math.hypot(*s)
        )
        return next((spot for shift in shifts if (spot := self.put(group, middle.at(*shift)))), None)

    def _is_indoors(self, at: Frame) -> bool:
        return any(
            r.bounds[0] <= at.x <= r.bounds[2] and r.bounds[1] <= at.z <= r.bounds[3] for r in self._rooms
        )

    def off_centre(self, spot: Frame) -> float:
        """A cost that prefers the middle of a wall."""
        return abs(in_frame(spot, self.centre.x, self.centre.z)[0]) + self.rng.uniform(0, 0.5)

    def off_corner(self, spot: Frame) -> float:
        """A cost that prefers a corner."""
        x0, z0, x1, z1 = self._bounds
        return max(min(spot.x - x0, x1 - spot.x), min(spot.z - z0, z1 - spot.z)) + self.rng.uniform(0, 0.2)


def near(target: Frame) -> Callable[[Frame], float]:
    return lambda spot: math.hypot(spot.x - target.x, spot.z - target.z)
