"""The expert: it knows the map, the goal and where people will be."""

import numpy as np

from ..recordings.geometry import forward, heading_of, wrap
from ..recordings.schema import Action
from .scene import Item
from .simulator import Simulator

STOP_WITHIN_M = 0.85
LOOK_AHEAD_M = 0.6
PERSONAL_SPACE_M = 0.6
PATIENCE = 40  # steps spent dodging people, after which it walks on regardless


class Expert:
    def __init__(self, simulator: Simulator, goal: Item | np.ndarray) -> None:
        self._simulator = simulator
        self.to_goal = simulator.walkable.field(goal)
        self._way = simulator.walkable.field(goal, keep_clear=True)
        self._dodges = 0

    def act(self) -> Action:
        truth = self._simulator.truth()
        aim = self.aim(truth.position)
        if aim is None:
            return Action.STOP
        bearing = float(wrap(heading_of(aim - truth.position) - truth.heading))
        if truth.people is not None and len(truth.people) and self._dodges < PATIENCE:
            return self._among_people(truth.position, truth.heading, bearing)
        return self.steer(bearing)

    def aim(self, position: np.ndarray) -> np.ndarray | None:
        """The point to walk at, or None on arrival."""
        if self.to_goal.distance(position) <= STOP_WITHIN_M:
            return None
        aim = self._way.path(position, LOOK_AHEAD_M)[-1]
        return aim if np.linalg.norm(aim - position) > 0.15 else None

    def steer(self, bearing: float) -> Action:
        if abs(bearing) < 0.8 * np.radians(self._simulator.body.turn_deg):
            return Action.FORWARD
        return Action.LEFT if bearing > 0 else Action.RIGHT

    def _among_people(self, position: np.ndarray, heading: float, bearing: float) -> Action:
        """Take the free direction nearest to the wanted one. With none, wait by turning on the spot."""
        simulator = self._simulator
        turn = np.radians(simulator.body.turn_deg)
        wanted = 0 if self.steer(bearing) == Action.FORWARD else round(bearing / turn)
        for detour in sorted(range(-5, 6), key=lambda detour: (abs(detour), abs(wanted + detour))):
            turns = wanted + detour
            stride = simulator.body.step_m * forward(heading + turns * turn)
            if detour and not simulator.walkable.is_clear(position, position + 3 * stride):
                continue
            people = [simulator.crowd.poses(simulator.tick + abs(turns) + n)[:, :3] for n in (1, 2, 3)]
            gaps = [
                np.linalg.norm(at - position - n * stride, axis=1).min() for n, at in enumerate(people, 1)
            ]
            if min(gaps) > PERSONAL_SPACE_M:
                self._dodges += detour != 0
                return self.steer(turns * turn)
        self._dodges += 1
        return Action.LEFT if bearing > 0 else Action.RIGHT
