"""Metric depth from one picture, for agents that are given it estimated."""

from collections.abc import Callable

import numpy as np
import torch

from .devices import fast_math, to_numpy
from .downloads import model_folder
from .loading import shipped

DepthSource = Callable[[np.ndarray, float], np.ndarray]  # of a picture and its field of view


def depth_source(model: str | None) -> DepthSource:
    """A metric Depth Anything, or else the small DyGeoVLN's depth head, which knows only our homes."""
    if model:
        from .real.depth_anything import DepthAnything

        estimate = DepthAnything(model_folder(model))
        return lambda rgb, _: estimate(rgb)
    perception = shipped("dygeovln").model.perception

    @torch.no_grad()
    def own(rgb: np.ndarray, hfov_deg: float) -> np.ndarray:
        frames = perception.encode([rgb])
        with fast_math():
            return to_numpy(perception.see(frames, hfov_deg).geometric.point_map[0, ..., 2])

    return own
