"""Where people are at each tick. They mind each other but not the agent, so an episode replays exactly."""

import math
from dataclasses import dataclass, field
from random import Random

import numpy as np
from scipy.spatial import KDTree

from ..recordings.errors import NavLensError
from ..recordings.geometry import forward, heading_of
from .capsules import Capsules
from .figures import Person, Stance, dress, pose_figures
from .labels import COLORS
from .navigation import DistanceField
from .scene import Scene

TICK_S = 0.25
PERSON_RADIUS_M = 0.25
MOST_PEOPLE = 20
APART_M = 0.55  # walkers come no closer to anyone than this
FROM_START_M = 1.5
TURN_PER_TICK = math.radians(40)
PATIENCE_TICKS = 6
DETOURS = np.radians([0, -25, 25, -50, 50, -80, 80]).tolist()  # right first, so that two who meet can pass


@dataclass
class _Errand:
    """A walker's round of waypoints."""

    waypoints: list[np.ndarray]
    pace_m: float  # a tick
    resting: int = 0
    held_up: int = 0
    next: int = 0
    fields: dict[int, DistanceField] = field(default_factory=dict)


class Crowd:
    def __init__(
        self, scene: Scene, count: int, seed: int, start: np.ndarray, near: np.ndarray | None = None
    ) -> None:
        """Nobody begins near `start`. Given a path, people stand beside it and walk along and across it."""
        if not 0 <= count <= MOST_PEOPLE:
            raise NavLensError(f"A scene takes 0 to {MOST_PEOPLE} people, not {count}.")
        self._walkable, self._rng = scene.walkable, Random(f"crowd {seed}")
        self.people: list[Person] = []
        self._errands: dict[int, _Errand] = {}
        self._stances: list[list[Stance]] = [[]]  # by tick, worked out as far as anyone has asked
        if count:
            self._gather(scene, count, start, near)

    def poses(self, tick: int) -> np.ndarray:
        """(P, 4): everyone's x, y, z and heading."""
        return np.array([stance[:4] for stance in self._at(tick)]).reshape(-1, 4)

    def figures(self, tick: int, pose: np.ndarray) -> Capsules:
        """The bodies of those who are not behind a camera."""
        stances = self._at(tick)
        ahead = [
            i
            for i, s in enumerate(stances)
            if (np.array([s.x, s.y + 1, s.z]) - pose[:3, 3]) @ pose[:3, 2] > -1
        ]
        return pose_figures([self.people[i] for i in ahead], [stances[i] for i in ahead], tick * TICK_S)

    def _at(self, tick: int) -> list[Stance]:
        while self._errands and len(self._stances) <= tick:
            stances = list(self._stances[-1])
            for index, errand in self._errands.items():
                stances[index] = self._advance(errand, stances[index], stances[:index] + stances[index + 1 :])
            self._stances.append(stances)
        return self._stances[tick if self._errands else 0]

    def _gather(self, scene: Scene, count: int, start: np.ndarray, near: np.ndarray | None) -> None:
        rng, stances = self._rng, self._stances[0]
        spots = _Spots(scene, rng, start, near)
        tops = rng.sample(COLORS, len(COLORS)) * 2
        while len(self.people) < count:
            roll = rng.random() if self.people or near is not None else 1.0
            spot, facing = spots.take(stances, beside=roll < 0.5)
            partner = spots.partner(spot, stances) if roll < 0.28 and count - len(self.people) > 1 else None
            if partner is not None:
                group = [("talking", spot, partner), ("talking", partner, spot)]
            elif roll < 0.5:
                group = [("standing", spot, facing)]
            else:
                errand = _Errand(spots.round_from(spot), rng.uniform(0.65, 0.9) * TICK_S)
                self._errands[len(self.people)] = errand
                group = [("walking", spot, errand.waypoints[0])]
            for activity, place, towards in group:
                self.people.append(dress(rng, activity, tops[len(self.people)]))
                stances.append(Stance(*place.tolist(), float(heading_of(towards - place))))

    def _advance(self, errand: _Errand, stance: Stance, others: list[Stance]) -> Stance:
        halted = stance._replace(swing=max(stance.swing - 0.5, 0))
        if errand.resting:
            errand.resting -= 1
            return halted
        if errand.next not in errand.fields:
            errand.fields[errand.next] = self._walkable.field(errand.waypoints[errand.next], keep_clear=True)
        here = np.array(stance[:3])
        way = errand.fields[errand.next].path(here, max_m=0.5)[-1] - here
        if math.hypot(way[0], way[2]) < 0.2 or errand.held_up > PATIENCE_TICKS:
            errand.resting = 0 if errand.held_up else self._rng.randint(3, 10)
            errand.next, errand.held_up = (errand.next + 1) % len(errand.waypoints), 0
            return halted
        for detour in DETOURS:
            heading = float(heading_of(way)) + detour
            if self._is_open(here, forward(heading), errand.pace_m, others):
                break
        else:
            errand.held_up += 1
            return halted
        errand.held_up = errand.held_up + 1 if abs(detour) > 0.6 else 0
        turn = math.remainder(heading - stance.heading, math.tau)
        facing = math.remainder(stance.heading + min(max(turn, -TURN_PER_TICK), TURN_PER_TICK), math.tau)
        if abs(turn) > 1.5 * TURN_PER_TICK:  # shuffle round on the spot
            return stance._replace(heading=facing, walked_m=stance.walked_m + 0.15, swing=0.3)
        swing = min(stance.swing + 0.5, 1)
        x, y, z = self._walkable.step(here, here + forward(heading) * errand.pace_m * swing).tolist()
        return Stance(x, y, z, facing, stance.walked_m + errand.pace_m * swing, swing)

    def _is_open(self, here: np.ndarray, way: np.ndarray, pace_m: float, others: list[Stance]) -> bool:
        """Whether a step brings nobody and nothing too close. Anyone already too close may move away."""
        walkable, there, further = self._walkable, here + way * pace_m, here + way * 2 * pace_m
        for other in others:
            if math.dist(further, other[:3]) < min(APART_M, math.dist(here, other[:3])):
                return False
        now_m, then_m = (walkable.clearance_m[walkable.index(point)] for point in (here, there))
        return walkable.is_clear(here, there) and then_m >= min(PERSON_RADIUS_M, now_m - 0.03)


