"""The standard navigation metrics of one episode, as VLN-CE defines them."""

import math
from collections.abc import Sequence

import numpy as np

METRICS = ("sr", "sr_3m", "osr", "spl", "ne", "ndtw", "sdtw", "tl", "tcr", "cr")
RATES = ("sr", "sr_3m", "osr", "cr")  # each 0 or 1 for an episode
Score = dict[str, float | None]


def score(
    path: np.ndarray,
    *,
    stopped: bool,
    success_m: float,
    distances_m: Sequence[float] | None = None,
    reference: np.ndarray | None = None,
    contacts: int | None = None,
) -> Score:
    """Every one of `METRICS`, or None where what it needs is not given.

    `path` is (N, 3), from the start to the final position, and `distances_m` is the geodesic distance to the
    goal from each of those. `stopped` says that the agent chose to stop. `contacts` counts the steps at which
    it touched a person.
    """
    length_m = path_length(path)
    result: Score = dict.fromkeys(METRICS) | {"tl": length_m}
    fidelity = None if reference is None else ndtw(path, reference, success_m)
    result["ndtw"] = fidelity
    if distances_m is not None:
        shortest_m, final_m = distances_m[0], distances_m[-1]
        success = float(stopped and final_m < success_m)
        result |= {
            "sr": success,
            "sr_3m": float(stopped and final_m < 3),
            "osr": float(min(distances_m) < success_m),
            "spl": success * shortest_m / length_m if length_m > shortest_m else success,
            "ne": float(final_m) if math.isfinite(final_m) else None,
            "sdtw": None if fidelity is None else success * fidelity,
        }
    if contacts is not None:
        result |= {"tcr": float(contacts), "cr": float(contacts > 0)}
    return result


def path_length(path: np.ndarray) -> float:
    return float(np.linalg.norm(np.diff(path, axis=0), axis=1).sum())


def ndtw(path: np.ndarray, reference: np.ndarray, success_m: float) -> float:
    """Normalised dynamic time warping, computed exactly. A turn on the spot adds no point to the path."""
    moved = np.r_[True, np.diff(path, axis=0).any(axis=1)]
    costs = np.linalg.norm(path[moved, None] - reference[None], axis=-1)
    best = np.cumsum(costs[0])
    for row in costs[1:]:
        # Entering this row at column k and going along it to j costs entry[k] + along[j] - along[k].
        entry = row + np.minimum(best, np.r_[np.inf, best[:-1]])
        along = np.cumsum(row)
        best = along + np.minimum.accumulate(entry - along)
    return math.exp(-max(best[-1], 0.0) / (success_m * len(reference)))


def ha_vln_score(collided_steps: int, allowance: int, success: bool) -> Score:
    """HA-VLN's own TCR, CR and SR. Walls count as well as people, beyond an allowance for the episode."""
    excess = max(0, collided_steps - allowance)
    return {"tcr": float(excess), "cr": float(excess > 0), "sr": float(success and excess == 0)}
