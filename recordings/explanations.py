"""What a replay can tell about one decision. None of it is stored, as a replay gives it again."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .schema import Attention


@dataclass(frozen=True)
class Explanation:
    step: int
    heads: list[list[Attention]]  # by layer, then by head
    shares: np.ndarray  # (step + 1, layers, heads, 4): `Attention.shares` at every step so far
    fusion: np.ndarray  # (tokens, tokens): the attention of this frame's 2D tokens on its geometry tokens
    global_points: np.ndarray  # (tokens, 3): those of DGFM's global head, in the previous camera's frame


@dataclass(frozen=True)
class Causes:
    """How far the likeliest action's probability falls when one thing is left out. It can also rise."""

    step: int
    action: int
    probability: float
    words: np.ndarray  # (words,)
    frames: np.ndarray  # (step + 1,): without all that is kept of that frame
    regions: np.ndarray  # (rows, columns): without the tokens, of any frame, in that part of the view
