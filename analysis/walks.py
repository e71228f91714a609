"""The shape of one walk: where it leaves a route, where it begins to loop, and where it gets stuck."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .metrics import arrivals

SPACING_M = 0.25
MAX_ROUTE_POINTS = 4000  # a longer route is sampled more coarsely
OFF_M = 1.5  # farther than this from the rest of the route is off it
FAR_M = 3.0  # and going this far is a lasting departure, even if it comes back
LOOP_M = 2.5  # the least walk between two visits to a place that makes a loop
LOOP_SHARE = 0.25
PLACE_M = 0.5
STUCK_STEPS = 25


def densify(points: np.ndarray) -> np.ndarray:
    """Points along the same line, evenly spaced and at most `SPACING_M` apart."""
    along = _along(points)
    marks = np.linspace(0, along[-1], min(int(along[-1] / SPACING_M) + 2, MAX_ROUTE_POINTS))
    dense = np.empty((len(marks), 3))
    for axis in range(3):
        dense[:, axis] = np.interp(marks, along, points[:, axis])
    return dense


class Walk:
    """A path without its turns on the spot. A step that it names is the one that arrives at a place."""

    def __init__(self, path: Sequence[Sequence[float]]) -> None:
        self.path = np.array(path, float)
        self.steps = arrivals(self.path)
        self.points = self.path[self.steps]
        self.walked_m = _along(self.points)

    def departure(self, route: Sequence[Sequence[float]]) -> int | None:
        """Where it begins to stray, the first time that it goes far or gets no farther along the route."""
        off_m, progress_m = self._follow(densify(np.array(route, float)))
        off = off_m > OFF_M
        if not off.any():
            return None
        edges = np.flatnonzero(np.diff(off, prepend=False, append=False))
        for first, after in edges.reshape(-1, 2):
            if off_m[first:after].max() > FAR_M or progress_m[-1] - progress_m[first] < OFF_M:
                # Go back to where the gap began to open. Points on the route are up to half a spacing off.
                while first and off_m[first] > 0.6 * SPACING_M and self._opening(off_m, first):
                    first -= 1
                return int(self.steps[first])
        return None

    @cached_property
    def loop(self) -> int | None:
        """Where the first circuit begins, if it ends where it has been or much of its walk is retrodden."""
        cells = np.round(self.points / (PLACE_M, 4 * PLACE_M, PLACE_M)).astype(np.int64)
        first_visit: dict[tuple[int, ...], int] = {}
        firsts = np.array(
            [first_visit.setdefault(cell, i) for i, cell in enumerate(map(tuple, cells.tolist()))]
        )
        again = self.walked_m - self.walked_m[firsts] >= LOOP_M
        retrodden_m = (self.walked_m[1:] - self.walked_m[:-1])[again[1:]].sum()
        if retrodden_m >= max(LOOP_M, LOOP_SHARE * self.walked_m[-1]):
            return int(self.steps[firsts[again].min()])
        long_before = self.points[self.walked_m <= self.walked_m[-1] - LOOP_M]
        gaps_m = np.linalg.norm(long_before - self.points[-1], axis=1)
        return int(self.steps[gaps_m.argmin()]) if (gaps_m < SPACING_M).any() else None

    @cached_property
    def stuck(self) -> int | None:
        """The step from which it stays in one place, if that is for at least `STUCK_STEPS` steps."""
        if len(self.path) <= STUCK_STEPS:
            return None
        gaps_m = np.linalg.norm(self.points - self.points[-1], axis=1)
        away = np.flatnonzero(gaps_m > PLACE_M)
        since = away[-1] + 1 if len(away) else 0
        if len(self.path) - 1 - self.steps[since] < STUCK_STEPS:
            return None
        while since + 1 < len(gaps_m) and gaps_m[since] - gaps_m[since + 1] > 0.8 * SPACING_M:
            since += 1  # it is still walking freely towards that place
        return int(self.steps[since]) if len(self.path) - 1 - self.steps[since] >= STUCK_STEPS else None

    def _opening(self, off_m: np.ndarray, index: int) -> bool:
        return off_m[index] - off_m[index - 1] > 0.1 * (self.walked_m[index] - self.walked_m[index - 1])

    def _follow(self, route: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the distance to the part of the route not yet walked, and how much is walked."""
        along, columns = _along(route), np.arange(len(route))
        off_m, progress, reached = [], [], 0
        for first in range(0, len(self.points), 512):  # in blocks, so that memory stays bounded
            points, walked_m = self.points[first : first + 512], self.walked_m[first : first + 512]
            squares = (points**2).sum(axis=1)[:, None] + (route**2).sum(axis=1) - 2 * points @ route.T
            # A route that comes back on itself is not walked by standing next to its later part.
            credible = np.where(along <= 1.2 * walked_m[:, None] + OFF_M, squares, np.inf)
            nearest = np.where(credible.min(axis=1) <= OFF_M**2, credible.argmin(axis=1), 0)
            done = np.maximum(np.maximum.accumulate(nearest), reached)
            off_m.append(np.where(columns >= done[:, None], squares, np.inf).min(axis=1))
            progress.append(done)
            reached = done[-1]
        return np.sqrt(np.concatenate(off_m).clip(0)), along[np.concatenate(progress)]


def _along(points: np.ndarray) -> np.ndarray:
    along = np.zeros(len(points))
    along[1:] = np.sqrt(((points[1:] - points[:-1]) ** 2).sum(axis=1)).cumsum()
    return along
