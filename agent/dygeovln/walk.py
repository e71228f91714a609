"""What the agent believes about its own walk, from its percepts and its own earlier outputs alone."""

from collections import deque

import numpy as np

from ...recordings.geometry import camera_pose, pixel_rays, transform
from ...recordings.schema import Action
from ..shapes import CELL, COLUMNS, DEPTH_SIZE, ROWS
from .concepts import Concepts
from .obstacles import Obstacles
from .people import STRIDE_M, TURN, People, crowding
from .percept import ANGLES, Percept, Pose
from .rooms import Rooms

PAST_ACTIONS = 6
STATE_WIDTH = PAST_ACTIONS * 4 + 23
WHEREABOUTS_WIDTH = 10
SURROUNDINGS_WIDTH, LANE_ROW, CROWDING_ROW = 6, 1, 4
ANCHORS = 2  # tokens for where the walk began and where this instruction did
MOST_TURNS = 40  # on one spot: enough to look around and turn back
IDLE_STEPS, STUCK_STEPS, STUCK_M = 40, 85, 1.0  # within one square metre: it must walk on; it gives up
# When a person fills this much of the picture, it shows their motion, and the command is the better guess.
BLINDING_SHARE = 0.45
COMMANDED: dict[int | None, np.ndarray] = {
    Action.FORWARD: np.array([STRIDE_M, 0, 0]),
    Action.LEFT: np.array([0, 0, TURN]),
    Action.RIGHT: np.array([0, 0, -TURN]),
}


