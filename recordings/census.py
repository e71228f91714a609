"""What has become of every token, at one step."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Sequence

import numpy as np

from .schema import Fate, MemoryChange

FACTORS = ("magnitude", "range", "spread", "recency")


@dataclass(frozen=True)
class Census:
    """Each array is indexed by token id. The last two are not recorded: the pruning lab works them out."""

    fates: np.ndarray  # (N,) uint8
    displaced_by: np.ndarray  # (N,) token id, or -1
    since: np.ndarray  # (N,) the step that gave it this fate
    voxel_m: np.ndarray | None = None  # (N,) the edge of the voxel that it competes for
    factors: np.ndarray | None = None  # (N, FACTORS) when it was last judged; NaN if it never was


def take_census(changes: Sequence[MemoryChange | None], frame_size: int) -> Census:
    """After the last of these steps."""
    count = len(changes) * frame_size
    since = np.arange(len(changes), dtype=np.int32).repeat(frame_size)
    census = Census(np.full(count, Fate.WINDOW, np.uint8), np.full(count, -1, np.int32), since)
    for step, change in enumerate(changes):
        if change is not None and len(change.ids):
            census.fates[change.ids], census.displaced_by[change.ids] = change.fates, change.displaced_by
            census.since[change.ids] = step
    return census
