"""The parts of Pi3 (Wang et al., 2025) that DGFM inherits, under the names that its checkpoint gives them.

Pi3's weights are CC BY-NC 4.0, for non-commercial use only. NavLens neither ships nor fetches them.
"""

import math
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn import functional as F

from ...recordings.errors import NavLensError
from ..devices import dtype
from ..shapes import COLUMNS, ROWS

HEAD_WIDTH, PATCH_PX, ROPE_BASE = 64, 14, 100.0
ENCODER_REGISTERS, REGISTERS = 4, 5


class Size(NamedTuple):
    """The defaults are the released model's."""

    width: int = 1024
    encoder_layers: int = 24
    decoder_layers: int = 36
    head_layers: int = 5
    camera_width: int = 512
    trained_side: int = 37  # of the encoder's grid of positions


class Block(nn.Module):
    def __init__(self, width: int, is_scaled: bool, norms_keys: bool = False) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(width, 1e-6), nn.LayerNorm(width, 1e-6)
        q_norm, k_norm = (nn.LayerNorm(HEAD_WIDTH) if norms_keys else nn.Identity() for _ in range(2))
        self.attn = nn.ModuleDict(
            {
                "qkv": nn.Linear(width, 3 * width),
                "proj": nn.Linear(width, width),
                "q_norm": q_norm,
                "k_norm": k_norm,
            }
        )
        self.mlp = nn.ModuleDict({"fc1": nn.Linear(width, 4 * width), "fc2": nn.Linear(4 * width, width)})
        self.ls1, self.ls2 = (
            nn.ParameterDict({"gamma": torch.ones(width)} if is_scaled else {}) for _ in range(2)
        )

    def forward(self, x: Tensor, angles: Tensor | None = None) -> Tensor:
        query, key, value = (
            self.attn["qkv"](self.norm1(x)).unflatten(-1, (3, -1, HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        )
        query, key = (
            _rotated(each, angles).to(value.dtype)
            for each in (self.attn["q_norm"](query), self.attn["k_norm"](key))
        )
        mixed = F.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        x = x + self.ls1.get("gamma", 1) * self.attn["proj"](mixed)
        return x + self.ls2.get("gamma", 1) * self.mlp["fc2"](F.gelu(self.mlp["fc1"](self.norm2(x))))


def _angles(like: Tensor, frames: int = 1) -> Tensor:
    """(tokens, 2, HEAD_WIDTH / 4), for row and column. Registers stand at 0, and patches count from 1."""
    cells = F.pad(torch.cartesian_prod(torch.arange(ROWS), torch.arange(COLUMNS)) + 1, (0, 0, REGISTERS, 0))
    rates = ROPE_BASE ** -(torch.arange(HEAD_WIDTH // 4) / (HEAD_WIDTH // 4))
    return (cells[..., None] * rates).repeat(frames, 1, 1).to(like.device)


def _rotated(heads: Tensor, angles: Tensor | None) -> Tensor:
    """A head's first half turns by the row and its second by the column, each as a language model's does."""
    if angles is None:
        return heads
    a, b = heads.unflatten(-1, (2, 2, -1)).unbind(-2)
    cos, sin = angles.cos(), angles.sin()
    return torch.stack([a * cos - b * sin, b * cos + a * sin], -2).flatten(-3)


class Encoder(nn.Module):
    """DINOv2 with registers."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.cls_token = nn.Parameter(torch.zeros(1, 1, size.width))
        self.pos_embed = nn.Parameter(torch.zeros(1, 1 + size.trained_side**2, size.width))
        self.register_tokens = nn.Parameter(torch.zeros(1, ENCODER_REGISTERS, size.width))
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, size.width, PATCH_PX, PATCH_PX)})
        self.blocks = nn.ModuleList(Block(size.width, True) for _ in range(size.encoder_layers))
        self.norm = nn.LayerNorm(size.width, 1e-6)

    def forward(self, pixels: Tensor, levels: int) -> Tensor:
        """(B, TOKENS, levels, width) at even intervals. The last level is the encoder's output."""
        square = self.pos_embed[:, 1:].mT.unflatten(2, (math.isqrt(self.pos_embed.shape[1]), -1))
        places = F.interpolate(square.float(), (ROWS, COLUMNS), mode="bicubic", antialias=True)
        patches = (self.patch_embed["proj"](pixels) + places.to(pixels.dtype)).flatten(2).mT
        first = torch.cat([self.cls_token + self.pos_embed[:, :1], self.register_tokens], 1)
        x, states = torch.cat([first.expand(len(patches), -1, -1), patches], 1), []
        for block in self.blocks:
            states.append(x := block(x))
        chosen = [states[math.ceil(len(states) * (level + 1) / levels) - 1] for level in range(levels)]
        return self.norm(torch.stack(chosen, 2)[:, first.shape[1] :])


class Head(nn.Module):
    """The camera decoder, or the local point decoder."""

    def __init__(self, size: Size, out: int) -> None:
        super().__init__()
        self.projects, self.linear_out = nn.Linear(2 * size.width, size.width), nn.Linear(size.width, out)
        self.blocks = nn.ModuleList(Block(size.width, False) for _ in range(size.head_layers))

    def forward(self, shared: Tensor) -> Tensor:
        x, angles = self.projects(shared), _angles(shared)
        for block in self.blocks:
            x = block(x, angles)
        return self.linear_out(x[:, REGISTERS:])


class Pi3(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size, self.encoder = size, Encoder(size)
        self.register_token = nn.Parameter(torch.zeros(1, 1, REGISTERS, size.width))
        self.decoder = nn.ModuleList(Block(size.width, True, True) for _ in range(size.decoder_layers))
        self.point_decoder, self.camera_decoder = Head(size, size.width), Head(size, size.camera_width)

    def forward(self, frame: Tensor, window: Tensor) -> Tensor:
        """Attend within frames and across them, in turn. Returns the last two states of the newest frame."""
        frames = window.unflatten(1, (-1, frame.shape[1]))
        x = torch.cat([self.register_token.expand(*frames.shape[:2], -1, -1).to(frames.dtype), frames], 2)
        within, across, states = _angles(x), _angles(x, frames.shape[1]), []
        for number, block in enumerate(self.decoder):
            mixed = block(x.flatten(1, 2), across) if number % 2 else block(x.flatten(0, 1), within)
            x = mixed.view(x.shape)
            states = [*states[-1:], x[:, -1]]
        return torch.cat(states, -1)


def load_pi3(path: Path) -> tuple[Pi3, list[str]]:
    """What DGFM inherits from a `model.safetensors`, its encoder frozen, and the names that it leaves."""
    try:
        with safe_open(path, "pt") as file:
            names = file.keys()

            def layers(prefix: str) -> int:
                return sum(name.startswith(prefix) and name.endswith(".norm1.weight") for name in names)

            _, positions, width = file.get_slice("encoder.pos_embed").get_shape()
            depths = layers("encoder.blocks."), layers("decoder."), layers("point_decoder.")
            camera_width = file.get_slice("camera_decoder.linear_out.bias").get_shape()[0]
            with torch.device("meta"):
                pi3 = Pi3(Size(width, *depths, camera_width, math.isqrt(positions)))
            wanted = pi3.state_dict().keys()
            pi3.load_state_dict({name: file.get_tensor(name).float() for name in wanted}, assign=True)
    except (OSError, SafetensorError, RuntimeError, ValueError) as error:
        raise NavLensError(
            f"{path} is no Pi3 checkpoint ({str(error).splitlines()[0]}). Name Pi3's own model.safetensors."
        ) from error
    pi3.encoder.requires_grad_(False).to(dtype())
    return pi3, sorted(set(names) - wanted)
