"""What the decoder should have said: a good way to carry out each errand, given what the agent has seen."""

from typing import NamedTuple

import numpy as np

from ...agent.dygeovln.walk import ANCHORS, Walk
from ...agent.shapes import CHUNK
from ...recordings.geometry import forward, heading_of, wrap
from ...recordings.schema import Action
from ...sim.expert import LOOK_AHEAD_M, STOP_WITHIN_M, steer
from ...sim.navigation import DistanceField
from ...sim.routes import beyond, centre, floor_distance, outward
from ...sim.scene import Door, Item
from ...sim.simulator import Simulator
from ..errands import Errand
from .dodging import dodge
from .exploring import LOOKING_M, chance, ways_from

TURNS = {"left": np.pi / 2, "right": -np.pi / 2, "behind": np.pi}
FORWARD_M = 1.5
AT_DOOR_M = 0.45  # within this of a doorway's plane, the agent may count itself in either room
INSIDE_M = 0.8  # how far beyond a doorway a last leg ends


class Shown(NamedTuple):
    """The index of the door and of the item that each token truly shows, or -1."""

    doors: np.ndarray
    items: np.ndarray


class Aim(NamedTuple):
    way: DistanceField | None = None  # to walk along
    bearing: float = np.nan  # without a way, to turn to; NaN to look around
    is_target: np.ndarray | None = None  # (N + ANCHORS,)
    left_m: float = np.inf  # until the leg is done; negative after
    gives_up: bool = False


class Advice(NamedTuple):
    actions: list[Action]  # (CHUNK,)
    bearing: float  # to walk along; NaN while looking around, waiting or stopping
    is_target: np.ndarray  # (N + ANCHORS,) the tokens that show where to go
    events: tuple[bool, bool, bool]  # as `Output.event_logits`
    left_m: float


