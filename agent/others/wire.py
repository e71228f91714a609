"""What StreamVLN's and InternNav's robot clients and servers send each other."""

import io
import math
from typing import Literal

import numpy as np
from PIL import Image
from pydantic import BaseModel, FiniteFloat

from ...recordings.schema import Action, Header

Route = Literal["eval_vln", "eval_dual"]
STREAMVLN: Route = "eval_vln"  # its pictures have red and blue swapped
INTERNNAV: Route = "eval_dual"  # it sends depth too
ROUTES: tuple[Route, ...] = STREAMVLN, INTERNNAV
DEPTH_UNIT_M = 1e-4
PLAN = 4  # the most actions that are taken from one trajectory


class Ask(BaseModel):
    """The form field `json`. Stock clients send no instruction, and stock servers read none."""

    reset: bool = False
    idx: int = 0
    instruction: str | None = None


class Reply(BaseModel):
    action: list[int] | None = None  # StreamVLN's
    discrete_action: list[int] | None = None
    trajectory: list[tuple[FiniteFloat, FiniteFloat]] | None = None  # metres forward and left
    pixel_goal: tuple[FiniteFloat, FiniteFloat] | None = None  # row and column

    def actions(self) -> list[int]:
        """Without those that move nothing, such as InternNav's look down."""
        if self.trajectory:
            return _follow(np.array(self.trajectory))
        return [each for each in self.action or self.discrete_action or () if each in list(Action)]

    @property
    def goal_xy(self) -> tuple[float, ...] | None:
        return self.pixel_goal and self.pixel_goal[::-1]


def colours(route: Route, rgb: np.ndarray) -> np.ndarray:
    """Into a route's order of colours, or back."""
    return np.ascontiguousarray(rgb[..., ::-1]) if route == STREAMVLN else rgb


def files(route: Route, rgb: np.ndarray, depth_m: np.ndarray | None) -> dict[str, tuple[str, bytes, str]]:
    parts = {"image": ("rgb_image", _encoded(colours(route, rgb), "JPEG"), "image/jpeg")}
    if route == INTERNNAV and depth_m is not None:
        depth = Image.fromarray(depth_m).resize(rgb.shape[1::-1], Image.Resampling.NEAREST)
        units = (np.asarray(depth) / DEPTH_UNIT_M).round().clip(0, 65535).astype(np.uint16)
        parts["depth"] = ("depth_image", _encoded(units, "PNG"), "image/png")
    return parts


def _encoded(pixels: np.ndarray, kind: str) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, kind, quality=95, compress_level=1)
    return buffer.getvalue()


def _follow(points: np.ndarray) -> list[int]:
    """Turns and steps along the start of a path, each time towards the first point that is a stride away."""
    position, heading, turn, actions = np.zeros(2), 0.0, math.radians(Header.turn_deg), []
    while len(actions) < PLAN:
        distances = np.linalg.norm(points - position, axis=1)
        is_on = (np.arange(len(points)) >= distances.argmin()) & (distances >= 0.8 * Header.step_m)
        if not is_on.any():
            break
        ahead, left = points[is_on.argmax()] - position
        error = math.remainder(math.atan2(left, ahead) - heading, math.tau)
        if abs(error) <= 0.6 * turn:
            actions.append(Action.FORWARD)
            position = position + Header.step_m * np.array([math.cos(heading), math.sin(heading)])
        else:
            actions.append(Action.LEFT if error > 0 else Action.RIGHT)
            heading += math.copysign(turn, error)
    return actions
