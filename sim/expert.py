"""The expert: it knows the map, the goal and where people will be."""

from itertools import product
from typing import NamedTuple

import numpy as np

from ..recordings.geometry import forward, heading_of, wrap
from ..recordings.schema import Action
from .scene import Item
from .simulator import Simulator

STOP_WITHIN_M = 0.85
LOOK_AHEAD_M = 0.6

PERSONAL_SPACE_M = 0.42  # centre to centre
CONTACT_COST = 30  # in steps
HORIZON, COMMITTED, BEAM = 14, 4, 10
PATIENCE = 120  # steps, after which it walks on regardless of people
MOVES = {Action.FORWARD: 0, Action.LEFT: 1, Action.RIGHT: -1}


class _Plan(NamedTuple):
    cost: float
    penalty: float
    position: np.ndarray
    turns: int
    actions: tuple[Action, ...]


class Expert:
    def __init__(self, simulator: Simulator, goal: Item | np.ndarray) -> None:
        self._simulator = simulator
        self.to_goal = simulator.walkable.field(goal)
        self._way = simulator.walkable.field(goal, keep_clear=True)
        self._planned: list[Action] = []

    def act(self) -> Action:
        truth = self._simulator.truth()
        aim = self.aim(truth.position)
        if aim is None:
            return Action.STOP
        minds_people = self._simulator.crowd.people and self._simulator.tick < PATIENCE
        if minds_people and not self._planned and not self._is_way_free(truth.position):
            self._planned = self._around_people(truth.position, truth.heading)
        if self._planned:
            return self._planned.pop(0)
        return steer(
            float(wrap(heading_of(aim - truth.position) - truth.heading)), self._simulator.body.turn_deg
        )

    def aim(self, position: np.ndarray) -> np.ndarray | None:
        """The point to walk at, or None on arrival."""
        if self.to_goal.distance(position) <= STOP_WITHIN_M:
            return None
        aim = self._way.path(position, LOOK_AHEAD_M)[-1]
        return aim if np.linalg.norm(aim - position) > 0.15 else None

    def _around_people(self, position: np.ndarray, heading: float) -> list[Action]:
        """The next few actions, by a beam search through time. Turning on the spot is how it waits."""
        simulator, body = self._simulator, self._simulator.body
        turn = np.radians(body.turn_deg)
        beam = [_Plan(0.0, 0.0, position, 0, ())]
        for tick in range(simulator.tick, simulator.tick + HORIZON):
            people = np.concatenate([simulator.crowd.poses(at)[:, :3] for at in (tick, tick + 1)])
            plans: dict[tuple[float, ...], _Plan] = {}
            for plan, (action, turning) in product(beam, MOVES.items()):
                here, turns = plan.position, plan.turns + turning
                if action == Action.FORWARD:
                    here = simulator.walkable.step(here, here + body.step_m * forward(heading + turns * turn))
                aim = self.aim(here)
                bearing = 0 if aim is None else wrap(heading_of(aim - here) - heading - turns * turn)
                steps_left = self._way.distance(here) / body.step_m + 0.5 * abs(bearing) / turn
                penalty = plan.penalty + CONTACT_COST * _is_crowded(people, here)
                new = _Plan(float(penalty + steps_left), penalty, here, turns, (*plan.actions, action))
                key = (*np.round(here / 0.2), turns)
                if key not in plans or new.cost < plans[key].cost:
                    plans[key] = new
            ranked = sorted(plans.values(), key=lambda plan: plan.cost)
            # Stepping aside pays off only later, so the beam keeps the best plan of each heading too.
            by_heading = {plan.turns: plan for plan in reversed(ranked)}
            beam = ranked[:BEAM] + list(by_heading.values())
        return list(beam[0].actions[:COMMITTED])

    def _is_way_free(self, position: np.ndarray) -> bool:
        """Whether everyone stays off the next metres of the way for as long as a plan looks ahead."""
        simulator, way = self._simulator, self._way.path(position, HORIZON * self._simulator.body.step_m)
        people = np.concatenate([simulator.crowd.poses(simulator.tick + n)[:, :3] for n in range(HORIZON)])
        return not any(_is_crowded(people, point) for point in way[::4])


def steer(bearing: float, turn_deg: float) -> Action:
    if abs(bearing) < 0.8 * np.radians(turn_deg):
        return Action.FORWARD
    return Action.LEFT if bearing > 0 else Action.RIGHT


def _is_crowded(people: np.ndarray, position: np.ndarray) -> bool:
    return bool((np.linalg.norm(people - position, axis=1) < PERSONAL_SPACE_M).any())
