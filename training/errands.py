"""The instructions of the decoder's lessons, as their facts and what truly satisfies each leg."""

from dataclasses import dataclass, field, replace
from random import Random

import numpy as np

from ..agent.dygeovln.facts import Facts
from ..sim.labels import OBJECTS, ROOMS
from ..sim.references import Reference, fitting
from ..sim.routes import Leg, centre, floor_distance
from ..sim.scene import Door, Item, Scene
from ..sim.tasks import sample_route

Start = tuple[np.ndarray, float]


@dataclass(frozen=True, eq=False)
class Errand:
    facts: Facts
    door: Door | None = None  # that the facts single out
    goals: list[Item] = field(default_factory=list)  # any of them will do; none if the home has no such thing
    room: int | None = None  # that directions have led to, where leaving it by another way ends the lesson


@dataclass(frozen=True, eq=False)
class Outing:
    name: str  # for the log
    errands: list[Errand]
    start: Start
    path: np.ndarray | None = None  # that people may be put near


def facts_of(category: str | None, said: Reference) -> Facts:
    """Of a leg to an object of this category, or to a doorway."""
    relation = (said.relation.name, said.relation.landmarks[0].category) if said.relation else ()
    kind = "object" if category else "door"
    return Facts(kind, category, said.color, said.room, said.direction, said.side, said.order, *relation)


def sample_outing(scene: Scene, rng: Random, start: Start | None, seen: list[Item]) -> Outing | None:
    """`start` is where a follow-up begins, and `seen` what the walk so far has shown."""
    shares = {"routes": 52, "search": 15, "loose": 7, "room": 14, "two": 4, "moves": 6, "absent": 2}
    if start:
        shares |= {"routes": 25, "search": 6, "origin": 16, "recall": 25 * bool(seen)}
    name = rng.choices(list(shares), list(shares.values()))[0]
    if name in ("routes", "search"):
        return _described(scene, rng, start, name)
    floor = scene.walkable.points[scene.walkable.clearance_m > 0.35]
    start = start or (rng.choice(floor), rng.uniform(-np.pi, np.pi))
    if name == "absent":
        absent = [category for category in OBJECTS if all(x.category != category for x in scene.items)]
        facts = Facts("object", rng.choice(absent)) if absent and rng.random() < 0.6 else Facts("unknown")
        return Outing(name, [Errand(facts)], start)
    errands = {
        "loose": lambda: [_any_like(scene, rng, rng.choice(scene.items))],
        "recall": lambda: [_any_like(scene, rng, rng.choice(seen))],
        "room": lambda: _to_room(scene, rng),
        "two": lambda: _two_goals(scene, rng, start[0]),
        "moves": lambda: [_move(rng) for _ in range(rng.choice((1, 1, 2, 3)))],
        "origin": lambda: [Errand(Facts("origin"))],
    }[name]()
    return Outing(name, errands, start)


def _described(scene: Scene, rng: Random, start: Start | None, name: str) -> Outing | None:
    """As in the benchmark's suites, but shorter too, and now and then ending at a doorway."""
    length_m = (1.2, 5.0) if rng.random() < 0.12 else (4.0, 15.0)
    route = sample_route(scene, rng, name == "search", length_m, start)
    if route is None:
        return None
    if route.is_search:
        errands = [Errand(facts_of(route.goal.category, route.references[0]), goals=[route.goal])]
    else:
        errands = [_on_route(leg, said) for leg, said in zip(route.legs, route.references, strict=True)]
        if len(errands) > 1 and rng.random() < 0.06:
            errands[-1:] = [_move(rng)] * (rng.random() < 0.25)
    path = np.concatenate([leg.path for leg in route.legs])[::5]
    return Outing(name, errands, (route.legs[0].start, route.legs[0].heading), path)


def _on_route(leg: Leg, said: Reference) -> Errand:
    if said.side in ("left", "right") and not said.direction:  # in words, that is the same as a direction
        said = replace(said, direction=said.side, side=None)
    if isinstance(leg.target, Door):
        return Errand(facts_of(None, said), door=leg.target, room=leg.room)
    return Errand(facts_of(leg.target.category, said), goals=[leg.target], room=leg.room)


def _any_like(scene: Scene, rng: Random, item: Item, room: int | None = None) -> Errand:
    """As people ask: with no care for whether another object fits too."""
    said = Reference(
        color=item.color if rng.random() < 0.25 else None,
        room=scene.rooms[item.room].name if room is None and rng.random() < 0.2 else None,
    )
    like = [other for other in scene.items if other.category == item.category and room in (None, other.room)]
    nowhere = Leg(item.room, centre(item), 0.0, None, item, np.zeros((0, 3)))
    goals = [other for other in fitting(scene, nowhere, like, said) if isinstance(other, Item)]
    return Errand(facts_of(item.category, said), goals=[x for x in goals if said.color in (None, x.color)])


def _to_room(scene: Scene, rng: Random) -> list[Errand]:
    name = rng.choice(ROOMS) if rng.random() < 0.2 else rng.choice(scene.rooms).name
    rooms = [index for index, room in enumerate(scene.rooms) if room.name == name]
    errands, inside = [Errand(Facts("door", room=name))], [x for x in scene.items if x.room in rooms]
    if len(rooms) == 1 and inside and rng.random() < 0.4:
        errands.append(_any_like(scene, rng, rng.choice(inside), rooms[0]))
    return errands


def _two_goals(scene: Scene, rng: Random, position: np.ndarray) -> list[Errand]:
    near = sorted(scene.items, key=lambda item: floor_distance(centre(item), position))[:30]
    first, second = (_any_like(scene, rng, item) for item in rng.sample(near, 2))
    then = [second, second, Errand(Facts("return")), _move(rng), _to_room(scene, rng)[0]]
    return [first, rng.choice(then)]


def _move(rng: Random) -> Errand:
    turns = [Facts("turn", direction=direction) for direction in ("left", "right", "behind")]
    return Errand(rng.choices([*turns, Facts("forward"), Facts("stay")], (3, 3, 3, 4, 0.5))[0])
