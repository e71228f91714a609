"""Makes steps of whatever layers a user has. Checks run at once, and the arithmetic when it is asked for."""

from __future__ import annotations

from typing import Any, Callable, Mapping, NamedTuple

import numpy as np

from . import axes, given, patches
from .errors import NavLensError
from .geometry import Intrinsics, Lens, camera_pose, heading_of, is_camera_matrix, patch_points, transform
from .schema import Decision, FrameTokens, Header, Step, Truth


class _Stance(NamedTuple):
    position: np.ndarray | None  # in the user's world
    heading: float | None
    camera: np.ndarray | None  # in ours


class Assembler:
    """docs/own-agent.md describes every argument."""

    def __init__(
        self,
        *,
        instruction: str = "",
        hfov_deg: float = Header.hfov_deg,
        intrinsics: Any = None,
        depth_unit: str | float | None = None,
        up: str = "y",
        camera_axes: str | None = None,
        camera_height_m: float = Header.camera_height_m,
    ) -> None:
        self.instruction, self.steps = given.text(instruction), 0
        self.up = given.choice("up", up, axes.WORLDS)
        self.camera_height_m = given.number("camera_height_m", camera_height_m)
        self.lens: Lens = given.number("hfov_deg", hfov_deg)
        if not 5 <= self.lens < 180:
            raise NavLensError(f"hfov_deg is {self.lens:g}. Give the horizontal field of view in degrees.")
        self._matrix = None if intrinsics is None else _camera_matrix(intrinsics)
        self._camera_axes = camera_axes and given.choice("camera_axes", camera_axes, axes.CAMERAS)
        self._depth_unit_m = None if depth_unit is None else given.depth_unit_m(depth_unit)
        self._depth_scale: float | None = None
        self._grid: tuple[int, ...] | None = None
        self._masks = patches.Masks()
        self._last: Truth | None = None

    def take(
        self,
        *,
        rgb: Any = None,
        depth: Any = None,
        position: Any = None,
        heading: Any = None,
        rotation: Any = None,
        pose: Any = None,
        estimated_pose: Any = None,
        collided: Any = False,
        action: Any = None,
        action_probs: Any = None,
        reply: Any = None,
        decided_at: int | None = None,
        instruction: str | None = None,
        kept: Any = None,
        attention: Any = None,
        word_attention: Any = None,
        goal_pixel: Any = None,
        scalars: Mapping[str, Any] | None = None,
    ) -> Callable[[], Step]:
        """Returns what finishes the step. Call those in order. A step that is refused changes nothing."""
        index, words = self.steps, self.instruction if instruction is None else given.text(instruction)
        rgb = _optional(given.picture, rgb)
        if depth is not None:
            depth = given.array("depth", depth, (None, None, 1), (None, None))
            depth = depth.reshape(depth.shape[:2])
        scale = self._depth_scale or (None if depth is None else given.depth_scale(depth, self._depth_unit_m))
        lens = self._lens(depth if rgb is None else rgb)
        numbers = {str(k): float(given.array(f"The scalar {k}", v, ())) for k, v in (scalars or {}).items()}
        if position is None and heading is not None:
            numbers["heading"], heading = given.number("heading", heading), None
        if depth is not None and position is not None and heading is None and rotation is None:
            raise NavLensError("depth cannot be placed by position alone. Give heading or rotation too.")
        stance, collided = self._stance(position, heading, rotation, pose), bool(collided)
        estimate = _optional(lambda value: self._pose("estimated_pose", value), estimated_pose)
        action, probs = _optional(given.action, action), _optional(given.probabilities, action_probs)
        pixel = _optional(lambda value: tuple(given.finite("goal_pixel", value, (2,)).tolist()), goal_pixel)
        on_patches = patches.by_step("attention", attention, index, self._grid)
        grid = next((each.shape for each in on_patches.values()), self._grid)
        masks = patches.by_step("kept", kept, index, grid)
        grid = next((each.shape for each in masks.values()), grid)
        if word_attention is not None:
            name = "word_attention, which has a weight for each word of the instruction,"
            word_attention = given.weights(name, word_attention, (len(words.split()),))
        reply = _optional(given.text, reply)
        if decided_at is not None and decided_at not in range(index + 1):
            raise NavLensError(f"decided_at is {decided_at}, and there are only steps 0 to {index}.")

        self.steps, self.instruction, self.lens, self._depth_scale = index + 1, words, lens, scale
        self._grid = grid

        def finish() -> Step:
            truth = self._truth(stance, collided)
            depth_m = None if depth is None else given.metres(depth, scale or 1.0)
            camera = truth.world_from_camera if estimate is None and truth else estimate
            decision = Decision(
                action=action if action in range(4) else None,
                action_probs=probs,
                depth_m=depth_m,
                agent_from_camera=estimate,
                tokens=frame_tokens(grid, depth_m, camera, lens) if grid else None,
                memory=self._masks.change(masks),
                attention=patches.attention(words, word_attention, on_patches),
                goal_pixel=pixel,
                scalars=numbers,
                reply=reply,
                decided_at=_optional(int, decided_at),
            )
            picture = rgb if rgb is None or rgb.dtype == np.uint8 else (rgb * 255.0).round().astype(np.uint8)
            return Step(index, words, picture, action, decision, truth)

        return finish

    def _lens(self, picture: np.ndarray | None) -> Lens:
        """The matrix is in the pixels of the first picture."""
        if self._matrix is None or isinstance(self.lens, Intrinsics):
            return self.lens
        if picture is None:
            raise NavLensError("With intrinsics, the first step needs rgb or depth, to tell their size.")
        lens = Intrinsics.of(self._matrix, picture.shape[1::-1])
        if not lens.is_centred:
            raise NavLensError(
                f"intrinsics has its centre at {self._matrix[:2, 2].tolist()}, which does not suit a picture "
                f"of {picture.shape[1]}x{picture.shape[0]}. Give it in the pixels of the picture."
            )
        return lens

    def _pose(self, name: str, value: Any) -> np.ndarray:
        if self._camera_axes is None:
            raise NavLensError(
                f"{name} needs its convention: give camera_axes='opencv' (Z forward), 'opengl' (-Z forward, "
                "as in Habitat) or 'ros' (X forward), and up='y' or 'z'."
            )
        camera = axes.converted(given.transform(name, value), self.up, self._camera_axes)
        if self.steps == 0 and camera[1, 1] > -0.2 and abs(camera[1, 2]) < 0.9:
            given.warn(f"{name} turns the camera on its side or upside down. Check up and camera_axes.")
        return camera

    def _stance(self, position: Any, heading: Any, rotation: Any, pose: Any) -> _Stance:
        """Only checked and copied: this runs in the caller's time."""
        turns = (heading is not None) + (rotation is not None)
        if turns > 1 or (pose is not None and (turns or position is not None)):
            raise NavLensError("Give pose, or position with either heading or rotation, and not both.")
        if rotation is not None:
            if position is None:
                raise NavLensError("rotation needs a position too.")
            world = axes.WORLDS[self.up]
            turn = world @ axes.rotation_matrix(given.quaternion(rotation)) @ world.T
            if turn[1, 1] < 0.5:
                raise NavLensError(
                    f"rotation lays the agent on its side. Give it in the order x, y, z, w, and check that "
                    f"up={self.up!r} is right."
                )
            heading = float(heading_of(-turn[:, 2]))
        elif heading is not None and abs(heading := given.number("heading", heading)) > 4 * np.pi:
            given.warn("heading is more than two full turns. It must be in radians.")
        return _Stance(
            None if position is None else given.finite("position", position, (3,)),
            heading,
            None if pose is None else self._pose("pose", pose),
        )

    def _truth(self, stance: _Stance, collided: bool) -> Truth | None:
        if stance.camera is not None:
            return axes.truth_under(stance.camera, self.camera_height_m, collided)
        if stance.position is None:
            return None
        position, heading = axes.WORLDS[self.up] @ stance.position, stance.heading
        if heading is None:  # it faces the way that it came
            last = self._last or Truth(position, 0.0, np.eye(4))
            moved = position - last.position
            heading = float(heading_of(moved)) if moved[::2].any() else last.heading
        camera = camera_pose(position + (0, self.camera_height_m, 0), heading)
        self._last = Truth(position, heading, camera, collided)
        return self._last


def frame_tokens(
    grid: tuple[int, ...], depth_m: np.ndarray | None, camera: np.ndarray | None, lens: Lens
) -> FrameTokens:
    """Tokens of which only the patches are known. They have points if there is depth and a pose."""
    points = np.full((*grid, 3), np.nan)
    if depth_m is not None and camera is not None:
        points = transform(camera, patch_points(depth_m, grid, lens))
    return FrameTokens(points.astype(np.float32), np.ones(grid, np.float32))


def _camera_matrix(value: Any) -> np.ndarray:
    matrix = given.finite("intrinsics", value, (3, 3), (4, 4))[:3, :3].astype(float)
    if not is_camera_matrix(matrix):
        raise NavLensError("intrinsics must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], in pixels.")
    return matrix


def _optional(check: Callable[[Any], Any], value: Any) -> Any:
    return None if value is None else check(value)
