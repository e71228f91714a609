"""DyGeoVLN's Algorithm 1: adaptive-resolution, occupancy-aware token pruning, in NumPy alone."""

import math
from typing import NamedTuple

import numpy as np

from ...recordings.schema import Fate, is_kept
from ..settings import Settings

LEVELS = 3  # voxel edges are voxel_m * 2**level
TYPICAL_DEPTH_M = 2.5
DEPTH_BANDS_M = (2.0, 4.5)  # near, middle and far tokens


class Candidates(NamedTuple):
    """Tokens in ascending order of id."""

    ids: np.ndarray  # (N,)
    points: np.ndarray  # (N, 3) in the agent frame; NaN without valid depth
    depth_m: np.ndarray  # (N,) from the camera that saw the token
    levels: np.ndarray  # (N,) from `voxel_levels`
    norms: np.ndarray  # (N,) feature magnitude


class Verdict(NamedTuple):
    fates: np.ndarray  # (N,) uint8
    displaced_by: np.ndarray  # (N,) token id, or -1
    factors: np.ndarray  # (N, 4) of importance, each from 0 to 1: magnitude, range, spread and recency


def voxel_levels(depth_m: np.ndarray) -> np.ndarray:
    """The voxel level of each token of one frame: the frame's scale times the token's depth band.

    The product is snapped to a power of two, so that voxels of different sizes nest.
    """
    valid = np.isfinite(depth_m)
    median_m = np.median(depth_m[valid]) if valid.any() else TYPICAL_DEPTH_M
    frame_scale = np.clip(median_m / TYPICAL_DEPTH_M, 0.5, 2.0)
    levels = np.digitize(depth_m, DEPTH_BANDS_M) + np.round(np.log2(frame_scale))
    return np.clip(levels, 0, LEVELS - 1).astype(np.int8)


def voxel_keys(points: np.ndarray, levels: np.ndarray | int, voxel_m: float) -> np.ndarray:
    """One integer for each (level, x, y, z)."""
    levels = np.broadcast_to(levels, len(points)).astype(np.int64)
    cells = (np.floor(np.nan_to_num(points) / voxel_m).astype(np.int64) >> levels[:, None]) & 0xFFFFF
    return levels << 60 | cells[:, 0] << 40 | cells[:, 1] << 20 | cells[:, 2]


def prune(tokens: Candidates, frame_size: int, settings: Settings) -> Verdict:
    """Judge the tokens of past frames, `frame_size` to a whole frame.

    The paper smooths last, which can empty a frame that completion just filled. So we smooth first.
    """
    frames = tokens.ids // frame_size
    fates, displaced_by = np.full(len(frames), Fate.NO_DEPTH, np.uint8), np.full(len(frames), -1, np.int32)
    if len(frames) == 0:
        return Verdict(fates, displaced_by, np.empty((0, 4)))
    keys = voxel_keys(tokens.points, tokens.levels, settings.voxel_m)
    verdict = Verdict(fates, displaced_by, _factors(tokens, frames, keys))
    _select(tokens, frames, keys, verdict, settings)
    _cover(tokens, keys, verdict, settings.voxel_m)
    if settings.smoothing:
        _smooth(frames, frame_size, verdict.fates)
    floor = math.ceil(settings.keep_ratio * frame_size)
    _complete(frames, _importance(verdict.factors, settings), floor, verdict.fates)
    if settings.budget is not None:
        _fit_budget(frames, settings.budget, verdict.fates)
    verdict.displaced_by[~np.isin(verdict.fates, (Fate.DISPLACED, Fate.COVERED_BY_FINER))] = -1
    return verdict


def _select(
    tokens: Candidates, frames: np.ndarray, keys: np.ndarray, verdict: Verdict, settings: Settings
) -> None:
    """Each voxel keeps its `top_k` best tokens: the latest, or the best by recency and proximity."""
    valid = np.flatnonzero(np.isfinite(tokens.points).all(axis=1))
    score = frames if settings.rule == "latest" else _unit(frames) + _unit(-tokens.depth_m)
    rank, best = _rank_within(keys[valid], score[valid])
    verdict.fates[valid] = np.where(rank < settings.top_k, Fate.REPRESENTS_VOXEL, Fate.DISPLACED)
    verdict.displaced_by[valid] = tokens.ids[valid[best]]


