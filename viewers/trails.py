"""Which pieces of a walk are drawn, in the 3D view and on the map."""

import numpy as np

from .track import voxel_keys

RECENT = 200  # moves, which are all drawn
CELL_M = 0.4


def segments(path: np.ndarray) -> np.ndarray:
    """(N, 2, 3) line segments along a path, leaving out where it stands still."""
    return np.stack([path[:-1], path[1:]], axis=1)[(path[:-1] != path[1:]).any(axis=1)]


def trail(path: np.ndarray) -> np.ndarray:
    """The same, but an older pass is left out where a later one covers it. Laps then cost nothing more."""
    moves = segments(path)
    cells = voxel_keys(moves.mean(axis=1), CELL_M)
    passes = np.cumsum(np.diff(cells, prepend=cells[:1]) != 0)
    newest = passes[::-1][np.unique(cells[::-1], return_index=True)[1]]
    return moves[np.isin(passes, newest) | (np.arange(len(moves)) >= len(moves) - RECENT)]
