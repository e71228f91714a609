"""A memory with tokens taken out or put back by hand, for a what-if."""

from collections.abc import Sequence

import numpy as np

from ...recordings.schema import Change, Fate, MemoryChange
from ..settings import Settings
from .memory import Memory
from .pruning import Candidates


class EditedMemory(Memory):
    """Pruning goes on as if nothing had been touched. Only what the decoder reads is edited, and for good."""

    def __init__(self, settings: Settings, changes: Sequence[Change]) -> None:
        super().__init__(settings)
        self._unedited, self._changes = Memory(settings), changes
        self._wanted = [token for change in changes for token in change.restored]
        self._spare: list[list[np.ndarray]] = []  # of each frame, the tokens that will be restored
        self._edits: dict[int, Fate] = {}

    def add(
        self, points: np.ndarray, depth_m: np.ndarray, norms: np.ndarray, cache: np.ndarray
    ) -> MemoryChange:
        pruned, size = self._unedited.add(points, depth_m, norms, cache), len(points)
        columns = *self._unedited.tokens, self._unedited.cache
        is_wanted = np.isin(columns[0][-size:], self._wanted)
        self._spare.append([column[-size:][is_wanted] for column in columns])
        new: dict[int, Fate] = {}
        for change in self._changes:
            if change.step == self._frames:
                new |= dict.fromkeys(change.removed, Fate.REMOVED)
                new |= dict.fromkeys(change.restored, Fate.RESTORED)
        self._edits |= new
        self._frames, self._frame_size = self._frames + 1, size

        spare = [np.concatenate(parts) for parts in zip(*self._spare, strict=True)]
        untouched = ~np.isin(columns[0], [*self._edits])
        restored = np.isin(spare[0], [token for token, fate in self._edits.items() if fate == Fate.RESTORED])
        rows = [np.concatenate([a[untouched], b[restored]]) for a, b in zip(columns, spare, strict=True)]
        *tokens, self.cache = (column[np.argsort(rows[0])] for column in rows)
        self.tokens = Candidates(*tokens)

        stands = ~np.isin(pruned.ids, [*self._edits])
        return MemoryChange(
            np.append(pruned.ids[stands], np.array([*new], np.int32)),
            np.append(pruned.fates[stands], np.array([*new.values()], np.uint8)),
            np.append(pruned.displaced_by[stands], np.full(len(new), -1, np.int32)),
        )
