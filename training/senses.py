"""Two sources of percepts for the decoder's training: the real one, and one that is twenty times cheaper."""

from typing import Protocol

import numpy as np
from scipy.ndimage import uniform_filter

from ..agent.dygeovln.percept import Percept, token_depths
from ..agent.dygeovln.perception import Perception
from ..agent.dygeovln.sight import Sight
from ..agent.shapes import COLUMNS, DEPTH_SIZE, ROWS, TOKENS
from ..sim.simulator import Simulator
from .labels import CONCEPTS, Labels, true_motion


class Sense(Protocol):
    """One a walk."""

    def __call__(self, simulator: Simulator, labels: Labels) -> Percept: ...


class RealSense:
    def __init__(self, perception: Perception) -> None:
        self._sight = Sight(perception)

    def __call__(self, simulator: Simulator, labels: Labels) -> Percept:
        return self._sight(simulator.observe(), simulator.body.hfov_deg)


def spoilt_depth(depth_m: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """True depth with the errors of an estimate: a wrong scale, noise and soft edges."""
    sharp = np.log(depth_m * np.exp(rng.normal(0, 0.03))) + rng.normal(0, 0.02, DEPTH_SIZE)
    return np.exp((sharp + uniform_filter(sharp, 3)) / 2).astype(np.float32)


class NoisyLabels:
    """Ground truth, spoilt in the ways that perception errs. It needs no rendering and no backbone."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._before = None

    def __call__(self, simulator: Simulator, labels: Labels) -> Percept:
        rng, truth = self._rng, simulator.truth()
        slip = 10 if rng.random() < 0.02 else 1
        motion = true_motion(self._before or truth, truth) + slip * rng.normal(0, (0.008, 0.005, 0.003))
        self._before = truth

        depth_m = spoilt_depth(labels.depth_m, rng)
        category, color, room, doorway = np.split(labels.tokens, np.cumsum(CONCEPTS.sizes)[:-1], 1)
        category = self._confuse(category, 0.1, keep=3)
        doorway = np.clip(doorway * rng.uniform(0.6, 1.1, (TOKENS, 1)), 0, 1) * (rng.random() > 0.03)
        tokens = np.concatenate([category, self._confuse(color, 0.15), self._confuse(room, 0.45), doorway], 1)
        grid = tokens.reshape(ROWS, COLUMNS, -1).astype(np.float32)
        tokens = (0.8 * grid + 0.2 * uniform_filter(grid, 3, axes=(0, 1))).reshape(TOKENS, -1).clip(0, 1)
        doorway_depth_m = labels.doorway_depth_m * np.exp(rng.normal(0, 0.06))
        errors = np.exp(rng.normal(0, 0.03, TOKENS))
        token_depth_m = token_depths(depth_m, tokens[:, -1], doorway_depth_m) * errors
        return Percept(motion, depth_m, tokens, token_depth_m)

    def _confuse(self, shares: np.ndarray, chance: float, keep: int = 0) -> np.ndarray:
        """In this frame, mistake some classes partly for another. The first `keep` are never mistaken."""
        size = shares.shape[1]
        mistaken = self._rng.random(size) * (self._rng.random(size) < chance) * (np.arange(size) >= keep)
        confusion = np.diag(1 - mistaken)
        confusion[range(size), self._rng.integers(size, size=size)] += mistaken
        return shares @ confusion.astype(np.float32)
