"""Transformer parts that the stages share."""

import torch
from torch import Tensor, nn

from .shapes import CELL, COLUMNS, ROWS


def mlp(width: int, hidden: int, out: int) -> nn.Sequential:
    return nn.Sequential(nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, out))


def zero_linear(width: int, out: int) -> nn.Linear:
    """A 1x1 convolution over tokens that starts by adding nothing."""
    layer = nn.Linear(width, out)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def to_patches(image: Tensor) -> Tensor:
    """(..., ROWS * CELL, COLUMNS * CELL, C) pixels as (..., TOKENS, CELL * CELL * C) patches."""
    cells = image.unflatten(-2, (COLUMNS, CELL)).unflatten(-4, (ROWS, CELL))
    return cells.transpose(-4, -3).flatten(-3).flatten(-3, -2)


def from_patches(patches: Tensor) -> Tensor:
    """The inverse of `to_patches`."""
    cells = patches.unflatten(-1, (CELL, CELL, -1)).unflatten(-4, (ROWS, COLUMNS))
    return cells.transpose(-4, -3).flatten(-3, -2).flatten(-4, -3)


class Attention(nn.Module):
    """Multi-head attention between token grids, which starts out favouring patches within `reach`."""

    def __init__(self, width: int, reach: float, heads: int = 2) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.key_value = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width))
        self.out = zero_linear(width, width)
        cells = torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)).float()
        falloff = 1 / (reach * 4.0 ** torch.arange(heads))
        self.nearness = nn.Buffer(-torch.cdist(cells, cells) * falloff[:, None, None], persistent=False)

    def forward(self, x: Tensor, context: Tensor) -> Tensor:
        """(B, TOKENS, width) tokens attend to the (B, frames * TOKENS, width) context."""
        weights, value = self.weigh(x, context)
        return self.out((weights @ value).transpose(1, 2).flatten(2))

    def weigh(self, x: Tensor, context: Tensor) -> tuple[Tensor, Tensor]:
        """(B, heads, TOKENS, frames * TOKENS) attention weights, and the values that they weigh."""
        query = self.query(x).unflatten(-1, (self.heads, -1)).transpose(1, 2)
        key, value = self.key_value(context).unflatten(-1, (2, self.heads, -1)).permute(2, 0, 3, 1, 4)
        nearness = self.nearness.to(query.dtype).repeat(1, 1, context.shape[1] // x.shape[1])
        # Written out, because on a CPU in bfloat16 this trains three times faster than the fused kernel.
        return (query * query.shape[-1] ** -0.5 @ key.mT + nearness).softmax(-1), value


class Block(nn.Module):
    def __init__(self, width: int, reach: float = 1.0, heads: int = 2) -> None:
        super().__init__()
        self.attention = Attention(width, reach, heads)
        self.mlp = mlp(width, 2 * width, width)

    def forward(self, x: Tensor, context: Tensor | None = None) -> Tensor:
        x = x + self.attention(x, x if context is None else context)
        return x + self.mlp(x)
