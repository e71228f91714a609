"""Scores for episodes whose files hold a path and no metrics."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..recordings.runs import Result
from .metrics import ndtws, score
from .walks import densify


def measure(results: Sequence[Result]) -> list[Result]:
    """Path length is exact, and so is nDTW against a ground-truth walk. The rest go into `estimates`.

    Without the scene, a distance to the goal is a straight line, which is never longer than the geodesic.
    """
    measured = list(results)
    paths = {i: np.array(r.path, float) for i, r in enumerate(results) if r.path and not r.metrics}
    by_radius = defaultdict(list)
    for index in paths:
        if results[index].reference:
            by_radius[results[index].success_m].append(index)
    fidelity = {}
    for success_m, indexes in by_radius.items():
        references = [_true_walk(results[index]) for index in indexes]
        fidelity |= zip(indexes, ndtws([paths[i] for i in indexes], references, success_m), strict=True)
    for index, path in paths.items():
        measured[index] = _measure(results[index], path, fidelity.get(index))
    return measured


def _true_walk(result: Result) -> np.ndarray:
    reference = np.array(result.reference, float)
    return densify(reference) if result.waypoints_only else reference


def _measure(result: Result, path: np.ndarray, fidelity: float | None) -> Result:
    distances_m = None
    if result.goal is not None:
        ends = np.linalg.norm(path - result.goal, axis=1)
        distances_m = [result.shortest_m or ends[0], ends.min(), ends[-1]]  # all that the scores need
    stopped = result.stop_reason not in ("max_steps", "gave_up")
    scores = score(path, stopped=stopped, success_m=result.success_m, distances_m=distances_m)
    metrics = {"tl": scores.pop("tl")}
    del scores["sr_3m"]
    if fidelity is not None:
        (scores if result.waypoints_only else metrics)["ndtw"] = fidelity
        scores["sdtw"] = scores["sr"] and fidelity
    known = {name: float(value) for name, value in scores.items() if value is not None}
    return replace(result, metrics=metrics, estimates=known)
