"""The decoder's KV cache: a sliding window of whole frames, and a pruned memory of the older ones (Eq. 5)."""

import numpy as np

from ...recordings.schema import Fate, MemoryChange, is_kept
from ..settings import Settings
from .pruning import Candidates, Verdict, prune, voxel_levels


class Memory:
    """Memory tokens, then the window's, in ascending order of id.

    `cache` holds one row a token. A row depends on its own frame alone, so eviction leaves the others exact.
    """

    tokens: Candidates
    cache: np.ndarray
    fates: np.ndarray
    judged: tuple[np.ndarray, Verdict] | None = None  # the ids that this step's pruning judged, and how

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._frames = 0
        self._window_start = 0
        self._frame_size = 0

    @property
    def frames(self) -> np.ndarray:
        """The step at which each token was seen."""
        return self.tokens.ids // self._frame_size

    def add(
        self, points: np.ndarray, depth_m: np.ndarray, norms: np.ndarray, cache: np.ndarray
    ) -> MemoryChange:
        """Append one frame's tokens, and say what became of older ones."""
        size = self._frame_size = len(points)
        ids = np.arange(size, dtype=np.int32) + self._frames * size
        tokens = Candidates(ids, points, depth_m, self.levels(depth_m), norms)
        fates = np.full(size, Fate.WINDOW, np.uint8)
        if self._frames:
            tokens = Candidates(*map(np.concatenate, zip(self.tokens, tokens, strict=True)))
            cache, fates = np.concatenate((self.cache, cache)), np.concatenate((self.fates, fates))
        self.tokens, self.cache, self.fates = tokens, cache, fates
        self._frames, self.judged = self._frames + 1, None
        if not self._settings.pruning or self._frames - self._window_start < 2 * self._settings.window:
            return MemoryChange(ids[:0], fates[:0], ids[:0])
        return self._slide()

    def levels(self, depth_m: np.ndarray) -> np.ndarray:
        """The voxel level of each token of one frame."""
        return voxel_levels(depth_m) if self._settings.adaptive else np.zeros(len(depth_m), np.int8)

    def _slide(self) -> MemoryChange:
        self._window_start += self._settings.window
        past = np.searchsorted(self.tokens.ids, self._window_start * self._frame_size)
        verdict = prune(
            Candidates(*(column[:past] for column in self.tokens)), self._frame_size, self._settings
        )
        self.judged = self.tokens.ids[:past], verdict
        changed = np.flatnonzero(verdict.fates != self.fates[:past])
        change = MemoryChange(self.tokens.ids[changed], verdict.fates[changed], verdict.displaced_by[changed])
        self.fates[:past] = verdict.fates
        kept = is_kept(self.fates)
        self.tokens = Candidates(*(column[kept] for column in self.tokens))
        self.cache, self.fates = self.cache[kept], self.fates[kept]
        return change
