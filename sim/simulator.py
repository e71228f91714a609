"""A body with a camera, walking in a scene by VLN-CE's actions."""

import math
from dataclasses import dataclass

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.geometry import camera_pose, forward, wrap
from ..recordings.schema import Action, Truth
from .rendering import Camera, View
from .scene import Scene

STEP_NOISE_M = 0.025
TURN_NOISE_DEG = 1.5
LOOK_UP, LOOK_DOWN = 4, 5  # RxR-CE's two further actions
LARGEST_IMAGE = 4096


@dataclass(frozen=True)
class Body:
    """The defaults are R2R-CE's, except for the size of the image."""

    step_m: float = 0.25
    turn_deg: float = 15
    radius_m: float = 0.1
    height_m: float = 1.5
    camera_height_m: float = 1.25
    hfov_deg: float = 90
    sliding: bool = True
    image_size: tuple[int, int] = (320, 240)
    tilt_deg: float = 30  # of one look up or down

    def __post_init__(self) -> None:
        limits = {
            "step_m": 2,
            "turn_deg": 180,
            "radius_m": 1,
            "height_m": 3,
            "camera_height_m": 3,
            "hfov_deg": 170,
        }
        for name, limit in limits.items():
            if not 0 < getattr(self, name) <= limit:
                raise NavLensError(f"{name} must be above 0 and at most {limit}, not {getattr(self, name)}.")
        if not all(0 < side <= LARGEST_IMAGE for side in self.image_size):
            raise NavLensError(f"An image has 1 to {LARGEST_IMAGE} pixels a side, not {self.image_size}.")


class Simulator:
    """One action takes one tick. The same arguments and actions always give the same episode."""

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
        self.reset()

    def reset(self, position: np.ndarray | None = None, heading: float | None = None) -> None:
        """Start again, from the scene's own start unless told otherwise."""
        if heading is not None and not math.isfinite(heading):
            raise NavLensError(f"A heading is a finite number of radians, not {heading}.")
        self._position = self.walkable.snap(self.scene.start_position if position is None else position)
        self._heading = float(self.scene.start_heading if heading is None else heading)
        self._tilt, self._collided, self.tick = 0.0, False, 0
        self._rng = np.random.default_rng(self._seed)

    def step(self, action: int) -> None:
        if action not in range(LOOK_DOWN + 1):
            raise NavLensError(
                f"There is no action {action!r}: 0 stops, 1 goes forward, 2 and 3 turn, 4 and 5 look up and down."
            )
        body, self._collided = self.body, False
        moves = self._noisy and Action.FORWARD <= action <= Action.RIGHT
        step_error, turn_error = self._rng.normal(0, (STEP_NOISE_M, TURN_NOISE_DEG)) if moves else (0, 0)
        if action == Action.FORWARD:
            length_m, before = body.step_m + step_error, self._position
            self._position = self.walkable.step(
                before, before + forward(self._heading) * length_m, body.sliding
            )
            self._collided = bool(math.dist(before, self._position) ** 2 + 1e-5 < length_m**2)
        turn_deg = body.turn_deg * (int(action == Action.LEFT) - int(action == Action.RIGHT)) + turn_error
        self._heading = float(wrap(self._heading + math.radians(turn_deg)))
        self._tilt += math.radians(body.tilt_deg) * (int(action == LOOK_UP) - int(action == LOOK_DOWN))
        self.tick += 1

    def truth(self) -> Truth:
        return Truth(self._position.copy(), self._heading, self._camera_pose(), self._collided)

    def observe(self) -> np.ndarray:
        """(H, W, 3) uint8, of the body's image size."""
        return self._camera(self.body.image_size).picture()

    def view(self, width: int, height: int, shaded: bool = True) -> View:
        """The same view at any size, with true depth and labels."""
        return self._camera((width, height)).view(shaded)

    def close(self) -> None:
        """Nothing to release: this backend holds no process."""

    def _camera_pose(self) -> np.ndarray:
        pose = camera_pose(self._position + (0, self.body.camera_height_m, 0), self._heading)
        return tilted(pose, self._tilt)

    def _camera(self, size: tuple[int, int]) -> Camera:
        return Camera(self.scene.mesh, self._camera_pose(), size, self.body.hfov_deg)


def tilted(pose: np.ndarray, up: float) -> np.ndarray:
    """An OpenCV camera's pose after looking up by an angle in radians."""
    sin, cos = math.sin(up), math.cos(up)
    return pose @ np.array([[1, 0, 0, 0], [0, cos, -sin, 0], [0, sin, cos, 0], [0, 0, 0, 1]])
