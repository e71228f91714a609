"""Where people are at each tick. They mind each other but not the agent, so an episode replays exactly."""

import math
import threading
from dataclasses import dataclass, field
from random import Random

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.geometry import forward, heading_of
from .capsules import Capsules
from .figures import Person, Stance, dress, pose_figures
from .labels import COLORS
from .navigation import DistanceField
from .scene import Scene
from .spots import Spots

TICK_S = 0.25
PERSON_RADIUS_M = 0.25
MOST_PEOPLE = 20
APART_M = 0.55  # walkers come no closer to anyone than this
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
        self._advancing = threading.Lock()  # a page asks where people are while the agent's thread walks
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
        with self._advancing:
            while self._errands and len(self._stances) <= tick:
                stances = list(self._stances[-1])
                for index, errand in self._errands.items():
                    others = stances[:index] + stances[index + 1 :]
                    stances[index] = self._advance(errand, stances[index], others)
                self._stances.append(stances)
        return self._stances[tick if self._errands else 0]

    def _gather(self, scene: Scene, count: int, start: np.ndarray, near: np.ndarray | None) -> None:
        rng, stances = self._rng, self._stances[0]
        spots = Spots(scene, rng, start, near)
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
                x, y, z = place.tolist()
                stances.append(Stance(x, y, z, float(heading_of(towards - place))))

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