def _cover(tokens: Candidates, keys: np.ndarray, verdict: Verdict, voxel_m: float) -> None:
    """Near and far views of a surface never share a key, so a finer survivor ousts its coarse voxel."""
    for level in range(1, LEVELS):
        standing = verdict.fates == Fate.REPRESENTS_VOXEL
        finer = np.flatnonzero(standing & (tokens.levels < level))
        coarse = np.flatnonzero(standing & (tokens.levels == level))
        parents, first = np.unique(voxel_keys(tokens.points[finer], level, voxel_m), return_index=True)
        covered = coarse[np.isin(keys[coarse], parents)]
        verdict.fates[covered] = Fate.COVERED_BY_FINER
        verdict.displaced_by[covered] = tokens.ids[finer[first[np.searchsorted(parents, keys[covered])]]]


def _smooth(frames: np.ndarray, frame_size: int, fates: np.ndarray) -> None:
    """A majority vote at each patch, in every whole frame that has whole neighbours.

    Frames that an earlier pass thinned take no part: voting on them again and again would erode them.
    """
    numbers, starts, counts = np.unique(frames, return_index=True, return_counts=True)
    whole = {
        n: slice(s, s + frame_size)
        for n, s, c in zip(numbers, starts, counts, strict=True)
        if c == frame_size
    }
    kept = is_kept(fates)
    for number, own in whole.items():
        if number - 1 in whole and number + 1 in whole:
            votes = kept[own].astype(int) + kept[whole[number - 1]] + kept[whole[number + 1]]
            fates[own][kept[own] & (votes < 2)] = Fate.SMOOTHED_AWAY
            fates[own][~kept[own] & (votes >= 2) & (fates[own] != Fate.NO_DEPTH)] = Fate.KEPT_BY_SMOOTHING


def _factors(tokens: Candidates, frames: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The paper's four factors. Recency is judged within a voxel, as within a frame it would be constant."""
    _, voxel, crowding = np.unique(keys, return_inverse=True, return_counts=True)
    newest = np.zeros(len(crowding), frames.dtype)
    np.maximum.at(newest, voxel, frames)
    raw = tokens.norms, -tokens.depth_m, 1 / crowding[voxel], frames - newest[voxel]
    return np.stack([*map(_unit, raw)], 1)


def _importance(factors: np.ndarray, settings: Settings) -> np.ndarray:
    weights = (
        settings.magnitude_weight,
        settings.range_weight,
        settings.spread_weight,
        settings.recency_weight,
    )
    return (factors * weights).sum(1)


def _complete(frames: np.ndarray, importance: np.ndarray, floor: int, fates: np.ndarray) -> None:
    """Bring each frame up to `floor` tokens, the most important first."""
    kept = is_kept(fates)
    rank, _ = _rank_within(frames, np.where(kept, np.inf, importance))
    fates[~kept & (rank < floor)] = Fate.KEPT_BY_COMPLETION


def _fit_budget(frames: np.ndarray, budget: int, fates: np.ndarray) -> None:
    """Drop whole frames, those that represent the fewest voxels first and the oldest one last."""
    kept = is_kept(fates)
    _, frame = np.unique(frames, return_inverse=True)
    worth = np.bincount(frame, fates == Fate.REPRESENTS_VOXEL).astype(float)
    worth[0] = np.inf
    order = np.argsort(worth, kind="stable")[::-1]
    dropped = order[np.cumsum(np.bincount(frame, kept)[order]) > budget]
    fates[kept & np.isin(frame, dropped)] = Fate.OVER_BUDGET


def _rank_within(groups: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each element's rank in its group (0 is the highest score, ties by index), and who has rank 0."""
    order = np.lexsort((-score, groups))
    group_start = np.searchsorted(groups[order], groups[order])
    rank, best = np.empty_like(order), np.empty_like(order)
    rank[order] = np.arange(len(order)) - group_start
    best[order] = order[group_start]
    return rank, best


def _unit(values: np.ndarray) -> np.ndarray:
    """Values rescaled to [0, 1], with NaN as 0."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    return np.nan_to_num((values - low) / max(1e-9, high - low))
