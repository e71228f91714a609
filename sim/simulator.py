"""A body with a camera, walking in a scene by VLN-CE's actions."""

import math
from typing import Any

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.geometry import camera_pose, forward, wrap
from ..recordings.schema import TICK_S, Action, Truth
from .body import Body
from .crowd import PERSON_RADIUS_M, Crowd
from .navigation import DistanceField
from .rendering import Camera, View, tilted
from .scene import Scene

__all__ = ["LOOK_DOWN", "LOOK_UP", "Body", "Simulator", "View"]

STEP_NOISE_M = 0.025
TURN_NOISE_DEG = 1.5
ARC_PIECES = 5
OFF_FLOOR_M = 2.0  # no walk leads to a position that is further than this from any floor
LOOK_UP, LOOK_DOWN = 4, 5  # RxR-CE's two further actions


class Simulator:
    """Every action takes one tick. The same arguments and actions always give the same episode."""

    def __init__(
        self,
        scene: Scene,
        body: Body = Body(),  # noqa: B008 (it is frozen)
        people: int = 0,
        seed: int = 0,
        noisy: bool = False,
        people_near: np.ndarray | None = None,
    ) -> None:
        self.scene, self.body = scene, body
        self.walkable = scene.walkable_for(body.radius_m, body.height_m)
        self._people, self._seed, self._noisy, self._people_near = people, seed, noisy, people_near
        self._contact_m = body.radius_m + PERSON_RADIUS_M
        self._goal: tuple[list[float], DistanceField] | None = None
        start = scene.start_position if people_near is None else np.asarray(people_near)[0]
        self._usual_crowd = Crowd(scene, people, seed, start, people_near)
        self.reset()

    def describe(self) -> dict[str, Any]:
        """The `Header` fields that say which world this is."""
        world = {"scene": self.scene.name, "up": self.scene.up, "people": self._people, "seed": self._seed}
        return {"simulator": "navlens", "noisy": self._noisy, **world}

    def reset(self, position: np.ndarray | None = None, heading: float | None = None) -> None:
        """Start again, from the scene's own start unless told otherwise."""
        if heading is not None and not math.isfinite(heading):
            raise NavLensError(f"A heading is a finite number of radians, not {heading}.")
        self._position = self.walkable.snap(self.scene.start_position if position is None else position)
        self._heading = float(self.scene.start_heading if heading is None else heading)
        self._tilt, self._collided, self._bumped, self.tick = 0.0, False, False, 0
        self._rng = np.random.default_rng(abs(self._seed))
        self.crowd = self._usual_crowd
        if len(self._people_within(self._position, self._contact_m + 0.4)):
            self.crowd = Crowd(self.scene, self._people, self._seed, self._position, self._people_near)

    def send_people_away(self) -> None:
        """Until the next reset."""
        self.crowd = Crowd(self.scene, 0, self._seed, self._position)

    def step(self, action: int) -> None:
        if action not in range(LOOK_DOWN + 1):
            raise NavLensError(
                f"There is no action {action!r}: 0 stops, 1 goes forward, 2 and 3 turn, 4 and 5 tilt."
            )
        self.tick += 1
        body, self._collided, self._bumped = self.body, False, False
        errs = self._noisy and Action.FORWARD <= action <= Action.RIGHT
        step_error, turn_error = self._rng.normal(0, (STEP_NOISE_M, TURN_NOISE_DEG)) if errs else (0, 0)
        if action == Action.FORWARD:
            self._walk(body.step_m + step_error)
        turn_deg = body.turn_deg * (int(action == Action.LEFT) - int(action == Action.RIGHT)) + turn_error
        self._heading = float(wrap(self._heading + math.radians(turn_deg)))
        self._tilt += math.radians(body.tilt_deg) * (int(action == LOOK_UP) - int(action == LOOK_DOWN))

    def drive(self, speed_m_s: float, turn_rad_s: float) -> None:
        """Move as a unicycle does, along an arc, for one tick."""
        self.tick, self._bumped, has_collided = self.tick + 1, False, False
        errors = self._rng.normal(0, (STEP_NOISE_M, math.radians(TURN_NOISE_DEG))) if self._noisy else 0
        metres, turn = (np.array([speed_m_s, turn_rad_s]) * TICK_S + errors) / ARC_PIECES
        for _ in range(ARC_PIECES):
            self._heading += turn / 2
            self._walk(metres)
            self._heading = float(wrap(self._heading + turn / 2))
            has_collided |= self._collided
        self._collided = has_collided

    def truth(self) -> Truth:
        touched = self._bumped or len(self._people_within(self._position, self._contact_m)) > 0
        people = self.crowd.poses(self.tick) if self.crowd.people else None
        return Truth(
            self._position.copy(), self._heading, self._camera_pose(), self._collided, touched, people
        )

    def observe(self) -> np.ndarray:
        """(H, W, 3) uint8, of the body's image size."""
        return self._camera(self.body.image_size).picture()

    def depth(self) -> np.ndarray:
        return self.view(*self.body.image_size, shaded=False).depth_m

    def view(self, width: int, height: int, shaded: bool = True) -> View:
        """The same view at any size, with true depth and labels."""
        return self._camera((width, height)).view(shaded)

    def geodesic(self, start: np.ndarray, goal: np.ndarray) -> float:
        """The length of the shortest walk between two positions, or infinity if there is none."""
        if any(math.dist(self.walkable.snap(end), end) > OFF_FLOOR_M for end in (start, goal)):
            return math.inf
        if self._goal is None or self._goal[0] != list(goal):
            self._goal = list(goal), self.walkable.field(goal)
        return self._goal[1].distance(start)

    def close(self) -> None:
        """Nothing to release: this backend holds no process."""

    def _walk(self, length_m: float) -> None:
        before, sliding = self._position, self.body.sliding
        after = self.walkable.step(before, before + forward(self._heading) * length_m, sliding)
        for person in self._people_within(after, self._contact_m):
            if math.dist(before, person) > self._contact_m - 1e-3:  # one who is already touching lets go
                self._bumped = True
                around = person + (after - person) * self._contact_m / max(math.dist(after, person), 1e-6)
                after = self.walkable.step(before, around) if sliding else before
        self._position = after
        self._collided = bool(math.dist(before, after) ** 2 + 1e-5 < length_m**2)

    def _people_within(self, position: np.ndarray, reach_m: float) -> list[np.ndarray]:
        return [pose[:3] for pose in self.crowd.poses(self.tick) if math.dist(pose[:3], position) < reach_m]

    def _camera_pose(self) -> np.ndarray:
        pose = camera_pose(self._position + (0, self.body.camera_height_m, 0), self._heading)
        return tilted(pose, self._tilt)

    def _camera(self, size: tuple[int, int]) -> Camera:
        pose = self._camera_pose()
        return Camera(self.scene.mesh, pose, size, self.body.hfov_deg, self.crowd.figures(self.tick, pose))
