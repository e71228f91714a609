"""The shape of one walk: where it leaves a route, where it begins to loop, and where it gets stuck."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from .metrics import arrivals

SPACING_M = 0.25
TURN = math.radians(15)
MAX_ROUTE_POINTS = 4000  # longer routes and walks are sampled more coarsely
MAX_LOOP_POINTS = 1000
BLOCK = 512  # points followed at once, so that memory stays bounded
DRIFT = 0.18  # metres off the route for each metre walked
OFF_M = 1.5  # farther than this from the rest of the route is off it
FAR_M = 3.0  # and going this far is a lasting departure, even if it comes back
LOOP_M = 2.5  # the least walk between two visits to a place that makes a loop
LOOP_SHARE = 0.25
PLACE_M = 0.5
STUCK_STEPS = 25


def densify(points: np.ndarray) -> np.ndarray:
    """Points along the same line, about `SPACING_M` apart, and with its corners."""
    along = _along(points)
    counts = np.ceil((along[1:] - along[:-1]) / SPACING_M - 0.2).clip(0).cumsum()
    if len(counts) and 0 < counts[-1] < MAX_ROUTE_POINTS:
        marks = np.interp(np.arange(counts[-1] + 1), np.append(0, counts), along)
    else:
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
        """Where it begins to stray, the first time that it goes far, gets no farther along, or loops."""
        dense = densify(np.array(route, float))
        off_m, progress_m = self._follow(dense)
        strays = []
        if off_m.max() > OFF_M:
            spells = np.flatnonzero(np.diff(off_m > OFF_M, prepend=False, append=False)).reshape(-1, 2)
            strays = [
                first
                for first, after in spells
                if off_m[first:after].max() > FAR_M or progress_m[-1] - progress_m[first] < OFF_M
            ]
        if self._circuit:
            begins, closes = self._circuit
            if off_m[begins:closes].max() > PLACE_M:  # or else the route itself loops there
                strays.append(begins + np.argmax(off_m[begins:closes] > 0.8 * off_m[begins:closes].max()))
        if not strays:
            return None
        # The gap began to open where it was least, allowing for drift.
        until = min(strays) + 1
        place = int((off_m[:until] - DRIFT * self.walked_m[:until]).argmin())
        # Where the route turns too, positions do not tell which turn was first wrong. Take the middle.
        return int(self.steps[place]) + self._due_turns(place, dense, progress_m[place]) // 2

    def _due_turns(self, place: int, route: np.ndarray, progress_m: float) -> int:
        """How many of its turns on the spot at a place the route itself asks for."""
        corner = int(abs(_along(route) - progress_m).argmin())
        if place == len(self.points) - 1 or not 0 < corner < len(route) - 1:
            return 0
        (x, _, z), (u, _, w) = route[corner] - route[corner - 1], route[corner + 1] - route[corner]
        angle = abs(math.atan2(x * w - z * u, x * u + z * w))
        return min(round(angle / TURN), int(self.steps[place + 1] - self.steps[place]) - 1)

    @property
    def loop(self) -> int | None:
        """Where its first circuit begins."""
        return self._circuit and int(self.steps[self._circuit[0]])

    @cached_property
    def _circuit(self) -> tuple[int, int] | None:
        """The two points of its first circuit, if it ends on one or much of its walk repeats itself.

        Turning round and walking back is no circuit: a place must be passed again, and not the other way.
        """
        stride = len(self.points) // MAX_LOOP_POINTS + 1
        points, walked_m = self.points[::stride], self.walked_m[::stride]
        near = _squared_gaps(points[1:], points[1:]) < PLACE_M**2
        later, earlier = (near & (walked_m[1:, None] - walked_m[1:] >= LOOP_M)).nonzero()
        if not len(later):
            return None
        moves = points[1:] - points[:-1]
        lengths_m = np.linalg.norm(moves, axis=1)
        onward = (moves[later] * moves[earlier]).sum(axis=1) > -0.5 * lengths_m[later] * lengths_m[earlier]
        later, earlier = later[onward], earlier[onward]
        repeated_m = lengths_m[np.unique(later)].sum()
        if len(moves) - 1 not in later and repeated_m < max(LOOP_M, LOOP_SHARE * walked_m[-1]):
            return None
        return int(earlier[0] + 1) * stride, int(later[0] + 1) * stride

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

    def _follow(self, route: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each point, the distance to the part of the route not yet walked, and how much is walked."""
        along, columns = _along(route), np.arange(len(route))
        ahead = np.concatenate([route[1:] - route[:-1], route[-1:] - route[-2:-1]])
        ahead /= np.linalg.norm(ahead, axis=1, keepdims=True).clip(1e-9)
        off_m, progress_m = [], [np.zeros(1)]
        for first in range(0, len(self.points), BLOCK):
            points, walked_m = self.points[first : first + BLOCK], self.walked_m[first : first + BLOCK]
            squares = _squared_gaps(points, route)
            # A route that comes back on itself is not walked by standing next to its later part.
            credible = np.where(along <= 1.2 * walked_m[:, None] + OFF_M, squares, np.inf)
            near = credible.argmin(axis=1)
            past_m = ((points - route[near]) * ahead[near]).sum(axis=1).clip(-SPACING_M, SPACING_M)
            at_m = np.where(credible.min(axis=1) <= OFF_M**2, along[near] + past_m, 0)
            done_m = np.maximum.accumulate(at_m).clip(progress_m[-1][-1], along[-1])
            rest = along.searchsorted(done_m, side="right") - 1
            near = np.where(columns >= rest[:, None], squares, np.inf).argmin(axis=1)
            offsets = points - route[near]
            past_m = (offsets * ahead[near]).sum(axis=1).clip(-SPACING_M, SPACING_M)
            past_m = past_m.clip(done_m - along[near], along[-1] - along[near])
            off_m.append(np.linalg.norm(offsets - past_m[:, None] * ahead[near], axis=1))
            progress_m.append(done_m)
        return np.concatenate(off_m), np.concatenate(progress_m[1:])


def _squared_gaps(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    return (these * these).sum(axis=1)[:, None] + (those * those).sum(axis=1) - 2 * these @ those.T


def _along(points: np.ndarray) -> np.ndarray:
    along = np.zeros(len(points))
    along[1:] = np.sqrt(((points[1:] - points[:-1]) ** 2).sum(axis=1)).cumsum()
    return along