class Teacher:
    """One a walk. `room` is the one that the agent has last said it is in."""

    def __init__(self, simulator: Simulator, walk: Walk) -> None:
        self._simulator, self._scene, self._walk = simulator, simulator.scene, walk
        self._origin = simulator.truth().position
        self.room = int(self._scene.room_at(self._origin))
        self._visited = {self.room}
        self._fields: dict[tuple[object, ...], DistanceField] = {}

    def instruct(self) -> None:
        self._instructed = self._simulator.truth().position

    def begin(self, errand: Errand, is_last: bool) -> None:
        self._errand, self._is_last, self._start = errand, is_last, self._simulator.truth()
        self._searched: set[int] = set()
        self._entry: Door | None = None

    def crossing(self) -> Door | None:
        """The doorway out of `room` that the agent stands in or has gone through, as of the last advice."""
        position = self._truth.position
        doors = [door for door in self._scene.doors if self.room in door.rooms]
        door = min(doors, key=lambda door: floor_distance(centre(door), position))
        has_left = self._scene.room_at(position) != self.room
        is_in = self._beyond_m(door, self.room) > -AT_DOOR_M and floor_distance(centre(door), position) < 0.7
        return door if has_left or is_in else None

    def is_well_through(self, door: Door) -> bool:
        return self._beyond_m(door, self.room) > 1.0

    def cross(self, door: Door) -> bool:
        """Count the agent as through this doorway, and say whether that keeps to the directions."""
        self.room, self._entry = beyond(door, self.room), door
        self._visited.add(self.room)
        return self._errand.room is None or door is self._errand.door

    def advise(self, shown: Shown) -> Advice:
        self._truth = truth = self._simulator.truth()
        kind = self._errand.facts.kind
        aim = self._seek(shown) if kind in ("door", "object", "unknown") else self._move(len(shown.doors))
        is_target = np.zeros(len(shown.doors) + ANCHORS, bool) if aim.is_target is None else aim.is_target
        door = self.crossing()
        crossed = door is not None and self._scene.room_at(truth.position) != self.room
        done = aim.left_m <= 0 and not self._is_last
        actions, bearing = self._plan(aim)
        barred = self._walk.barred()
        if barred[actions[0]]:
            onward = Action.RIGHT if actions[0] == Action.LEFT else Action.LEFT
            walks = barred[onward] or abs(bearing) < 0.9
            actions = [Action.FORWARD, *actions[:-1]] if walks else [onward] * CHUNK
        return Advice(
            actions, bearing, is_target, (crossed and not barred[4], done, aim.gives_up), aim.left_m
        )

    def _move(self, count: int) -> Aim:
        """A leg that names nothing to look for."""
        facts, truth, start = self._errand.facts, self._truth, self._start
        if facts.kind == "turn":
            bearing = float(wrap(start.heading + TURNS[str(facts.direction)] - truth.heading))
            return Aim(
                bearing=bearing % (2 * np.pi) if bearing < -2.4 else bearing, left_m=abs(bearing) - 0.14
            )
        if facts.kind == "forward":
            end = truth.position + 2 * forward(start.heading)
            free_m = floor_distance(self._simulator.walkable.step(truth.position, end, False), truth.position)
            left_m = min(FORWARD_M - 0.1 - floor_distance(truth.position, start.position), free_m - 0.45)
            return Aim(bearing=float(wrap(start.heading - truth.heading)), left_m=left_m)
        if facts.kind == "stay":
            return Aim(bearing=0.0, left_m=0)
        anchor = int(facts.kind == "return")
        way = self._field((self._origin, self._instructed)[anchor])
        is_target = np.arange(count + ANCHORS) == count + anchor
        return Aim(way, is_target=is_target, left_m=way.distance(truth.position) - 0.45)

    def _seek(self, shown: Shown) -> Aim:
        errand, facts, scene = self._errand, self._errand.facts, self._scene
        looked = self._walk.rooms.has_looked_around
        if facts.kind == "unknown":
            return Aim(gives_up=looked)
        if facts.kind == "door":
            named = errand.door is None and scene.rooms[self.room].name == facts.room
            if named or (errand.door is not None and self._entry is errand.door):
                return self._come_in()
            if errand.door:
                aim = self._through(errand.door, self.room, shown)
                return self._unless_lost(aim, may_guess=looked or bool(facts.direction))

        ways = ways_from(scene, self.room, self._truth.position)
        goals = errand.goals
        if self._walk.leg and not self._entry and errand.room is None:
            goals = [goal for goal in goals if goal.room == self.room] or goals
        indexes = {goal: scene.items.index(goal) for goal in goals}
        if seen := [goal for goal in goals if (shown.items[shown.doors < 0] == indexes[goal]).any()]:
            goal = min(seen, key=lambda goal: self._field(goal, False).distance(self._truth.position))
            return self._to(goal, (shown.items == indexes[goal]) & (shown.doors < 0))
        if here := [goal for goal in goals if goal.room == self.room]:
            return self._unless_lost(
                self._to(here[0], shown.items < -1), may_guess=looked or bool(facts.direction)
            )

        glimpsed = [goal.room for goal in goals if (shown.items == indexes[goal]).any()]
        chances = {room: chance(facts, scene.rooms[room].name) for room in ways}
        chances |= {goal.room: max(chances[goal.room], 0.15) for goal in goals}
        if looked:
            self._searched.add(self.room)
        elif chances[self.room] and self.room not in self._searched and not glimpsed:
            return self._look()
        rooms = glimpsed or [room for room in ways if chances[room] and room not in self._searched]
        if not rooms:
            return Aim(gives_up=True) if looked and self._walk.steps > 60 else self._roam(ways, shown, looked)
        best = min(rooms, key=lambda room: (ways[room][0] + LOOKING_M) / chances[room])
        return self._unless_lost(self._towards(ways[best][1], shown), may_guess=looked)

    def _roam(self, ways: dict[int, tuple[float, list[Door]]], shown: Shown, looked: bool) -> Aim:
        """Nowhere likely is left, which the agent cannot know before it has seen more of the home."""
        others = [room for room in ways if room not in self._visited]
        if not others:
            return Aim(gives_up=looked)
        return self._unless_lost(
            self._towards(min((ways[room] for room in others), key=lambda way: way[0])[1], shown), looked
        )

    def _towards(self, doors: list[Door], shown: Shown) -> Aim:
        """The first doorway on a way that leads somewhere new, or else its last."""
        room = self.room
        for door in doors[:-1]:
            if beyond(door, room) not in self._visited:
                return self._through(door, room, shown)
            room = beyond(door, room)
        return self._through(doors[-1], room, shown)

    def _through(self, door: Door, room: int, shown: Shown) -> Aim:
        is_target = np.pad(shown.doors == self._scene.doors.index(door), (0, ANCHORS))
        return Aim(self._field(centre(door) + 0.6 * outward(door, room)), is_target=is_target)

    def _to(self, goal: Item, is_target: np.ndarray) -> Aim:
        shortest, way, position = self._field(goal, False), self._field(goal), self._truth.position
        left_m = shortest.distance(position) - (STOP_WITHIN_M if self._is_last else STOP_WITHIN_M + 0.1)
        is_boxed_in = floor_distance(way.path(position, LOOK_AHEAD_M)[-1], position) < 0.15
        return Aim(way, is_target=np.pad(is_target, (0, ANCHORS)), left_m=0 if is_boxed_in else left_m)

    def _come_in(self) -> Aim:
        if self._entry is None:
            return Aim(bearing=0.0, left_m=0)
        room = beyond(self._entry, self.room)
        inwards = float(wrap(heading_of(outward(self._entry, room)) - self._truth.heading))
        left_m = INSIDE_M - self._beyond_m(self._entry, room)
        return Aim(bearing=inwards / 2, left_m=left_m if self._is_last and not self._truth.collided else 0)

    def _unless_lost(self, aim: Aim, may_guess: bool) -> Aim:
        return aim if may_guess or (aim.is_target is not None and aim.is_target.any()) else self._look()

    def _look(self) -> Aim:
        """Turn on the spot, but not in a doorway, whose frame hides half the room."""
        entered, pose = self._walk.rooms.entered, self._walk.pose
        on_threshold = entered and floor_distance(entered.position, pose.position) < 0.4
        return Aim(bearing=0.0 if on_threshold and entered and entered.facing @ pose.facing > 0.9 else np.nan)

    def _plan(self, aim: Aim) -> tuple[list[Action], float]:
        simulator, position, heading = self._simulator, self._truth.position, self._truth.heading
        if aim.gives_up or (aim.left_m <= 0 and self._is_last):
            return [Action.STOP] * CHUNK, np.nan
        bearing = aim.bearing
        if aim.way:
            bearing = float(wrap(heading_of(aim.way.path(position, LOOK_AHEAD_M)[-1] - position) - heading))
            if bearing < -2.4 and (aim.is_target is None or not aim.is_target.any()):
                bearing += 2 * np.pi  # "turn around" does not say which way, so always the same way
            dodged = dodge(simulator, self._truth, self._walk, aim.way, float(wrap(bearing)))
            if dodged is not None:
                if np.isnan(dodged):  # it waits by swaying, which keeps the way in view
                    return [Action.LEFT, Action.RIGHT][:: 1 if bearing > 0 else -1] * (CHUNK // 2), np.nan
                bearing = dodged
        if np.isnan(bearing):
            return [Action.LEFT] * CHUNK, np.nan
        body, actions, to_turn, left_m = simulator.body, [], bearing, aim.left_m
        for _ in range(CHUNK):
            actions.append(Action.STOP if left_m <= 0 and self._is_last else steer(to_turn, body.turn_deg))
            turned = np.radians(body.turn_deg) * (
                (actions[-1] == Action.LEFT) - (actions[-1] == Action.RIGHT)
            )
            to_turn -= turned
            left_m -= abs(turned) if self._errand.facts.kind == "turn" else body.step_m * (not turned)
        return actions, bearing

    def _beyond_m(self, door: Door, room: int) -> float:
        return float((self._truth.position - centre(door)) @ outward(door, room))

    def _field(self, goal: Item | np.ndarray, keep_clear: bool = True) -> DistanceField:
        key = (goal if isinstance(goal, Item) else tuple(goal), keep_clear)
        if key not in self._fields:
            self._fields[key] = self._simulator.walkable.field(goal, keep_clear)
        return self._fields[key]
