"""What must be said of a door or an object so that no other one fits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

import numpy as np

from .routes import Leg, beyond, centre, floor_distance, outward
from .scene import Door, Item, Scene

# Each direction's middle and half-width in degrees. A rival within MARGIN_DEG of it still counts as a rival.
DIRECTIONS = {"ahead": (0, 25), "left": (82.5, 57.5), "right": (-82.5, 57.5), "behind": (180, 40)}
MARGIN_DEG = 20
MARGIN_M = 0.8  # between things that are told apart by distance
NEXT_TO_M = 1.5
LOOK_ALIKE = ({"red", "orange", "pink"}, {"orange", "yellow", "brown"}, {"grey", "white"}, {"grey", "black"})
ALSO_FITS = {"dining table": "coffee table", "chair": "armchair"}  # as "the table" and "the chair"
FLAT = ("rug",)  # underfoot: neither a landmark nor a goal


@dataclass(frozen=True)
class Relation:
    name: str  # "next to", "left of", "right of" or "between"
    landmarks: tuple[Item, ...]


@dataclass(frozen=True)
class Reference:
    """The facts to state about a leg's target. Together they fit it alone."""

    direction: str | None = None  # a key of DIRECTIONS, from the start of the leg
    side: str | None = None  # of a hallway, walking down it: "left", "right" or "end"
    color: str | None = None
    room: str | None = None  # that a door leads to, or that an object is in
    relation: Relation | None = None
    order: str | None = None  # among what fits the other facts: "nearest", "second" or "farthest"


def refer_on_route(scene: Scene, leg: Leg, rng: Random) -> Reference | None:
    """Pick the leg's target out from its like in the same room, or None if words cannot."""
    target = leg.target
    direction = next(name for name in DIRECTIONS if _lies(leg.bearing_deg(target), name, 0))
    if isinstance(target, Door):
        rivals = [door for door in scene.doors if leg.room in door.rooms and door is not leg.entry]
        room = scene.rooms[beyond(target, leg.room)].name
        facts = {"direction": (direction, 0.9), "side": (_side(scene, leg, target), 0.9), "room": (room, 0.6)}
    else:
        rivals = [item for item in scene.items if item.room == leg.room and could_mean(target, item)]
        facts = {"direction": (direction, 0.8), "color": (target.color, 0.45)}
    relation = _some_relation(scene, leg, rng, ("next to", "left of", "right of", "between"))
    return _single_out(scene, leg, rivals, facts | {"relation": (relation, 0.12)}, rng, ordered=True)


def refer_in_home(scene: Scene, leg: Leg, rng: Random) -> Reference | None:
    """Pick the last leg's goal out from its like in the whole home, with no word on the way there."""
    goal = leg.target
    assert isinstance(goal, Item)
    facts = {
        "color": (goal.color, 0.25),
        "room": (scene.rooms[goal.room].name, 0.2),
        "relation": (_some_relation(scene, leg, rng, ("next to", "between")), 0.08),
    }
    rivals = [item for item in scene.items if could_mean(goal, item)]
    return _single_out(scene, leg, rivals, facts, rng, ordered=False)


def could_mean(named: Item, other: Item) -> bool:
    """Whether a name for one object could be taken for the other."""
    return other.category in (named.category, ALSO_FITS.get(named.category))


def landmarks(scene: Scene, leg: Leg) -> list[Item]:
    """The objects that are the only one of their kind in the leg's room."""
    items = [item for item in scene.items if item.room == leg.room]
    alone = [item for item in items if sum(could_mean(item, other) for other in items) == 1]
    return [item for item in alone if item is not leg.target and item.category not in FLAT]


def fitting(scene: Scene, leg: Leg, places: Sequence[Door | Item], said: Reference) -> list[Door | Item]:
    """The places that a lenient listener could take a reference to mean, order aside, nearest first."""

    def fits(place: Door | Item) -> bool:
        room = beyond(place, leg.room) if isinstance(place, Door) else place.room
        return (
            (not said.direction or _lies(leg.bearing_deg(place), said.direction, MARGIN_DEG))
            and (not said.side or (isinstance(place, Door) and _side(scene, leg, place) == said.side))
            and (not said.color or (isinstance(place, Item) and _alike(place.color, said.color)))
            and (not said.room or scene.rooms[room].name == said.room)
            and (not said.relation or _relates(scene, leg, place, said.relation, slack=2.0))
        )

    return sorted(filter(fits, places), key=leg.distance_m)