class _Spots:
    """Places to stand that leave the start, the doorways and the agent's likely way free."""

    def __init__(self, scene: Scene, rng: Random, start: np.ndarray, near: np.ndarray | None) -> None:
        walkable = self._walkable = scene.walkable
        self._rng, self._roams = rng, near is None
        roomy = (walkable.islands == walkable.islands[walkable.index(start)]) & (walkable.clearance_m > 0.3)
        cells = np.random.default_rng(rng.getrandbits(32)).permutation(np.flatnonzero(roomy))[:4000]
        keep_off = [(start, FROM_START_M), *((door.center, 1.2) for door in scene.doors)]
        if near is None:
            home = walkable.field(start, keep_clear=True)
            near = np.vstack([start, *(home.path(point)[-160:] for point in walkable.points[cells[:3]])])[::3]
        else:
            near = _resampled(np.asarray(near, float))
            keep_off.append((near[-1], 1.2))
        points = walkable.points[cells]
        for place, reach_m in keep_off:
            points = points[np.linalg.norm(points - place, axis=1) > reach_m]
        self._way = KDTree(near)
        gap_m, nearest = (np.asarray(found) for found in self._way.query(points))
        off = gap_m > 0.52
        self._points, self._gap_m, self._anchors = points[off], gap_m[off], near[nearest[off]]

    def _by_the_way(self, within_m: float, allowed: np.ndarray) -> int | None:
        """A spot in plain reach of the way, or failing that any that is allowed."""
        close = np.flatnonzero(allowed & (self._gap_m < within_m)).tolist()
        close = self._rng.sample(close, min(len(close), 40))
        reached = (i for i in close if self._walkable.is_clear(self._anchors[i], self._points[i]))
        return next(reached, self._rng.choice(np.flatnonzero(allowed).tolist()) if allowed.any() else None)

    def _away_from(self, stances: list[Stance], gap_m: float) -> np.ndarray:
        taken = np.array([stance[:3] for stance in stances]).reshape(-1, 1, 3)
        return (np.linalg.norm(self._points - taken, axis=2) > gap_m).all(0)

    def take(self, stances: list[Stance], beside: bool) -> tuple[np.ndarray, np.ndarray]:
        """A free spot, and the point of the way that is nearest to it."""
        for gap_m in (1.5, 0.7):
            if (
                index := self._by_the_way(0.85 if beside else 2.0, self._away_from(stances, gap_m))
            ) is not None:
                return self._points[index], self._anchors[index]
        raise NavLensError(f"This scene has room for only {len(stances)} people. Ask for fewer.")

    def partner(self, spot: np.ndarray, stances: list[Stance]) -> np.ndarray | None:
        """Where someone could stand to talk to a person at `spot`, on the same side of the way."""
        facing = np.abs(np.linalg.norm(self._points - spot, axis=1) - 0.88) < 0.1
        for point in self._points[facing & self._away_from(stances, 1.3)]:
            if self._way.query((point + spot) / 2)[0] > 0.45 and self._walkable.is_clear(spot, point):
                return point
        return None

    def round_from(self, spot: np.ndarray) -> list[np.ndarray]:
        """Waypoints, each well away from the one before, that end back at `spot`."""
        waypoints = [spot]
        for _ in range(3):
            away_m = np.linalg.norm(self._points - waypoints[-1], axis=1)
            index = self._by_the_way(0.0 if self._roams else 2.0, away_m >= min(3.0, away_m.max()))
            waypoints.append(self._points[index])
        return [*waypoints[1:], spot]


def _resampled(path: np.ndarray) -> np.ndarray:
    """Points at most 10 cm apart along a path."""
    along_m = np.append(0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1)))
    stops = np.linspace(0, along_m[-1], int(along_m[-1] / 0.1) + 2)
    return np.stack([np.interp(stops, along_m, path[:, axis]) for axis in range(3)], 1)
