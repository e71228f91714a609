"""Where models run, and in what precision. Both hold for a whole process, and for those that it starts."""

import os
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..recordings.errors import NavLensError
from . import DEVICE_VARIABLE, PRECISION_VARIABLE


def device() -> torch.device:
    return _checked(os.environ.get(DEVICE_VARIABLE) or "cpu")


def dtype() -> torch.dtype:
    """bfloat16 is several times faster where the processor has it, and several times slower where not."""
    precision = os.environ.get(PRECISION_VARIABLE) or "auto"
    is_half = _has_bfloat16(device().type) if precision == "auto" else precision == "bf16"
    return torch.bfloat16 if is_half else torch.float32


def fast_math() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=dtype() == torch.bfloat16)


def to_device(values: Any) -> Tensor:
    return torch.as_tensor(np.asarray(values)).to(device(), non_blocking=device().type == "cuda")


def to_numpy(tensor: Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


@cache
def _checked(name: str) -> torch.device:
    present = {"cpu": lambda: True, "cuda": torch.cuda.is_available, "mps": torch.backends.mps.is_available}
    if name not in present:
        raise NavLensError(f"{name} is no device. Choose from {', '.join(present)}.")
    if not present[name]():
        raise NavLensError(
            f"This torch ({torch.__version__}) finds no {name} device. Install a build of torch for it "
            "from pytorch.org, or leave out --device."
        )
    if name == "cuda":  # cuDNN plans attention anew for every length, and ours change at each step
        torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device(name)


@cache
def _has_bfloat16(kind: str) -> bool:
    if kind == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return kind == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
