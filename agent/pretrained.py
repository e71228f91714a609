"""Pretrained backbones, frozen, and the low-rank adapters through which they learn."""

from typing import Any

import torch
from safetensors import SafetensorError
from torch import nn
from transformers.utils import logging

from ..recordings.errors import NavLensError
from .devices import dtype
from .downloads import model_folder


def load_pretrained(kind: Any, name: str, is_trained: bool = False, **options: Any) -> Any:
    """A model of a transformers class, from a folder or from Hugging Face. No code of its own is run."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()  # it lists every weight that is left out on purpose
    try:
        model, loading = kind.from_pretrained(
            model_folder(name),
            dtype=torch.float32 if is_trained else dtype(),
            attn_implementation="sdpa",
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            **options,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise NavLensError(
            f"{name} cannot be loaded: {' '.join(str(error).split())[:200]} Name another model or its folder."
        ) from error
    if missing := sorted(loading["missing_keys"]):
        raise NavLensError(
            f"{name} lacks {len(missing)} weights, such as {missing[0]}. Copy it again, whole."
        )
    return model.requires_grad_(is_trained)


def add_adapters(module: nn.Module, rank: int) -> None:
    """Give each linear layer a LoRA, which starts by changing nothing and is all that trains."""
    from peft import LoraConfig, inject_adapter_in_model

    linear = [name for name, layer in module.named_modules() if isinstance(layer, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=rank, target_modules=linear), module)
    for parameter in trained(module).values():
        parameter.data = parameter.data.float()


def merge_adapters(module: nn.Module) -> None:
    """Fold them into their layers, which then run as fast as without."""
    for layer in module.modules():
        if hasattr(layer, "lora_A"):
            layer.merge()  # pyright: ignore[reportCallIssue]


def trained(module: nn.Module) -> dict[str, nn.Parameter]:
    """What is not frozen, which is all that a checkpoint holds."""
    return {name: parameter for name, parameter in module.named_parameters() if parameter.requires_grad}
