"""The low level of DyGeoVLN's robot: it takes over wherever the high level walks towards a pixel goal."""

from dataclasses import replace

import numpy as np
import torch

from ...recordings.schema import Action, Decision, Trajectories
from ..devices import to_device, to_numpy
from .diffusion import POINTS, Model
from .ground import clearance_m, goal_point, ground_map
from .mpc import follow

SAMPLES = 16
WIDE_M = 0.4  # a trajectory pays for passing nearer than this to what the picture shows


class Pilot:
    """Its noise is the same at every step, so it is deterministic and does not waver."""

    def __init__(self, head: Model, camera_height_m: float) -> None:
        self._head, self._height_m = head, camera_height_m
        self._noise = to_device(torch.randn(SAMPLES, POINTS, 2, generator=torch.Generator().manual_seed(0)))

    def plan(self, depth_m: np.ndarray, at: np.ndarray, hfov_deg: float) -> Trajectories:
        """To the pixel `at` x and y, from 0 to 1. Of the clear ones, it chooses the most typical."""
        grid = ground_map(depth_m, hfov_deg, self._height_m)
        goal = goal_point(depth_m, at, hfov_deg, self._height_m)
        samples = to_numpy(self._head.sample(to_device(grid), to_device(goal).float(), self._noise))
        tight = np.square(np.maximum(WIDE_M - clearance_m(grid, samples), 0)).mean(1)
        odd = np.linalg.norm(samples[:, None] - samples, axis=-1).mean((1, 2))
        return Trajectories(np.pad(samples, ((0, 0), (1, 0), (0, 0))), int((tight + 0.05 * odd).argmin()))

    def steer(self, decision: Decision, size: tuple[int, ...], hfov_deg: float) -> Decision:
        """Turns on the spot, and stops, stay the high level's own."""
        if decision.action != Action.FORWARD or decision.goal_pixel is None or decision.depth_m is None:
            return decision
        trajectories = self.plan(decision.depth_m, np.divide(decision.goal_pixel, size), hfov_deg)
        return replace(decision, trajectories=trajectories, velocity=follow(trajectories.path))
