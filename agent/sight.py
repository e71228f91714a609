"""Perception as a stream: each frame meets the one before it."""

import numpy as np
import torch

from .encoders import encode_frames, fast_math
from .motion import polish
from .percept import Percept
from .perception import Perception, Seen


class Sight:
    def __init__(self, perception: Perception) -> None:
        self._perception = perception
        self._previous: Seen | None = None

    @torch.no_grad()
    def __call__(self, rgb: np.ndarray, hfov_deg: float) -> Percept:
        frames, previous = encode_frames([rgb]), self._previous
        with fast_math():
            self._previous = seen = self._perception.see(frames, hfov_deg)
            fused = self._perception(seen, previous or seen)
        percept = fused.percept()
        if previous is None:
            return percept._replace(motion=np.zeros(3))  # the first camera is the origin by definition
        geometry = fused.geometry
        motion = polish(geometry.motion.best, geometry.local_points, frames.colors, previous.geometric.colors)
        return percept._replace(motion=motion.numpy())
