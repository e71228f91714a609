"""From encoded frames to fused tokens: depth, DGFM and cross-branch fusion (section 3.2)."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ...recordings.geometry import Lens, pixel_rays
from ..devices import to_device, to_numpy
from ..encoders import IMAGE_WIDTH, LEVELS, Frames, encode_frames
from ..layers import Block, mlp, to_patches
from ..shapes import CELL, DEPTH_SIZE, TOKENS
from .concepts import Concepts
from .depth import DepthHead
from .dgfm import DGFM, Encoded, Geometry
from .percept import Percept, token_depths
from .pi3 import Pi3

WIDTH = 128
LEVEL_WIDTH = 80
Part = Literal["semantic", "geometry", "injection"]  # what the ablations of Table 3 leave out


class Seen(NamedTuple):
    """Both branches of a frame, before it meets another."""

    semantic: Tensor  # (B, TOKENS, WIDTH)
    geometric: Encoded

    def __call__(self, index: slice | Tensor) -> Seen:
        """Some frames of the batch."""
        return Seen(self.semantic[index], Encoded(*(part[index] for part in self.geometric)))


class Fused(NamedTuple):
    geometry: Geometry
    category_logits: Tensor  # (B, TOKENS, categories)
    color_logits: Tensor  # (B, TOKENS, colors + 1); the last is "none"
    room_logits: Tensor  # (B, TOKENS, rooms)
    doorway_logits: Tensor  # (B, TOKENS, 1)
    doorway_depth_m: Tensor  # (B, TOKENS)

    def percept(self) -> Percept:
        """Of the batch's first frame."""
        shares = [self.category_logits.softmax(-1), self.color_logits.softmax(-1)[..., :-1]]
        tokens = torch.cat([*shares, self.room_logits.softmax(-1), self.doorway_logits.sigmoid()], -1)
        depth_m = self.geometry.local_points[..., 2]
        parts = (self.geometry.motion.best, depth_m, tokens, self.doorway_depth_m)
        motion, depth_m, tokens, doorway_depth_m = (to_numpy(part[0]) for part in parts)
        return Percept(motion, depth_m, tokens, token_depths(depth_m, tokens[:, -1], doorway_depth_m))


class Perception(nn.Module):
    """With `pi3`, its encoder takes DINOv2-S's place, and DGFM has its size and its decoders."""

    def __init__(self, concepts: Concepts, without: Part | None = None, pi3: Pi3 | None = None) -> None:
        super().__init__()
        self.without, image_width = without, pi3.size.width if pi3 else IMAGE_WIDTH
        self.levels = nn.ModuleList(nn.Linear(image_width, LEVEL_WIDTH) for _ in LEVELS)
        self.pixels = nn.Linear(CELL * CELL * 3 + 2, len(LEVELS) * LEVEL_WIDTH)
        self.position = nn.Parameter(0.1 * torch.randn(TOKENS, len(LEVELS) * LEVEL_WIDTH))
        self.projector = nn.Linear(len(LEVELS) * LEVEL_WIDTH, WIDTH)
        self.depth = DepthHead(WIDTH)
        widths = (image_width, image_width) if pi3 else (LEVEL_WIDTH, WIDTH)
        self.dgfm = DGFM(*widths, without != "injection", pi3)
        self.align = nn.Linear(self.dgfm.width, WIDTH)
        self.fusion = Block(WIDTH, reach=0.7)
        self._sizes = [len(concepts.categories), len(concepts.colors) + 1, len(concepts.rooms), 1, 1]
        self.readout = mlp(WIDTH, 2 * WIDTH, sum(self._sizes))

    def encode(self, frames: Sequence[np.ndarray]) -> Frames:
        return encode_frames(frames, self.dgfm.pi3.encoder if self.dgfm.pi3 else None)

    def see(self, frames: Frames, lens: Lens, depth_m: Tensor | None = None) -> Seen:
        """A `depth_m` that is given stands in for the model's own, wherever it is above 0."""
        rays = to_device(pixel_rays(*DEPTH_SIZE, lens))
        directions = to_patches(rays)[:, :2].expand(len(frames.colors), -1, -1)
        levels = torch.cat([level(frames.features[:, :, i]) for i, level in enumerate(self.levels)], -1)
        levels = levels + self.pixels(torch.cat([to_patches(frames.colors), directions], -1))
        levels = levels + self.position.to(levels.dtype)
        semantic = self.projector(levels)
        own_m = self.depth(semantic)
        point_map = (own_m if depth_m is None else depth_m.where(depth_m > 0, own_m))[..., None] * rays
        visual = frames.features if self.dgfm.pi3 else levels.unflatten(-1, (len(LEVELS), -1))
        return Seen(semantic, self.dgfm.encode(visual, point_map, frames.colors))

    def forward(self, frame: Seen, previous: Seen) -> Fused:
        geometry = self.dgfm(frame.geometric, previous.geometric)
        fused = self.fusion(*self.branches(frame, geometry))  # Eq. 4, as a residual from zero
        category, color, room, doorway, doorway_depth = self.readout(fused).float().split(self._sizes, -1)
        return Fused(geometry, category, color, room, doorway, 2 * doorway_depth[..., 0].clamp(-4, 3).exp())

    def branches(self, frame: Seen, geometry: Geometry) -> tuple[Tensor, Tensor]:
        """The tokens that ask in the fusion, and those that answer."""
        aligned = self.align(geometry.tokens)
        query = aligned if self.without == "semantic" else frame.semantic
        return query, frame.semantic if self.without == "geometry" else aligned