def _single_out(
    scene: Scene,
    leg: Leg,
    places: Sequence[Door | Item],
    facts: dict[str, tuple[Any, float]],
    rng: Random,
    ordered: bool,
) -> Reference | None:
    """State each fact by chance, as people say more than they must, then add facts until it is enough."""
    said = Reference(**{key: value for key, (value, chance) in facts.items() if rng.random() < chance})
    for key, (value, _) in [*facts.items(), (None, (None, 0))]:
        left = fitting(scene, leg, places, said)
        if len(left) == 1:
            return said
        order = _order(leg, left, said) if ordered and (key is None or rng.random() < 0.3) else None
        if order:
            return replace(said, order=order)
        if key and len(fitting(scene, leg, places, replace(said, **{key: value}))) < len(left):
            said = replace(said, **{key: value})
    return None


def _order(leg: Leg, places: list[Door | Item], said: Reference) -> str | None:
    rank = next(index for index, place in enumerate(places) if place is leg.target)
    gaps = np.diff([-np.inf, *map(leg.distance_m, places), np.inf])
    if min(gaps[rank], gaps[rank + 1]) < MARGIN_M:
        return None
    if rank in (0, len(places) - 1):
        return "farthest" if rank else "nearest"
    first_counts = not said.direction or _lies(leg.bearing_deg(places[0]), said.direction, 0)
    return "second" if rank == 1 and first_counts else None


def _lies(bearing_deg: float, direction: str, margin_deg: float) -> bool:
    middle, half_width = DIRECTIONS[direction]
    return abs((bearing_deg - middle + 180) % 360 - 180) <= half_width + margin_deg


def _alike(a: str, b: str) -> bool:
    return a == b or any({a, b} <= group for group in LOOK_ALIKE)


def _side(scene: Scene, leg: Leg, door: Door) -> str | None:
    room = scene.rooms[leg.room]
    x0, z0, x1, z1 = room.bounds
    axis = np.array([1.0, 0, 0] if x1 - x0 > z1 - z0 else [0, 0, 1.0])
    along_m = (centre(door) - leg.start) @ axis
    if room.name != "hallway" or abs(along_m) < 1:
        return None
    turn = np.cross(axis * np.sign(along_m), outward(door, leg.room))[1]
    return "end" if abs(turn) < 0.5 else "left" if turn > 0 else "right"


def _some_relation(scene: Scene, leg: Leg, rng: Random, names: tuple[str, ...]) -> Relation | None:
    near = [item for item in landmarks(scene, leg) if floor_distance(centre(item), centre(leg.target)) < 2.5]
    for name in rng.sample(names, len(names)):
        pairs = [(a, b) for index, a in enumerate(near) for b in near[:index]]
        options = [Relation(name, marks) for marks in (pairs if name == "between" else zip(near))]
        true = [relation for relation in options if _relates(scene, leg, leg.target, relation, slack=1.0)]
        if true:
            return rng.choice(true)
    return None


def _relates(scene: Scene, leg: Leg, place: Door | Item, relation: Relation, slack: float) -> bool:
    """Whether it holds with any objects of the landmarks' kinds in that room; more slack lets more pass."""
    room = place.room if isinstance(place, Item) else leg.room
    kinds = [
        [item for item in scene.items if item.room == room and could_mean(mark, item)]
        for mark in relation.landmarks
    ]

    def offset_deg(mark: Item) -> float:
        return (leg.bearing_deg(place) - leg.bearing_deg(mark) + 180) % 360 - 180

    def is_between(a: Item, b: Item) -> bool:
        detour = floor_distance(centre(a), centre(place)) + floor_distance(centre(place), centre(b))
        return detour < floor_distance(centre(a), centre(b)) * (1 + 0.08 * slack**2)

    tests: dict[str, Callable[[Item], bool]] = {
        "next to": lambda mark: floor_distance(centre(mark), centre(place)) < NEXT_TO_M * slack,
        "left of": lambda mark: 20 - 10 * slack < offset_deg(mark) < 60 * slack,
        "right of": lambda mark: 20 - 10 * slack < -offset_deg(mark) < 60 * slack,
        "between": lambda mark: any(is_between(mark, other) for other in kinds[1]),
    }
    return any(map(tests[relation.name], kinds[0]))
