"""The dynamic geometry foundation model (section 3.1). It sees frames and never actions."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..layers import Block, from_patches, mlp, to_patches, zero_linear
from ..shapes import CELL
from .motion import CameraHead, Motion, into_previous
from .pi3 import Pi3

POINT_WIDTH = 48
REACHES = (0.7, 2.0, 8.0)  # of the point-map transformer's levels, in patches: fine to coarse


class Encoded(NamedTuple):
    """One frame before it meets another: what a stream keeps of the previous frame."""

    tokens: Tensor  # (B, TOKENS, width)
    point_map: Tensor  # (B, *DEPTH_SIZE, 3), camera frame
    colors: Tensor  # (B, *DEPTH_SIZE, 3)


class Geometry(NamedTuple):
    tokens: Tensor  # (B, TOKENS, width): the global latents of Eq. 3
    local_points: Tensor  # (B, *DEPTH_SIZE, 3), camera frame
    global_points: Tensor  # (B, TOKENS, 3), in the previous camera's frame
    motion: Motion


class DGFM(nn.Module):
    def __init__(self, level_width: int, width: int, injects: bool = True, pi3: Pi3 | None = None) -> None:
        super().__init__()
        self.width, self._injects, self.pi3 = width, injects, pi3
        camera_width = pi3.size.camera_width if pi3 else width
        self.patch_embedding = nn.Linear(CELL * CELL * 3, POINT_WIDTH)
        self.point_levels = nn.ModuleList(Block(POINT_WIDTH, reach, heads=1) for reach in REACHES)
        self.injections = nn.ModuleList(zero_linear(POINT_WIDTH, level_width) for _ in REACHES)
        self.merge = nn.Linear(len(REACHES) * level_width, width)
        self.within_frame = nn.Identity() if pi3 else Block(width)
        self.is_previous = nn.Parameter(0.1 * torch.randn(width))
        self.across_frames = pi3 or Block(width, reach=4.0, heads=1)
        self.camera_decoder = pi3.camera_decoder if pi3 else mlp(width, width, width)
        self.local_decoder = pi3.point_decoder if pi3 else Block(width)
        self.aggregate = nn.Linear(camera_width + width, width)
        self.global_decoder = mlp(width, 2 * width, width)
        self.camera_head = CameraHead(camera_width)
        self.local_head = mlp(width, width, CELL * CELL)
        self.global_head = zero_linear(width, 3)
        if pi3:  # its decoders start by getting just what they were trained on: the encoder's last level
            self.merge.weight.data = torch.eye(self.merge.in_features)[-width:].clone()
            self.merge.bias.data.zero_()
            self.is_previous.data.zero_()

    def encode(self, levels: Tensor, point_map: Tensor, colors: Tensor) -> Encoded:
        """Inject a depth-guided point map into (B, TOKENS, levels, level_width) visual features."""
        hidden, fused = self.patch_embedding(to_patches(point_map.sign() * point_map.abs().log1p())), []
        for block, inject, visual in zip(self.point_levels, self.injections, levels.unbind(2), strict=True):
            hidden = block(hidden)  # Eq. 1
            fused.append(visual + inject(hidden) if self._injects else visual)  # Eq. 2
        return Encoded(self.within_frame(self.merge(torch.cat(fused, -1))), point_map, colors)

    def forward(self, frame: Encoded, previous: Encoded) -> Geometry:
        """Decode a frame in a trailing window of two. The first frame of a stream is its own previous one."""
        context = torch.cat([previous.tokens + self.is_previous.to(frame.tokens.dtype), frame.tokens], 1)
        shared = self.across_frames(frame.tokens, context)
        camera, local = self.camera_decoder(shared), self.local_decoder(shared)
        aggregated = self.aggregate(torch.cat([camera, local], -1))
        tokens = aggregated + self.global_decoder(aggregated)  # Eq. 3

        local_points = frame.point_map * torch.exp(0.25 * from_patches(self.local_head(local).float()))
        motion = self.camera_head(camera, local_points, frame.colors, previous.colors)
        centres = to_patches(local_points.detach()).unflatten(-1, (-1, 3)).mean(-2)
        global_points = into_previous(centres, motion.best.detach()[:, None]) + self.global_head(tokens)
        return Geometry(tokens, local_points, global_points, motion)
