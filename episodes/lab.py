"""The pruning lab: the agent's own `Memory`, fed the tokens of a recording. No model is loaded."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..agent.dygeovln.memory import Memory
from ..agent.dygeovln.pruning import voxel_keys
from ..agent.settings import Settings
from ..recordings.assembly import frame_tokens
from ..recordings.census import FACTORS, Census, take_census
from ..recordings.geometry import transform
from ..recordings.recording import Recording
from ..recordings.schema import Fate, MemoryChange, is_kept

COVERAGE_M = 0.5
# One size of voxel and its latest token, with nothing put back and no budget.
FIXED_GRID = {
    "pruning": True,
    "adaptive": False,
    "rule": "latest",
    "top_k": 1,
    "smoothing": False,
    "keep_ratio": 0,
    "budget": None,
}


class Lab:
    """Prunes a recording under one choice of settings. Going on to a later step costs only the new ones."""

    def __init__(self, recording: Recording, settings: Settings) -> None:
        self.recording, self.settings = recording, settings
        self._size = math.prod(recording.token_grid)
        self._memory = Memory(settings)
        self._changes: list[MemoryChange] = []
        self._levels: list[np.ndarray] = []
        self._judged: list[tuple[int, np.ndarray, np.ndarray]] = []  # a step, ids, and their factors

    def census(self, index: int) -> Census:
        for step in range(len(self._changes), index + 1):
            self._add(step)
        census = take_census(self._changes[: index + 1], self._size)
        factors = np.full((len(census.fates), len(FACTORS)), np.nan, np.float16)
        for step, ids, values in self._judged:
            if step <= index:
                factors[ids] = values
        voxel_m = self.settings.voxel_m * 2.0 ** np.concatenate(self._levels[: index + 1])
        return replace(census, voxel_m=voxel_m, factors=factors)

    def _add(self, index: int) -> None:
        step = self.recording.without_image(index)
        tokens = (step.decision and step.decision.tokens) or frame_tokens(
            self.recording.token_grid, None, None, 0
        )
        points, memory = tokens.points.reshape(-1, 3), self._memory
        depth_m = depths_from(self.recording.camera(step), points)
        self._changes.append(memory.add(points, depth_m, tokens.norms.ravel(), points[:, :0]))
        self._levels.append(memory.levels(depth_m))
        if memory.judged:
            ids, verdict = memory.judged
            self._judged.append((index, ids, verdict.factors.astype(np.float16)))


def depths_from(camera: np.ndarray | None, points: np.ndarray) -> np.ndarray:
    """Of (N, 3) points, along the view of the camera that saw them. NaN without one."""
    if camera is None:
        return np.full(len(points), np.nan, np.float32)
    return transform(np.linalg.inv(camera), points)[:, 2].astype(np.float32)


@dataclass(frozen=True)
class Tally:
    """What a way of pruning leaves of the frames outside the window."""

    count: int
    coverage: float  # the share of the half-metre cells seen in those frames that still hold a token


def tallies(masks: dict[str, np.ndarray], points: np.ndarray, past: np.ndarray) -> dict[str, Tally]:
    """Of masks of kept tokens, over the same `past` tokens."""
    _, cells = np.unique(voxel_keys(points, 0, COVERAGE_M), return_inverse=True)
    seen = max(np.count_nonzero(np.bincount(cells[past])), 1)
    return {
        name: Tally(int((kept & past).sum()), np.count_nonzero(np.bincount(cells[kept & past])) / seen)
        for name, kept in masks.items()
    }


def uniform_frames(fates: np.ndarray, frame_size: int) -> np.ndarray:
    """The window and evenly spaced whole frames, with about as many tokens as `fates` keeps."""
    past = fates != Fate.WINDOW
    frames = round((is_kept(fates) & past).sum() / frame_size)
    chosen = np.linspace(0, past.sum() // frame_size - 1, frames).round()
    return ~past | np.isin(np.arange(len(fates)) // frame_size, chosen)


def rivals(census: Census, points: np.ndarray, token: int) -> np.ndarray:
    """The ids of all tokens that competed for this one's voxel: those of its size, and finer ones inside."""
    if census.voxel_m is None or not np.isfinite(points[token]).all():
        return np.array([token])
    cells = np.floor(points / census.voxel_m[token])
    return np.flatnonzero((cells == cells[token]).all(axis=1) & (census.voxel_m <= census.voxel_m[token]))
