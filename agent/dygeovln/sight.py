"""Perception as a stream: each frame meets the one before it."""

import hashlib
from collections.abc import MutableMapping

import numpy as np
import torch

from ...recordings.geometry import Lens
from ..devices import fast_math, to_device
from .motion import polish
from .percept import Percept
from .perception import Perception, Seen


class Sight:
    geometry_tokens: torch.Tensor  # of the latest frame

    def __init__(self, perception: Perception) -> None:
        self._perception = perception
        self._previous: Seen | None = None

    @torch.no_grad()
    def __call__(self, rgb: np.ndarray, lens: Lens, depth_m: np.ndarray | None = None) -> Percept:
        frames, previous = self._perception.encode([rgb]), self._previous
        given = None if depth_m is None else to_device(depth_m)[None]
        with fast_math():
            self._previous = seen = self._perception.see(frames, lens, given)
            fused = self._perception(seen, previous or seen)
        percept, self.geometry_tokens = fused.percept(), fused.geometry.tokens[0]
        if previous is None:
            return percept._replace(motion=np.zeros(3))  # the first camera is the origin by definition
        geometry = fused.geometry
        motion = polish(geometry.motion.best, geometry.local_points, frames.colors, previous.geometric.colors)
        return percept._replace(motion=motion.numpy())


class RecallingSight:
    """The same percepts, without the backbone's cost for two frames that `known` has met in that order."""

    def __init__(self, perception: Perception, known: MutableMapping[bytes, Percept]) -> None:
        self._sight, self._known = Sight(perception), known
        self._last_digest = b""
        self._skipped: np.ndarray | None = None  # the last frame, if `_sight` has not seen it

    def __call__(self, rgb: np.ndarray, hfov_deg: float) -> Percept:
        digest = hashlib.sha1(rgb.tobytes()).digest()
        key, self._last_digest = self._last_digest + digest, digest
        if key in self._known:
            self._skipped = rgb
            return self._known[key]
        if self._skipped is not None:
            self._sight(self._skipped, hfov_deg)
        self._skipped, self._known[key] = None, self._sight(rgb, hfov_deg)
        return self._known[key]
