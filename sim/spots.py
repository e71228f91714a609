"""Where people may stand."""

from random import Random

import numpy as np
from scipy.spatial import KDTree

from ..recordings.errors import NavLensError
from .figures import Stance
from .navigation import resample
from .scene import Scene

FROM_START_M = 1.5


class Spots:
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
            near = resample(np.asarray(near, float), 0.1)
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
            index = self._by_the_way(0.85 if beside else 2.0, self._away_from(stances, gap_m))
            if index is not None:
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
