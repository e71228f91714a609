"""How the teacher passes people. Unlike the expert, it minds only those whom the agent has noticed."""

import numpy as np

from ...agent.dygeovln.people import HORIZON, TURN, crowding
from ...agent.dygeovln.percept import Pose
from ...agent.dygeovln.walk import Walk
from ...recordings.geometry import forward
from ...recordings.schema import Truth
from ...sim.navigation import DistanceField
from ...sim.simulator import Simulator

ANGLES = np.arange(-11, 13) * TURN
CROWDING_COST, TURN_COST, WAITING_COST = 75.0, 0.3, 4.0  # in steps
LENGTHS_M = (0.75, 2.0)


def dodge(simulator: Simulator, truth: Truth, walk: Walk, way: DistanceField, bearing: float) -> float | None:
    """The bearing to take instead, NaN to wait, or None if nobody is in the way."""
    noticed = walk.people.forecast(walk.pose)[0]
    if not len(noticed) or not simulator.crowd.people:
        return None
    walkable = simulator.walkable
    poses = np.array([simulator.crowd.poses(simulator.tick + step)[:, :3] for step in range(HORIZON + 1)])
    forecast = Pose(truth.position, truth.heading).localise(poses)[..., :2]
    forecast = forecast[:, np.linalg.norm(forecast[0, :, None] - noticed, axis=-1).min(1) < 0.9]
    left_m = min(2.0, max(0.25, way.distance(truth.position) - 0.8))
    if crowding(forecast, np.array([bearing]), np.array([left_m]))[0] < 0.03:
        return None

    directions = [forward(truth.heading + angle) for angle in ANGLES]
    ends = [walkable.step(truth.position, truth.position + 2 * d, sliding=False) for d in directions]
    free_m = np.linalg.norm(np.array(ends) - truth.position, axis=1)
    crowded = np.min(
        [crowding(forecast, ANGLES, np.minimum(free_m, most)) * (1 + 0.6 * (most < 1)) for most in LENGTHS_M],
        0,
    )
    tried = truth.position + np.minimum(free_m, 0.6)[:, None] * directions
    gained_m = way.distance(truth.position) - np.array([way.distance(point) for point in tried])
    costs = CROWDING_COST * crowded + TURN_COST * np.abs(ANGLES) / TURN - gained_m / 0.25
    costs[free_m < 0.3] = np.inf
    waiting = CROWDING_COST * crowding(forecast, np.zeros(1), np.zeros(1))[0] + WAITING_COST
    return np.nan if waiting < costs.min() else float(ANGLES[costs.argmin()])
