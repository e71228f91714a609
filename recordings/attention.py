"""Captures the deciding token's attention from a transformers model, and leaves its computation as it is."""

from __future__ import annotations

from contextlib import ExitStack, contextmanager
from typing import Any, Iterator, Sequence

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from .errors import NavLensError
from .layouts import attention_layers


class Capture:
    def __init__(self) -> None:
        self.passes: list[list[torch.Tensor]] = []  # for each pass and each layer: (heads, keys)

    def row(self, token: int = 0, layers: Sequence[int] | None = None) -> np.ndarray:
        """(keys,) from the position that chose that new token, averaged over heads and layers."""
        if not (self.passes and all(self.passes)):
            raise NavLensError(
                "No attention was captured. Run the model inside the `with`, loaded with "
                "attn_implementation='sdpa' and not compiled, or give your own row to attention_layers."
            )
        rows = self.passes[token] if layers is None else [self.passes[token][layer] for layer in layers]
        keys = max(row.shape[1] for row in rows)  # a sliding-window layer has only the last ones
        return np.mean([np.pad(row.mean(0).cpu().numpy(), (keys - row.shape[1], 0)) for row in rows], axis=0)

    def layers(self, inputs: Any, processor: Any, instruction: str = "", **options: Any) -> dict[str, Any]:
        """The first new token's attention, as arguments of `Recorder.step`."""
        return attention_layers(self.row(), inputs, processor, instruction, **options)


@contextmanager
def capture_attention(model: Any, decoder: torch.nn.Module | None = None) -> Iterator[Capture]:
    """Of the first item of a batch. `decoder` is the language model, if `get_decoder` does not find it."""
    capture, watching = Capture(), ExitStack()

    def begin(*_: object) -> None:
        watching.close()
        capture.passes.append([])
        watching.enter_context(_LastRows(capture.passes[-1]))

    module = model.get_decoder() if decoder is None else decoder
    with module.register_forward_pre_hook(begin), module.register_forward_hook(lambda *_: watching.close()):
        try:
            yield capture
        finally:
            watching.close()


class _LastRows(TorchFunctionMode):
    """Scores the last query beside each fused attention call. The full matrix is never made."""

    def __init__(self, rows: list[torch.Tensor]) -> None:
        super().__init__()
        self._rows = rows

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.nn.functional.scaled_dot_product_attention:
            self._rows.append(_last_row(*args, **(kwargs or {})))
        return func(*args, **(kwargs or {}))


@torch.no_grad()
def _last_row(
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attn_mask: torch.Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> torch.Tensor:
    width = query.shape[-1]
    with torch.autocast(query.device.type, enabled=False):
        groups = query[0, :, -1].float().reshape(key.shape[1], -1, width)
        scores = (groups @ key[0].float().transpose(1, 2)).flatten(0, 1) * (scale or width**-0.5)
    if attn_mask is not None:
        mask = (attn_mask[0] if attn_mask.ndim == 4 else attn_mask)[..., -1, :]
        scores = scores.masked_fill(~mask, -torch.inf) if mask.dtype == torch.bool else scores + mask
    if is_causal:
        scores[:, query.shape[2] :] = -torch.inf
    return scores.softmax(-1)
