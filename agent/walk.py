"""What the agent believes about its own walk: its pose, nearby obstacles and its place in the instruction."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ..recordings.geometry import camera_pose, forward, pixel_rays, transform
from ..recordings.schema import Action
from .shapes import BEARINGS, COLUMNS, DEPTH_SIZE, LEGS, ROWS

PAST_ACTIONS = 6
STATE_WIDTH = PAST_ACTIONS * 4 + 14
OBSTACLE_BAND_M = (-1.0, 0.3)  # above the camera, which is 1.25 m high
OBSTACLE_FRAMES = 24
SCAN_RANGE_M = 3.0


class Percept(NamedTuple):
    """One frame as perception understood it."""

    motion: np.ndarray  # (3,) metres forward, metres left and radians left, from the previous frame
    depth_m: np.ndarray  # DEPTH_SIZE
    tokens: np.ndarray  # (TOKENS, Concepts.width)
    token_depth_m: np.ndarray  # (TOKENS,)


class Pose(NamedTuple):
    """In the agent frame."""

    position: np.ndarray
    heading: float

    def localise(self, points: np.ndarray) -> np.ndarray:
        """(..., 3) points as metres forward, left and up from here."""
        return ((points - self.position) @ self._axes.T).astype(np.float32)

    def moved(self, motion: np.ndarray) -> "Pose":
        return Pose(self.position + motion[:2] @ self._axes[:2], self.heading + float(motion[2]))

    @property
    def _axes(self) -> np.ndarray:
        return np.array([forward(self.heading), forward(self.heading + np.pi / 2), (0, 1, 0)])


class Walk:
    def __init__(self) -> None:
        self.pose = Pose(np.zeros(3), 0.0)
        self._obstacles: deque[np.ndarray] = deque(maxlen=OBSTACLE_FRAMES)
        self._motion = np.zeros(3)
        self.restart()

    def restart(self) -> None:
        """Begin a new instruction from where the next frame is taken."""
        self._leg_starts: list[Pose] = []
        self._actions: deque[int] = deque(maxlen=PAST_ACTIONS)
        self._turns: list[int] = []  # on this spot, with repeats merged
        self._swept = (0.0, 0.0)  # the least and greatest heading on this leg

    @property
    def leg(self) -> int:
        return len(self._leg_starts) - 1

    @property
    def has_looked_around(self) -> bool:
        """Whether a 90-degree camera has faced every way on this leg."""
        return self._swept[1] - self._swept[0] > np.radians(277)

    @property
    def barred_turn(self) -> int | None:
        """On one spot it may change its mind about which way to turn once: dithering would never end."""
        return self._turns[-2] if len(self._turns) > 1 else None

    @property
    def may_change_leg(self) -> bool:
        """Legs end at doorways, and only a step forward crosses one."""
        return bool(self._actions) and self._actions[0] == Action.FORWARD

    @property
    def agent_from_camera(self) -> np.ndarray:
        return camera_pose(*self.pose)

    def advance(self, percept: Percept, hfov_deg: float, action: int | None) -> np.ndarray:
        """Take in the frame that `action` led to, and return its tokens' (TOKENS, 3) points."""
        self._motion = percept.motion
        self.pose = self.pose.moved(percept.motion)
        if not self._leg_starts:
            self.change_leg(+1)
        elif action is not None:
            self._actions.appendleft(action)
            if action not in (Action.LEFT, Action.RIGHT):
                self._turns = []
            elif self._turns[-1:] != [action]:
                self._turns.append(action)
        self._swept = (min(self._swept[0], self.pose.heading), max(self._swept[1], self.pose.heading))
        pose = self.agent_from_camera
        self._obstacles.append(transform(pose, _nearest_obstacles(percept.depth_m, hfov_deg)))
        rays = pixel_rays(ROWS, COLUMNS, hfov_deg).reshape(-1, 3)
        return transform(pose, rays * percept.token_depth_m[:, None]).astype(np.float32)

    def change_leg(self, change: int) -> None:
        """Go on to the next leg of the instruction (+1), or back to the last (-1)."""
        if change > 0:
            self._leg_starts.append(self.pose)
            self._swept = (self.pose.heading, self.pose.heading)
        elif change < 0 and self.leg > 0:
            self._leg_starts.pop()

    def situation(self) -> dict[str, np.ndarray]:
        """The decoder's inputs that are not tokens; `Decoder.forward` lists them."""
        start = self._leg_starts[-1]
        ahead, left, _ = self.pose.localise(start.position)
        turned = start.heading - self.pose.heading
        actions = np.zeros((PAST_ACTIONS, 4))
        actions[range(len(self._actions)), list(self._actions)] = 1
        barred = [action == self.barred_turn for action in Action]
        state = [
            *actions.ravel(),
            *barred,
            *self._motion[:2] * 4,
            *np.tanh([ahead / 3, left / 3, np.hypot(ahead, left)]),
            np.cos(turned),
            np.sin(turned),
            min(2, (self._swept[1] - self._swept[0]) / np.pi),
            self.has_looked_around,
            self.leg == 0,
        ]
        scans = [self._scan(self._obstacles[-1]), self._scan(np.concatenate(self._obstacles))]
        return {
            "state": np.array(state, np.float32),
            "barred": np.array([*barred, not self.may_change_leg, False, not self.may_change_leg]),
            "leg": np.array(min(self.leg, LEGS - 1)),
            "leg_start": np.array([ahead, left, turned], np.float32),
            "scan_m": np.array(scans, np.float32),
        }

    def _scan(self, obstacles: np.ndarray) -> np.ndarray:
        ahead, left, _ = self.pose.localise(obstacles).T
        bearings = np.round(np.arctan2(left, ahead) / (2 * np.pi) * BEARINGS).astype(int) % BEARINGS
        scan = np.full(BEARINGS, SCAN_RANGE_M, np.float32)
        np.minimum.at(scan, bearings, np.hypot(ahead, left))
        return scan


def _nearest_obstacles(depth_m: np.ndarray, hfov_deg: float) -> np.ndarray:
    """For each image column, the third nearest point at body height: two stray pixels block nothing."""
    rays = pixel_rays(*DEPTH_SIZE, hfov_deg)
    height_m = -rays[..., 1] * depth_m
    in_band = (height_m > OBSTACLE_BAND_M[0]) & (height_m < OBSTACLE_BAND_M[1])
    nearest_m = np.sort(np.where(in_band, depth_m, np.inf), axis=0)[2]
    # Estimated depth ramps across an edge, which would put phantom obstacles into doorways.
    jump = np.abs(np.diff(np.log(np.minimum(nearest_m, 100)))) > 0.2
    solid = np.isfinite(nearest_m) & ~(np.append(jump, False) & np.append(False, jump))
    return rays[0, solid] * (1, 0, 1) * nearest_m[solid, None]
