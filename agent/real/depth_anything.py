"""Metric depth from one picture."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from transformers import DepthAnythingForDepthEstimation
from transformers.utils import logging

from ...recordings.errors import NavLensError
from ..devices import device, dtype, to_numpy
from ..encoders import PATCH_PX, pixel_values
from . import DEPTH_MODEL

MOST_PATCHES = 80  # along a side


class DepthAnything:
    def __init__(self, name: Path) -> None:
        self._model = _load(name)

    @torch.no_grad()
    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        """The shorter side is scaled to the size that the model was trained at, as its authors do."""
        scale = self._model.config.backbone_config.image_size / min(rgb.shape[:2]) / PATCH_PX
        width, height = (min(round(side * scale), MOST_PATCHES) * PATCH_PX for side in rgb.shape[1::-1])
        _, normalised = pixel_values([rgb], (width, height))
        return to_numpy(self._model(normalised).predicted_depth[0])


@lru_cache(maxsize=2)
def _load(name: Path) -> Any:
    logging.disable_progress_bar()
    try:
        loaded: Any = DepthAnythingForDepthEstimation.from_pretrained(
            name, dtype=dtype(), use_safetensors=True, output_loading_info=True
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise NavLensError(f"{name} holds no whole model. Copy {DEPTH_MODEL} there again.") from error
    model, loading = loaded
    if loading["missing_keys"] or model.config.depth_estimation_type != "metric":
        raise NavLensError(f"{name} is no Depth Anything that gives metres. Use one like {DEPTH_MODEL}.")
    return model.to(device())
