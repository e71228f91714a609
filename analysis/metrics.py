"""The standard navigation metrics of one episode, as VLN-CE defines them."""

import math
from collections.abc import Sequence

import numpy as np

METRICS = ("sr", "sr_3m", "osr", "spl", "ne", "ndtw", "sdtw", "tl", "tcr", "cr")
LABELS = {
    "sr": "SR", "sr_3m": "SR, 3 m", "arrived": "Arrived", "osr": "OSR", "spl": "SPL", "ospl": "Oracle SPL",
    "ne": "NE, m", "ndtw": "nDTW", "sdtw": "SDTW", "tl": "TL, m", "tcr": "TCR", "cr": "CR",
    "collisions": "Collisions", "steps": "Steps",
}  # fmt: skip
BATCH_POINTS = 8192  # of the references that are warped at once: few enough to stay in the cache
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


def arrivals(path: np.ndarray) -> np.ndarray:
    """The steps at which the position is new: a turn on the spot adds none."""
    moved = np.ones(len(path), bool)
    moved[1:] = (path[1:] != path[:-1]).any(axis=1)
    return moved.nonzero()[0]


def ndtw(path: np.ndarray, reference: np.ndarray, success_m: float) -> float:
    """Normalised dynamic time warping, computed exactly. A turn on the spot adds no point to the path."""
    return ndtws([path], [reference], success_m)[0]


def ndtws(paths: Sequence[np.ndarray], references: Sequence[np.ndarray], success_m: float) -> list[float]:
    """`ndtw` of many pairs at once."""
    walks = [path[arrivals(path)] for path in paths]
    waiting = sorted(range(len(walks)), key=lambda index: -len(references[index]))
    costs = np.empty(len(walks))
    while waiting:
        size = max(1, BATCH_POINTS // len(references[waiting[0]]))
        batch, waiting = sorted(waiting[:size], key=lambda index: -len(walks[index])), waiting[size:]
        costs[batch] = _warp([walks[index] for index in batch], [references[index] for index in batch])
    return np.exp(-costs.clip(0) / (success_m * np.array([len(each) for each in references]))).tolist()


def _warp(walks: list[np.ndarray], references: list[np.ndarray]) -> np.ndarray:
    """The DTW cost of each pair. The walks come longest first, so those still going are always a prefix."""
    lengths, widths = np.array([len(walk) for walk in walks]), np.array([len(each) for each in references])
    points, firsts = np.concatenate(walks).T, np.cumsum(lengths) - lengths
    padded = np.zeros((3, len(walks), widths.max()))
    for index, reference in enumerate(references):
        padded[:, index, : len(reference)] = reference.T
    best = np.full((len(walks), widths.max() + 1), np.inf)  # column 0 stands before the reference
    best[:, 0] = 0
    for step in range(lengths[0]):
        going = np.count_nonzero(lengths > step)
        offsets = padded[:, :going] - points[:, firsts[:going] + step, None]
        row = np.sqrt(np.einsum("kij,kij->ij", offsets, offsets))
        # Entering this row at column k and going along it to j costs entry[k] + along[j] - along[k].
        entry = row + np.minimum(best[:going, 1:], best[:going, :-1])
        along = np.cumsum(row, axis=1)
        best[:going, 1:] = along + np.minimum.accumulate(entry - along, axis=1)
        best[:, 0] = np.inf
    return best[np.arange(len(walks)), widths]


def ha_vln_score(collided_steps: int, allowance: int, success: bool) -> Score:
    """HA-VLN's own TCR, CR and SR. Walls count as well as people, beyond an allowance for the episode."""
    excess = max(0, collided_steps - allowance)
    return {"tcr": float(excess), "cr": float(excess > 0), "sr": float(success and excess == 0)}
