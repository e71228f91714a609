"""Monocular metric depth, in the role that Depth Anything has in the paper."""

import torch
from torch import Tensor, nn

from ..layers import Block, from_patches, mlp
from ..shapes import CELL


class DepthHead(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.blocks = nn.Sequential(Block(width), Block(width))
        self.head = mlp(width, width, CELL * CELL)

    def forward(self, tokens: Tensor) -> Tensor:
        """(B, *DEPTH_SIZE) planar depth in metres from (B, TOKENS, width) 2D tokens."""
        return 2 * torch.exp(from_patches(self.head(self.blocks(tokens)).float())[..., 0].clamp(-4, 3))
