"""What is frozen of DyGeoVLN on a VLM, frame by frame. Training and the agent both go through it."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from ...recordings.geometry import patch_points, transform
from ...recordings.schema import Decision, FrameTokens
from ..depth_sources import depth_source
from ..devices import to_numpy
from ..dygeovln.memory import Memory
from ..real.fed_dgfm import FedSight
from ..settings import Settings
from .model import Model


class Glimpse(NamedTuple):
    tokens: Tensor  # (rows, columns, width), before fusion
    geometry: Tensor  # (TOKENS, DGFM's width)
    decision: Decision  # with depth, pose, tokens and what pruning did


class Stream:
    """Pruning judges a token by its 2D feature, which training does not change."""

    def __init__(self, model: Model, settings: Settings, hfov_deg: float) -> None:
        self._model, self._hfov_deg = model, hfov_deg
        self._sight, self.memory = FedSight(model.perception, hfov_deg), Memory(settings)
        self._estimate = depth_source(name) if (name := model.config.depth_model) else None

    def add(self, rgb: np.ndarray) -> Glimpse:
        self._sight.depth_m = self._estimate(rgb, self._hfov_deg) if self._estimate else None
        (depth_m, camera), tokens = self._sight.track(rgb), self._model.see(rgb)
        local = patch_points(depth_m, tokens.shape[:2], self._hfov_deg)
        norms = to_numpy(tokens.float().norm(dim=2))
        points = transform(camera, local).astype(np.float32)
        flat = points.reshape(-1, 3)
        change = self.memory.add(flat, local[..., 2].ravel(), norms.ravel(), flat[:, :0])
        decision = Decision(
            depth_m=depth_m, agent_from_camera=camera, tokens=FrameTokens(points, norms), memory=change
        )
        return Glimpse(tokens, self._sight.geometry_tokens, decision)