class Walk:
    def __init__(self, concepts: Concepts) -> None:
        self.pose = Pose(np.zeros(3), 0.0)
        self.rooms, self.people, self._obstacles = Rooms(), People(), Obstacles()
        self._person = concepts.categories.index("person")
        self._frame, self._is_blinded = -1, False
        self.restart()

    def restart(self) -> None:
        """Begin a new instruction from where the next frame is taken."""
        self.leg = -1
        self.goal: np.ndarray | None = None  # the point of the token that it last headed for
        self._actions: deque[int] = deque(maxlen=PAST_ACTIONS)
        self._turns: list[int] = []  # on this spot
        self._trail: deque[np.ndarray] = deque(maxlen=STUCK_STEPS)

    @property
    def steps(self) -> int:
        """Under this instruction."""
        return self._frame - self._instructed[1]

    @property
    def is_stuck(self) -> bool:
        """Whether it has got nowhere for a long time, under this instruction."""
        return self._has_stayed(STUCK_STEPS)

    @property
    def agent_from_camera(self) -> np.ndarray:
        return camera_pose(*self.pose)

    def advance(self, percept: Percept, hfov_deg: float, action: int | None) -> np.ndarray:
        """Take in the frame that `action` led to, and return its tokens' (TOKENS, 3) points."""
        person = percept.tokens[:, self._person].reshape(ROWS, -1)
        was_blinded, self._is_blinded = self._is_blinded, person.mean() > BLINDING_SHARE
        self._motion = (
            COMMANDED.get(action, np.zeros(3)) if was_blinded or self._is_blinded else percept.motion
        )
        if percept.pose:
            self._motion = self.pose.motion_to(percept.pose)
        self.pose, self._frame = self.pose.moved(self._motion), self._frame + 1
        self._trail.append(self.pose.position)
        if self.leg < 0:
            self._instructed = (self.pose.position, self._frame)
            self.next_leg()
        elif action is not None:
            self._actions.appendleft(action)
            self._turns = [*self._turns, action] if action in (Action.LEFT, Action.RIGHT) else []
        self._just_crossed = False

        rays = pixel_rays(*DEPTH_SIZE, hfov_deg)
        self.rooms.add(self.pose, hfov_deg)
        self.people.add(self.pose, rays, percept.depth_m, person)
        self._obstacles.add(self.pose, rays, percept.depth_m, (person > 0.12).repeat(CELL, 0).repeat(CELL, 1))
        if action == Action.FORWARD and self._motion[0] < 0.1:
            self._obstacles.bump(self.pose)
        self._look_around()
        rays = pixel_rays(ROWS, COLUMNS, hfov_deg).reshape(-1, 3)
        return transform(self.agent_from_camera, rays * percept.token_depth_m[:, None]).astype(np.float32)

    def head_for(self, points: np.ndarray, index: int) -> None:
        """Hold on to the goal that the decoder chose among the points that `situation` was given."""
        self.goal = None if index < 0 else self._with_anchors(points)[index]

    def cross(self) -> None:
        self.rooms.cross(self.pose)
        self._just_crossed = True

    def next_leg(self) -> None:
        self.leg, self._leg_start, self._leg_frame = self.leg + 1, self.pose, self._frame
        self._leg_room, self._turns, self.goal = self.rooms.here, [], None
        entered = self.rooms.entered
        self._leg_from_door = bool(self.leg and entered and self._metres_to(entered) < 1)

    def barred(self) -> list[bool]:
        """Which of the four actions, crossing a doorway and ending the leg are ruled out now.

        On one spot it may change its mind about which way to turn once, as dithering would never end, unless
        it is waiting for someone to pass. After idling for long, it must take the first clear lane.
        """
        is_alone = self._nearest_person_m > 2
        reversed_once = len(set(self._turns)) > 1 and is_alone
        must_walk = is_alone and self._has_stayed(IDLE_STEPS) and bool(self._around[LANE_ROW][0] < 0.55)
        turns = [
            must_walk or len(self._turns) >= MOST_TURNS or (reversed_once and self._turns[-1] != turn)
            for turn in (Action.LEFT, Action.RIGHT)
        ]
        entered = self.rooms.entered
        still_entering = (
            entered and self._metres_to(entered) < 0.7 and entered.facing @ self.pose.facing > -0.1
        )
        stepped = bool(self._actions) and self._actions[0] == Action.FORWARD and not self._just_crossed
        return [must_walk, False, *turns, not stepped or bool(still_entering), False]

    def situation(self, points: np.ndarray, frames: np.ndarray) -> dict[str, np.ndarray]:
        """The decoder's inputs that change at every step, for the tokens seen at `points` in `frames`."""
        ahead, left, _ = self.pose.localise(self._leg_start.position)
        turned, entered = self._leg_start.heading - self.pose.heading, self.rooms.entered
        door_ahead, door_left, _ = self.pose.localise(entered.position) if entered else (9, 0, 0)
        actions, barred = np.zeros((PAST_ACTIONS, 4)), self.barred()
        actions[range(len(self._actions)), list(self._actions)] = 1
        state = [
            *actions.ravel(),
            *barred[2:4],
            *self._motion[:2] * 4,
            *np.tanh([ahead / 3, left / 3, np.hypot(ahead, left), turned, 4 * turned]),
            *np.tanh([door_ahead, door_left, np.hypot(door_ahead, door_left)]),
            np.cos(turned),
            np.sin(turned),
            np.exp((self._leg_frame - self._frame) / 4),
            self.rooms.faced(self.pose).mean(),
            self.rooms.has_looked_around,
            self.rooms.here == self._leg_room,
            min(self.rooms.count, 8) / 4,
            self._leg_from_door,
            self._just_crossed,
            self.leg == 0,
            np.exp(-self._nearest_person_m),
        ]
        return {
            "state": np.array(state, np.float32),
            "barred": np.array(barred),
            "leg_start": np.array([ahead, left, turned], np.float32),
            "surroundings": np.array([*self._around, self.rooms.faced(self.pose)], np.float32),
            "whereabouts": self._whereabouts(
                self._with_anchors(points), np.append(frames, [0, self._instructed[1]])
            ),
        }

    def _with_anchors(self, points: np.ndarray) -> np.ndarray:
        return np.vstack([points, np.zeros(3), self._instructed[0]])

    def _whereabouts(self, points: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """Metres forward, left and up; forward and left to walk first; and five measures from 0 to 1."""
        first, hops = self.rooms.ways(points, frames)

        def nearness(point: np.ndarray | None) -> np.ndarray:
            return 0 * hops if point is None else np.exp(-np.square((points - point)[:, ::2]).sum(1) / 0.8)

        return np.column_stack(
            [
                self.pose.localise(points),
                self.pose.localise(first)[:, :2],
                1 - 0.3**hops,
                np.exp((frames - self._frame) / 6),
                np.exp(-np.square(self.rooms.nearest_crossing_m(points)) / 0.8),
                nearness(self.rooms.entered.position if self.rooms.entered else None),
                nearness(self.goal),
            ]
        ).astype(np.float32)

    def _look_around(self) -> None:
        range_m, lane_m = self._obstacles.scan(self.pose)
        forecast = self.people.forecast(self.pose)
        self._nearest_person_m = float(np.linalg.norm(forecast[0], axis=1).min(initial=np.inf))
        crowded = np.zeros((2, len(ANGLES)))
        if self._nearest_person_m < 5:
            crowded = [
                3 * crowding(forecast, ANGLES, np.clip(lane_m - 0.15, 0, most)) for most in (0.75, 2.0)
            ]
        self._around = [1 - range_m / 2, 1 - lane_m / 2, 2 * np.exp(-2 * lane_m), *crowded]

    def _has_stayed(self, steps: int) -> bool:
        return len(self._trail) >= steps and bool(np.ptp([*self._trail][-steps:], axis=0).max() < STUCK_M)

    def _metres_to(self, pose: Pose) -> float:
        return float(np.linalg.norm(pose.position - self.pose.position))
