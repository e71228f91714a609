"""DGFM's camera head: planar motion between two frames, from the frames alone."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import mlp

# Metres forward, metres left, radians left: turns with and without a step, and slides along an obstacle.
TURNS = [(ahead, 0.0, math.radians(degrees)) for ahead in (0.0, 0.25) for degrees in range(-30, 31, 3)]
SLIDES = [
    (ahead, side * math.sqrt(ahead * (0.25 - ahead)), 0.0)
    for ahead in (0.04, 0.125, 0.21)
    for side in (-1, 1)
]
ANCHORS = torch.tensor([*TURNS, *SLIDES, (0.125, 0.0, 0.0)])
POLISHES, NUDGE, PHOTO_NOISE = 6, 2e-3, 0.12
TRUST = torch.tensor([0.02, 0.001, 0.03])  # in the head's motion, as a pixel's worth of evidence counts


class Motion(NamedTuple):
    logits: Tensor  # (B, anchors)
    candidates: Tensor  # (B, anchors, 3): each anchor, refined

    @property
    def best(self) -> Tensor:
        return self.candidates[torch.arange(len(self.logits)), self.logits.argmax(1)]


def into_previous(points: Tensor, motion: Tensor) -> Tensor:
    """(..., 3) points of this camera in the previous camera's frame. The (..., 3) motion broadcasts."""
    (x, y, z), (ahead, left, turn) = points.unbind(-1), motion.unbind(-1)
    moved = (turn.cos() * x - turn.sin() * z - left, y, turn.sin() * x + turn.cos() * z + ahead)
    return torch.stack(torch.broadcast_tensors(*moved), -1)


class CameraHead(nn.Module):
    """Picks one of a grid of motions and refines it.

    A head this small cannot learn matching from tokens in minutes, so it is also shown how well each motion
    warps the previous frame onto this one.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pool = mlp(width, 32, 32)
        self.net = nn.Sequential(
            nn.Linear(32 + len(ANCHORS) + 1, 192), nn.GELU(), mlp(192, 192, len(ANCHORS) * 4)
        )

    def forward(self, tokens: Tensor, points: Tensor, colors: Tensor, previous_colors: Tensor) -> Motion:
        cost = _warp_costs(points.detach(), colors, previous_colors)
        least = cost.amin(1, keepdim=True)
        out = self.net(torch.cat([self.pool(tokens).mean(1).float(), cost - least, least + 3], 1))
        out = out.float().unflatten(1, (-1, 4))
        return Motion(out[..., 0] - 4 * cost, ANCHORS.to(out.device) + 0.01 * out[..., 1:])


@torch.no_grad()
def _warp_costs(points: Tensor, colors: Tensor, previous_colors: Tensor) -> Tensor:
    """(B, anchors) log photometric error."""
    errors, inside = _warp_errors(points, colors, previous_colors, ANCHORS.to(points.device), stride=2)
    error = errors.abs().mean(1).clamp(max=0.2)
    return (((error * inside).sum(-1) + 0.2) / (inside.sum(-1) + 1) + 1e-3).log()


def _warp_errors(
    points: Tensor, colors: Tensor, previous_colors: Tensor, motions: Tensor, stride: int
) -> tuple[Tensor, Tensor]:
    """(B, 3, motions, pixels) differences of colour, and whether each pixel falls in the previous frame."""
    height, width = points.shape[1:3]
    corner = points[:, -1, -1]
    image_edge = (
        corner[:, :2] / corner[:, 2:] * corner.new_tensor([width / (width - 1), height / (height - 1)])
    )
    moved = into_previous(points[:, None, ::stride, ::stride].flatten(2, 3), motions[:, None])
    grid = moved[..., :2] / moved[..., 2:].clamp(min=0.01) / image_edge[:, None, None]
    warped = F.grid_sample(
        previous_colors.permute(0, 3, 1, 2), grid, padding_mode="border", align_corners=False
    )
    return warped - colors[:, ::stride, ::stride].flatten(1, 2).mT[:, :, None], (grid.abs() < 1).all(-1)


@torch.no_grad()
def polish(motion: Tensor, points: Tensor, colors: Tensor, previous_colors: Tensor) -> Tensor:
    """One (1, 3) motion after Gauss-Newton steps on the photometric error, which discount what moves."""
    motion, points, colors, previous_colors = (x.cpu() for x in (motion, points, colors, previous_colors))
    start, nudges = motion[0], F.pad(NUDGE * torch.eye(3), (0, 0, 1, 0))
    estimate, prior = start, torch.diag(TRUST**-2)
    for _ in range(POLISHES):
        errors, inside = _warp_errors(points, colors, previous_colors, estimate + nudges, stride=1)
        error, slopes = errors[0, :, 0], (errors[0, :, 1:] - errors[0, :, :1]) / NUDGE
        weights = inside[0].all(0) / (PHOTO_NOISE**2 + error.square().mean(0)) ** 2 * PHOTO_NOISE**2
        slopes, weighted = slopes.transpose(0, 1).flatten(1), (slopes * weights).transpose(0, 1).flatten(1)
        pull = weighted @ error.flatten() + prior @ (estimate - start)
        estimate = estimate - torch.linalg.solve(weighted @ slopes.T + prior, pull)
    return estimate
