"""What the decoder should have said: the expert's way, limited to what the agent could know."""

from typing import NamedTuple

import numpy as np

from ..agent.shapes import CHUNK
from ..agent.walk import Walk
from ..recordings.geometry import forward, heading_of, wrap
from ..recordings.schema import Action
from ..sim.expert import Expert
from ..sim.references import DIRECTIONS, ORDERS, SIDES
from ..sim.routes import centre, outward
from ..sim.scene import Door
from ..sim.simulator import Simulator
from ..sim.tasks import Route
from .labels import CONCEPTS


class Advice(NamedTuple):
    actions: list[Action]  # (CHUNK,)
    bearing: float  # to walk along; NaN while looking around or stopping
    is_target: np.ndarray  # (N,) the tokens that show where this leg ends


class Teacher:
    def __init__(self, simulator: Simulator, route: Route) -> None:
        self._simulator, self._route = simulator, route
        self.expert = Expert(simulator, route.goal)
        self._goal = next(i for i, item in enumerate(simulator.scene.items) if item is route.goal)

    def leg(self) -> int | None:
        """The leg that the agent is on, or None if it has left the route."""
        room = self._simulator.scene.room_at(self._simulator.truth().position)
        return next((number for number, leg in enumerate(self._route.legs) if leg.room == room), None)

    def advise(self, number: int, doors: np.ndarray, items: np.ndarray, walk: Walk) -> Advice:
        """Advice on leg `number`, given the door and the item that each token in the context shows."""
        route, truth = self._route, self._simulator.truth()
        target = route.legs[number].target
        shows_goal = items == self._goal
        if isinstance(target, Door):
            is_target = doors == next(
                i for i, door in enumerate(self._simulator.scene.doors) if door is target
            )
        else:
            is_target = shows_goal & (doors < 0)
        if route.is_search:
            lost = not shows_goal.any() and number in (0, len(route.legs) - 1)
        else:
            said = route.references[number]
            lost = not is_target.any() and not said.direction
        actions, bearing = self._plan(number, truth.position, truth.heading, seen=bool(is_target.any()))
        if lost and not (walk.has_looked_around and number == walk.leg):
            actions, bearing, is_target = [Action.LEFT] * CHUNK, np.nan, np.zeros_like(is_target)
        if actions[0] == walk.barred_turn:
            onward = Action.RIGHT if actions[0] == Action.LEFT else Action.LEFT
            actions = [Action.FORWARD, *actions[:-1]] if abs(bearing) < 1.2 else [onward] * CHUNK
        return Advice(actions, bearing, is_target)

    def sought(self, number: int) -> list[int]:
        """What the instruction says of leg `number`'s target, as `Output.sought_logits` lists it."""
        route = self._route
        said = route.references[0 if route.is_search else number]
        target = route.goal if route.is_search else route.legs[number].target
        facts = [
            (None if isinstance(target, Door) else target.category, CONCEPTS.categories),
            (said.color, CONCEPTS.colors),
            (said.room, CONCEPTS.rooms),
            (said.direction, DIRECTIONS),
            (said.side, SIDES),
            (said.order, ORDERS),
        ]
        return [[*choices, None].index(value) for value, choices in facts]

    def _plan(
        self, number: int, position: np.ndarray, heading: float, seen: bool
    ) -> tuple[list[Action], float]:
        body, walkable = self._simulator.body, self._simulator.walkable
        actions, bearings, aim = [], [], self._aim(number, position)
        while aim is not None and len(actions) < CHUNK:
            bearings.append(float(wrap(heading_of(aim - position) - heading)))
            # "Turn around" does not say which way, so always the same way.
            action = Action.LEFT if bearings[-1] < -2.4 and not seen else self.expert.steer(bearings[-1])
            actions.append(action)
            if action == Action.FORWARD:
                position = walkable.step(position, position + body.step_m * forward(heading), body.sliding)
                aim = self._aim(number, position)
            else:
                heading += np.radians(body.turn_deg) * (1 if action == Action.LEFT else -1)
        return actions + [Action.STOP] * (CHUNK - len(actions)), bearings[0] if bearings else np.nan

    def _aim(self, number: int, position: np.ndarray) -> np.ndarray | None:
        """Straight through this leg's door: which way to turn behind it is the next leg's to say."""
        leg, aim = self._route.legs[number], self.expert.aim(position)
        if isinstance(leg.target, Door):
            door, out = centre(leg.target), outward(leg.target, leg.room)
            if aim is None or (np.linalg.norm(aim - door) < 1 and (aim - door) @ out > 0):
                return door + out * (0.4 + max(0, (position - door) @ out))
        return aim
