"""The 3D-aware vision encoder: RGB layers beside depth layers, then shared ones, all from one ViT."""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from transformers import AutoConfig, CLIPVisionModel, Dinov2Model
from transformers.utils.constants import (
    IMAGENET_DEFAULT_MEAN,
    IMAGENET_DEFAULT_STD,
    OPENAI_CLIP_MEAN,
    OPENAI_CLIP_STD,
)

from ...recordings.errors import NavLensError
from ..devices import dtype
from ..downloads import model_folder
from ..layers import mlp
from ..pretrained import add_adapters, load_pretrained
from .config import Config

CLIP = (CLIPVisionModel, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD)
FAMILIES = {
    "dinov2": (Dinov2Model, IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD),
    "clip": CLIP,
    "clip_vision_model": CLIP,
}
GLANCE = 4  # each patch's own pixels, at so many across, join what the ViT makes of it
FAR_M = 10.0  # also where there is no reading


class Encoder(nn.Module):
    """The RGB layers never train. The depth layers and the shared ones do, through adapters."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        family = AutoConfig.from_pretrained(model_folder(config.vit)).model_type
        if family not in FAMILIES:
            raise NavLensError(f"{config.vit} is a {family} model. Name a DINOv2 or a CLIP as the vit.")
        kind, mean, spread = FAMILIES[family]
        self.rgb = load_pretrained(kind, config.vit)
        layers = _layers(self.rgb)
        if not config.split <= (config.layers or len(layers)) <= len(layers):
            raise NavLensError(
                f"{config.vit} has {len(layers)} layers. "
                "Set layers to at most that, and split to at most layers."
            )
        del layers[config.layers or len(layers) :]
        self.depth = deepcopy(self.rgb)
        add_adapters(_layers(self.depth), config.vit_rank)
        for index in range(config.split, len(layers)):
            layers[index] = _layers(self.depth)[index]
        inner, patch_px = self.rgb.config.hidden_size, self.rgb.config.patch_size
        self.size = (config.rows * patch_px, config.columns * patch_px)  # height and width
        self._glance_size = GLANCE * config.rows, GLANCE * config.columns
        self.outs = nn.ModuleList(mlp(inner + 3 * GLANCE**2, 256, config.width) for _ in range(2))
        self.mean = nn.Buffer(torch.tensor(mean)[:, None, None], persistent=False)
        self.spread = nn.Buffer(torch.tensor(spread)[:, None, None], persistent=False)

    def forward(self, rgb: Tensor, depth_m: Tensor | None) -> Tensor:
        """(B, 2, patches, width) of (B, *size, 3) uint8 and (B, h, w). Without depth, its half is zeros."""
        seen = self._encode(self.rgb, self.outs[0], rgb.permute(0, 3, 1, 2) / 255)
        if depth_m is None:
            return torch.stack([seen, torch.zeros_like(seen)], 1)
        metres = depth_m.float().where(depth_m > 0, FAR_M).clamp(0.1, FAR_M)[:, None]
        channels = torch.cat([(metres / 0.1).log() / 4.6, (-metres / 1.5).exp(), metres / FAR_M], 1)
        felt = self._encode(self.depth, self.outs[1], F.interpolate(channels, self.size, mode="bilinear"))
        return torch.stack([seen, felt], 1)

    def _encode(self, vit: nn.Module, out: nn.Module, pixels: Tensor) -> Tensor:
        normalised = ((pixels - self.mean) / self.spread).to(dtype())
        patches = vit(normalised, interpolate_pos_encoding=True).last_hidden_state[:, 1:].float()
        glance = F.pixel_unshuffle(F.adaptive_avg_pool2d(normalised.float(), self._glance_size), GLANCE)
        hidden = out(torch.cat([F.layer_norm(patches, patches.shape[-1:]), glance.flatten(2).mT], -1))
        return F.layer_norm(hidden, hidden.shape[-1:]).to(dtype())


def _layers(vit: nn.Module) -> nn.ModuleList:
    return next(module for module in vit.modules() if isinstance(module, nn.ModuleList))
