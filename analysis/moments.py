"""The steps of an episode that are worth a look."""

from collections.abc import Sequence

import numpy as np

from ..recordings.runs import Moment, Result
from .failures import last_step
from .walks import Walk

ENDINGS = {
    "stop": "Stops", "max_steps": "Runs out of steps", "gave_up": "Gives up",
    "forced": "Is stopped by the evaluator", "unparsed": "Is stopped by an unparsed reply",
}  # fmt: skip


def moments(result: Result) -> list[Moment]:
    """In the order of their steps. A row of collisions or contacts is one moment."""
    found = [
        *_spells(result.collisions, "collision", "Collides"),
        *_spells(result.contacts, "contact", "Touches a person"),
    ]
    if result.path:
        walk = Walk(result.path)
        departure = walk.departure(result.reference) if result.reference else None
        marks = (
            (departure, "departure", "Leaves the reference path"),
            (walk.loop, "loop", "Begins a loop"),
            (walk.stuck, "stuck", "Gets stuck"),
        )
        found += [Moment(step, kind, text) for step, kind, text in marks if step is not None]
        found += _closest(result, walk)
    if result.path or result.steps:
        found.append(Moment(last_step(result), "end", ENDINGS.get(result.stop_reason or "", "Ends")))
    last = last_step(result)
    return sorted((Moment(min(m.step, last), m.kind, m.text) for m in found), key=lambda moment: moment.step)


def parting_step(a: Result, b: Result) -> tuple[int, int] | None:
    """The step in each at which two walks part for good, or None if they never do or a path is unknown.

    Paths are compared and not clocks, so one agent may be slower, or turn in smaller steps, than the other.
    """
    if not (a.path and b.path):
        return None
    walk_a, walk_b = Walk(a.path), Walk(b.path)
    partings = []
    if (step := walk_a.departure(b.path)) is not None:
        partings.append((step, _step_at(walk_b, walk_a, step)))
    if (step := walk_b.departure(a.path)) is not None:
        partings.append((_step_at(walk_a, walk_b, step), step))
    return min(partings, key=sum, default=None)


def _step_at(walk: Walk, other: Walk, step: int) -> int:
    """When a walk is where the other is at that step. Of several visits, the one after as long a walk."""
    walked_m = other.walked_m[np.searchsorted(other.steps, step)]
    gaps_m = np.linalg.norm(walk.points - other.path[step], axis=1)
    return int(walk.steps[np.argmin(gaps_m + 0.1 * abs(walk.walked_m - walked_m))])


def _closest(result: Result, walk: Walk) -> list[Moment]:
    if result.distances_m:
        distances_m, how = np.array(result.distances_m), ""
    elif result.goal is not None:
        distances_m, how = np.linalg.norm(walk.path - result.goal, axis=1), " in a straight line"
    else:
        return []
    step = int(distances_m.argmin())
    return [Moment(step, "closest", f"Closest to the goal: {distances_m[step]:.1f} m{how}")]


def _spells(steps: Sequence[int], kind: str, text: str) -> list[Moment]:
    rows = np.split(np.array(steps, int), np.flatnonzero(np.diff(steps) > 1) + 1) if steps else []
    return [
        Moment(int(row[0]), kind, text if len(row) == 1 else f"{text} for {len(row)} steps") for row in rows
    ]
