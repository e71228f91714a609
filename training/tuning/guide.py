"""The expert for agents that keep no map: it follows a route, and looks around where it was told no way."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...recordings.geometry import forward, heading_of, wrap
from ...recordings.schema import Action
from ...sim.expert import LOOK_AHEAD_M, STOP_WITHIN_M, steer
from ...sim.labels import ROOMS
from ...sim.routes import Leg, beyond, centre, floor_distance, outward
from ...sim.scene import Door, Item, Scene
from ...sim.simulator import Simulator
from ..labels import Labels

STRAYED_M = 0.7  # into a room that is not on the route
THRESHOLD_M = 0.45  # any nearer to a doorway, its frame hides half the room
FULL_TURN, RINGS = 24, 12


class Situation(NamedTuple):
    """The truth about a step, as classes. Only training's probes see it."""

    leg: int
    is_last_leg: int
    room: int
    has_seen_target: int
    target_bearing: int
    target_distance: int
    way_bearing: int
    turned: int  # since the leg began
    walked: int


SITUATIONS = Situation(4, 2, len(ROOMS), 2, FULL_TURN, RINGS, FULL_TURN, FULL_TURN, RINGS)  # so many classes


class Advice(NamedTuple):
    actions: list[Action]
    situation: Situation
    target: np.ndarray  # (TOKENS,) whether a patch shows the leg's doorway or object
    goal: np.ndarray  # the same for the last leg's object


class Guide:
    """Its ways are the cheapest by a cost that grows near obstacles. `directions` are those stated."""

    def __init__(self, simulator: Simulator, legs: Sequence[Leg], directions: Sequence[str | None]) -> None:
        self._simulator, self._legs, self._directions = simulator, legs, directions
        last, field = legs[-1], simulator.walkable.field
        ends = [
            centre(leg.target) + (1.1 if leg is last else 0.6) * outward(leg.target, leg.room)
            if isinstance(leg.target, Door)
            else leg.target
            for leg in legs
        ]
        self._ways, self.to_goal = [field(end, keep_clear=True) for end in ends], field(ends[-1])
        self._stop_m = 0.3 if isinstance(last.target, Door) else STOP_WITHIN_M
        self._leg_of_room = {leg.room: number for number, leg in enumerate(legs)}
        if isinstance(last.target, Door):
            self._leg_of_room[beyond(last.target, last.room)] = len(legs) - 1
        self._leg, self._on_route = 0, legs[0].start
        self._seen, self._looked = [False] * len(legs), [0] * len(legs)

    def advise(self, labels: Labels, chunk: int) -> Advice | None:
        """None once the walk has left the route, where the directions no longer hold."""
        scene, truth = self._simulator.scene, self._simulator.truth()
        position, heading, room = truth.position, truth.heading, int(scene.room_at(truth.position))
        if room in self._leg_of_room:
            self._leg, self._on_route = self._leg_of_room[room], position
        if floor_distance(position, self._on_route) > STRAYED_M:
            return None
        number, leg = self._leg, self._legs[self._leg]
        target, last = _showing(scene, labels, leg.target), self._legs[-1].target
        goal = _showing(scene, labels, last) & isinstance(last, Item)
        self._seen[number] |= bool(target.any())
        self._looked[number] += 1
        actions = self._plan(position, heading, chunk)
        situation = Situation(
            number,
            number == len(self._legs) - 1,
            ROOMS.index(scene.rooms[room].name),
            self._seen[number],
            _sector(heading_of(centre(leg.target) - position) - heading),
            _ring(floor_distance(centre(leg.target), position)),
            _sector(heading_of(self._aim(number, position) - position) - heading),
            _sector(heading - leg.heading),
            _ring(floor_distance(leg.start, position)),
        )
        return Advice(actions, situation, target, goal)

    def _plan(self, position: np.ndarray, heading: float, chunk: int) -> list[Action]:
        simulator, body, actions, number = self._simulator, self._simulator.body, [], self._leg
        for _ in range(chunk):
            actions.append(action := self._choose(number, position, heading))
            heading += np.radians(body.turn_deg) * ((action == Action.LEFT) - (action == Action.RIGHT))
            if action == Action.FORWARD:
                position = simulator.walkable.step(position, position + body.step_m * forward(heading))
                number = self._leg_of_room.get(int(simulator.scene.room_at(position)), number)
        return actions

    def _choose(self, number: int, position: np.ndarray, heading: float) -> Action:
        leg, aim, direction = self._legs[number], self._aim(number, position), self._directions[number]
        is_boxed_in = floor_distance(aim, position) < 0.15
        if leg is self._legs[-1] and (is_boxed_in or self.to_goal.distance(position) <= self._stop_m):
            return Action.STOP
        bearing = float(wrap(heading_of(aim - position) - heading))
        if not self._seen[number] and self._looked[number] <= FULL_TURN + 4:
            if direction is None and leg.entry and floor_distance(position, leg.start) < THRESHOLD_M:
                bearing = float(wrap(leg.heading - heading))
            elif direction is None or (direction == "behind" and abs(bearing) > 2):
                return Action.LEFT  # nothing says which way, so always the same way
        return steer(bearing, self._simulator.body.turn_deg)

    def _aim(self, number: int, position: np.ndarray) -> np.ndarray:
        return self._ways[number].path(position, LOOK_AHEAD_M)[-1]


def _showing(scene: Scene, labels: Labels, place: Door | Item) -> np.ndarray:
    if isinstance(place, Door):
        return labels.doors == scene.doors.index(place)
    return labels.items == scene.items.index(place)


def _sector(angle: float | np.ndarray) -> int:
    return round(float(angle) / (2 * np.pi) * FULL_TURN) % FULL_TURN


def _ring(distance_m: float) -> int:
    return min(int(5 * np.log1p(distance_m)), RINGS - 1)
