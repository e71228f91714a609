"""Tasks: a start, a goal and an instruction that leads from one to the other. The benchmark suites."""

from dataclasses import dataclass, replace
from itertools import count as count_up
from random import Random

import numpy as np

from ..recordings.errors import NavLensError
from . import phrases, unseen_phrases
from .crowd import Crowd
from .expert import STOP_WITHIN_M
from .loading import load_scene
from .navigation import resample
from .references import FLAT, Reference, refer_in_home, refer_on_route
from .routes import Leg, centre, cut_into_legs, floor_distance
from .scene import Item, Scene
from .wording import Passage, Speaker

SUITES = ("routes", "search", "crowd")
HOME_SEEDS = {
    "test": range(0, 1_000_000),  # never trained or tuned on
    "validation": range(1_000_000, 2_000_000),
    "train": range(2_000_000, 2**31),
}
ROUTE_M = (5.0, 15.0)
SEARCH_M = (3.0, 15.0)
MAX_DOORWAYS = 3
CROWD_SIZES = (2, 3, 4)
REFERENCE_SPACING_M = 0.25


@dataclass(frozen=True, eq=False)
class Route:
    legs: list[Leg]
    references: list[Reference]  # one a leg, or for a search the goal's alone
    is_search: bool

    @property
    def goal(self) -> Item:
        goal = self.legs[-1].target
        assert isinstance(goal, Item)
        return goal

    def instruction(self, scene: Scene, speaker: Speaker, asides: dict[int, str] | None = None) -> str:
        if self.is_search:
            return speaker.finish(speaker.request(self.goal.category, self.references[0]))
        told = zip(self.legs, self.references, strict=True)
        return speaker.finish(
            speaker.directions([Passage.of(scene, leg, said) for leg, said in told], asides)
        )


@dataclass(frozen=True, eq=False)
class Task:
    id: str
    scene: str
    start_position: np.ndarray
    start_heading: float
    instruction: str
    goal: Item
    reference_path: np.ndarray  # (M, 3)
    people: int
    seed: int


def sample_route(
    scene: Scene,
    rng: Random,
    is_search: bool,
    length_m: tuple[float, float],
    start: tuple[np.ndarray, float] | None = None,
    max_doorways: int = MAX_DOORWAYS,
) -> Route | None:
    """A route to a random object that words can describe, or None if a few tries find none."""
    goals = [item for item in scene.items if item.category not in FLAT]
    walkable = scene.walkable
    open_floor = walkable.points[walkable.clearance_m > 0.35]
    for goal in rng.sample(goals, min(len(goals), 12)):
        shortest = walkable.field(goal)
        if shortest.distances_m.min() > STOP_WITHIN_M:  # boxed in by other furniture
            continue
        for _ in range(1 if start else 8):
            position, heading = start or (rng.choice(open_floor), rng.uniform(-np.pi, np.pi))
            in_doorway = any(floor_distance(position, centre(door)) < 0.7 for door in scene.doors)
            if not length_m[0] <= shortest.distance(position) <= length_m[1] or (in_doorway and not start):
                continue
            path = walkable.field(goal, keep_clear=True).path(position)
            legs = cut_into_legs(scene, np.vstack([position, path]), heading, goal)
            if not legs or len(legs) - 1 > max_doorways:
                continue
            if is_search:
                references = [refer_in_home(scene, legs[-1], rng)]
            else:
                references = [refer_on_route(scene, leg, rng) for leg in legs]
            if all(references):
                return Route(legs, [said for said in references if said], is_search)
    return None


def benchmark_task(
    suite: str, seed: int, index: int, split: str = "test", unseen_wording: bool = False
) -> Task:
    """Episode `index` of a suite, each in a home of its own. Unseen wording changes the words alone."""
    for name, value, choices in (("suite", suite, SUITES), ("split", split, HOME_SEEDS)):
        if value not in choices:
            raise NavLensError(f"{value} is no {name}. Choose from {', '.join(choices)}.")
    for attempt in count_up():
        rng = Random(f"{suite} {split} {seed} {index} {attempt}")
        scene = load_scene(f"home:{rng.choice(HOME_SEEDS[split])}")
        if suite == "search":
            route = sample_route(scene, rng, True, SEARCH_M)
        else:  # left to chance, hardly any route this long would stay in one room
            route = sample_route(
                scene, rng, False, ROUTE_M, max_doorways=0 if index % 20 == 19 else MAX_DOORWAYS
            )
        if not route:
            continue
        first, speaker = route.legs[0], Speaker(rng, unseen_phrases if unseen_wording else phrases)
        people = rng.choice(CROWD_SIZES) if suite == "crowd" else 0
        path = resample(np.concatenate([leg.path for leg in route.legs]), REFERENCE_SPACING_M)
        task = Task(
            f"{suite}-{index}",
            scene.name,
            first.start,
            first.heading,
            "",
            route.goal,
            path,
            people,
            rng.getrandbits(31),
        )
        asides = _warnings(scene, task, route, speaker) if people else {}
        if asides or not people:
            return replace(task, instruction=route.instruction(scene, speaker, asides))
    raise AssertionError("unreachable")


def suggestions(scene: Scene, position: np.ndarray, heading: float, count: int = 3) -> list[str]:
    """Brief instructions that fit where the agent stands, the shortest walk first. A mesh file has none."""
    rng = Random(f"{scene.name} {np.round(position, 2)} {heading:.2f}")
    routes: dict[str, Route] = {}
    for attempt in range(12 * count):
        length_m = (
            ((2.0, 5.0), (4.0, 9.0), (6.0, 12.0))[len(routes) % 3] if attempt < 8 * count else (1.5, 15.0)
        )
        route = sample_route(scene, rng, False, length_m, (position, heading))
        if route and (_is_plain(route) or attempt >= 10 * count):
            routes.setdefault(route.goal.category, route)
        if len(routes) == count:
            break
    ordered = sorted(routes.values(), key=lambda route: sum(len(leg.path) for leg in route.legs))
    speaker = Speaker(rng)
    return [min((route.instruction(scene, speaker) for _ in range(8)), key=len) for route in ordered]


def _is_plain(route: Route) -> bool:
    """Whether it leads to a piece of furniture, and can be told without counting or comparing."""
    is_furniture = route.goal.position[1] - route.goal.size[1] / 2 < 0.1 and route.goal.size.max() > 0.8
    return is_furniture and not any(said.order or said.relation for said in route.references)


def _warnings(scene: Scene, task: Task, route: Route, speaker: Speaker) -> dict[int, str]:
    """For each leg on which someone is in the way, about when a walker gets there, a word about them."""
    crowd = Crowd(scene, task.people, task.seed, start=task.start_position, near=task.reference_path)
    leg_of_room = {leg.room: number for number, leg in enumerate(route.legs)}
    met: dict[int, int] = {}
    for forward_steps, point in enumerate(task.reference_path):
        positions = crowd.poses(round(1.5 * forward_steps))[:, :3]  # a third of a walker's steps are turns
        room = int(scene.room_at(point))
        for person in np.flatnonzero(np.linalg.norm(positions - point, axis=1) < 1.0):
            if (
                room in leg_of_room
                and scene.room_at(positions[person]) == room
                and person not in met.values()
            ):
                met.setdefault(leg_of_room[room], int(person))
    return {
        leg: speaker.warning(crowd.people[p].top_color, crowd.people[p].activity) for leg, p in met.items()
    }
