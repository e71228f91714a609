"""Which of the things in the 3D view a click has met."""

from dataclasses import dataclass

import numpy as np

AIM = 0.02  # how far a click may miss a mark, as a share of the view's height


@dataclass(frozen=True)
class Targets:
    kind: str
    values: np.ndarray  # (N,) what a click on each reports
    centres: np.ndarray  # (N, 3)
    radii_m: np.ndarray | float = 0.0  # of solid things, which hide what lies behind them


def pick(
    groups: list[Targets], origin: np.ndarray, direction: np.ndarray, fov: float
) -> tuple[str, int] | None:
    """From the first group that the ray meets: the nearest solid thing, or the mark nearest to the ray."""
    for group in groups:
        offsets = group.centres - origin
        along = offsets @ (direction / np.linalg.norm(direction))
        miss_m = np.sqrt(np.maximum(np.square(offsets).sum(axis=1) - along**2, 0))
        met = np.flatnonzero((along > 0.3) & (miss_m < np.maximum(group.radii_m, along * AIM * fov)))
        if len(met):
            order = along[met] if np.any(group.radii_m) else miss_m[met] / along[met]
            return group.kind, int(group.values[met[order.argmin()]])
    return None
