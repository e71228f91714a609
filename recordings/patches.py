"""A user's masks and attention, given as grids of patches, as tokens with ids."""

from __future__ import annotations

from typing import Any, Dict

import numpy as np

from . import given
from .errors import NavLensError
from .schema import Attention, Fate, MemoryChange

Grids = Dict[int, np.ndarray]  # by step


def by_step(name: str, value: Any, index: int, grid: tuple[int, ...] | None) -> Grids:
    """From this step's (rows, columns), a stack of the latest steps', or a mapping from step to grid."""
    if value is None:
        return {}
    if isinstance(value, dict):
        grids = {
            int(given.finite(f"A step of {name}", step, ())): given.weights(name, each, (None, None), ())
            for step, each in value.items()
        }
    else:
        stack = given.weights(name, value, (None, None), (None, None, None))
        stack = stack.reshape(-1, *stack.shape[-2:])
        grids = dict(enumerate(stack, index + 1 - len(stack)))
    for step, each in grids.items():
        grid = grid or each.shape
        if not 0 <= step <= index:
            raise NavLensError(f"{name} speaks of step {step}, and there are only steps 0 to {index}.")
        if each.ndim and each.shape != grid:
            raise NavLensError(f"{name} has a grid of {each.shape} patches, where the others have {grid}.")
    if grids and not grid:
        raise NavLensError(f"{name} needs a grid of rows and columns, for at least one step.")
    return {step: each if each.ndim else np.full(grid or (), each) for step, each in grids.items()}


def attention(instruction: str, words: np.ndarray | None, patches: Grids) -> Attention | None:
    """Weights that add up to less than 1 leave the rest to other tokens. More, and they are scaled."""
    if words is None and not patches:
        return None
    steps, none = sorted(patches), np.empty(0, np.float32)
    on_tokens = np.concatenate([none, *(patches[step].ravel() for step in steps)]).astype(np.float32)
    size = len(on_tokens) // max(len(steps), 1)
    ids = (np.array(steps, np.int32)[:, None] * size + np.arange(size, dtype=np.int32)).ravel()
    on_words = none if words is None else words.astype(np.float32)
    total = float(on_tokens.sum() + on_words.sum())
    scale, seen = 1 / max(total, 1), on_tokens > 0
    names = tuple(instruction.split()) if len(on_words) else ()
    return Attention(names, on_words * scale, ids[seen], on_tokens[seen] * scale, 1 - min(total, 1))


class Masks:
    """Remembers each frame's mask, so that only changes are stored."""

    def __init__(self) -> None:
        self._fates: Grids = {}

    def change(self, kept: Grids) -> MemoryChange | None:
        if not kept:
            return None
        ids, fates = [], []
        for step, mask in kept.items():
            now = np.where(mask.ravel() > 0, Fate.MASKED_IN, Fate.MASKED_OUT).astype(np.uint8)
            changed = np.flatnonzero(now != self._fates.get(step, Fate.WINDOW))
            ids.append(changed + step * now.size)
            fates.append(now[changed])
            self._fates[step] = now
        flat = np.concatenate(ids).astype(np.int32)
        return MemoryChange(flat, np.concatenate(fates), np.full(len(flat), -1, np.int32))
