"""The rooms that the agent believes it has been in, joined by the doorways that it said it crossed."""

from typing import NamedTuple

import numpy as np

from ..shapes import BEARINGS
from .percept import ANGLES, Pose

SAME_DOOR_M = 0.95
IN_DOORWAY_M = 0.85  # any closer, the camera sees the next room and no door frame


class _Crossing(NamedTuple):
    point: np.ndarray
    through: np.ndarray  # the unit vector from rooms[0] into rooms[1]
    rooms: tuple[int, int]


class Rooms:
    def __init__(self) -> None:
        self.here = 0
        self.entered: Pose | None = None
        self._crossings: list[_Crossing] = []
        self._faced = [np.zeros(BEARINGS, bool)]  # in each room, by heading
        self._cameras, self._room_of_frame = np.zeros((0, 3)), np.zeros(0, int)

    @property
    def has_looked_around(self) -> bool:
        return bool(self._faced[self.here].all())

    @property
    def count(self) -> int:
        return len(self._faced)

    def faced(self, pose: Pose) -> np.ndarray:
        """Whether the camera has covered each bearing, in this room."""
        return np.roll(self._faced[self.here], -round(pose.heading * BEARINGS / (2 * np.pi)))

    def add(self, pose: Pose, hfov_deg: float) -> None:
        self._cameras = np.vstack([self._cameras, pose.position])
        self._room_of_frame = np.append(self._room_of_frame, self.here)
        self._faced[self.here] |= np.cos(ANGLES - pose.heading) > np.cos(np.radians(hfov_deg / 2))

    def cross(self, pose: Pose) -> None:
        """Go into the next room, which is a known one if this doorway was crossed before."""
        self.entered = pose
        for door in self._crossings:
            if self.here in door.rooms and np.linalg.norm(door.point - pose.position) < SAME_DOOR_M:
                self.here = door.rooms[door.rooms[0] == self.here]
                return
        self._crossings.append(
            _Crossing(pose.position - 0.1 * pose.facing, pose.facing, (self.here, self.count))
        )
        self.here = self.count
        self._faced.append(np.zeros(BEARINGS, bool))

    def ways(self, points: np.ndarray, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For points seen in `frames`: where to walk first to reach each, and the doorways on the way."""
        rooms = self._room_of_frame[frames]
        for door in self._crossings:
            near = np.linalg.norm(self._cameras - door.point, axis=1) < IN_DOORWAY_M
            beyond = (points - door.point) @ door.through > 0
            rooms = np.where(near[frames], np.where(beyond, door.rooms[1], door.rooms[0]), rooms)
        first, hops, reached = np.zeros((self.count, 3)), np.zeros(self.count), [self.here]
        for room in reached:
            for door in self._crossings:
                onward = door.rooms[0] == room
                if room in door.rooms and (other := door.rooms[onward]) not in reached:
                    just_beyond = door.point + door.through * (0.3 if onward else -0.3)
                    first[other], hops[other] = first[room] if hops[room] else just_beyond, hops[room] + 1
                    reached.append(other)
        return np.where(hops[rooms, None] > 0, first[rooms], points), hops[rooms]

    def nearest_crossing_m(self, points: np.ndarray) -> np.ndarray:
        doors = np.array([door.point for door in self._crossings]).reshape(-1, 3)
        return np.linalg.norm((points[:, None] - doors)[..., ::2], axis=-1).min(1, initial=np.inf)
