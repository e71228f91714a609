"""Training depth, DGFM and fusion together, on frames from a growing number of homes."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ..agent.encoders import DTYPE, Frames, fast_math
from ..agent.layers import to_patches
from ..agent.motion import ANCHORS, into_previous
from ..agent.perception import Perception
from ..agent.shapes import DEPTH_SIZE
from ..recordings.geometry import pixel_rays
from ..sim.simulator import Body
from .frames import PAIRS_PER_HOME, home_pairs
from .labels import CONCEPTS
from .optimiser import Stage

BATCH_PAIRS = 8
RAYS = torch.from_numpy(pixel_rays(*DEPTH_SIZE, Body().hfov_deg))


def train_perception(perception: Perception, homes: int, updates: int, work: Path) -> None:
    stage, data = Stage("perception", perception, updates, 2.5e-3, work), []
    rng = np.random.default_rng(stage.done)
    for _ in stage:
        catching_up = not data
        while len(data) < homes * min(1, 0.1 + stage.progress):
            data.append(home_pairs(len(data), work))
            if not catching_up:  # a home not yet trained on measures how well it generalises
                stage.note(_measure(perception, data[-1]))
        picks = [(data[rng.integers(len(data))], rng.integers(PAIRS_PER_HOME)) for _ in range(BATCH_PAIRS)]
        batch = {name: torch.stack([home[name][pair] for home, pair in picks]) for name in data[0]}
        stage.update(_run(perception, batch)[0])


@torch.no_grad()
def _measure(perception: Perception, home: dict[str, Tensor]) -> dict[str, float]:
    return {name: value.item() for name, value in _run(perception, home)[1].items() if value.isfinite()}


def _run(perception: Perception, pairs: dict[str, Tensor]) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Losses and figures. Each frame has the other of its pair as its previous one, so both are of use."""
    batch = {name: tensor.flatten(0, 1) for name, tensor in pairs.items()}
    with fast_math():
        seen = perception.see(Frames(batch["features"].to(DTYPE), batch["colors"].float()), Body().hfov_deg)
        fused = perception(seen, seen(torch.arange(len(seen.semantic)) ^ 1))
    geometry, depth_m, motion = fused.geometry, batch["depth_m"].float(), pairs["motion"]
    category, color, room, doorway = batch["tokens"].float().split(CONCEPTS.sizes, -1)
    is_object, doorway = color.sum(-1), doorway[..., 0]
    color = torch.cat([color, 1 - is_object[..., None]], -1)

    depth_error = (geometry.local_points[..., 2] / depth_m).log()
    anchor = torch.cdist(motion, ANCHORS).argmin(1)
    candidate = geometry.motion.candidates[1::2][torch.arange(len(anchor)), anchor]
    centres = to_patches(depth_m[1::2, ..., None] * RAYS).unflatten(-1, (-1, 3)).mean(-2)
    door_error = (fused.doorway_depth_m / batch["doorway_depth_m"]).log().abs()
    losses = {
        "depth": 2 * (seen.geometric.point_map[..., 2] / depth_m).log().abs().mean(),
        "local": 4 * depth_error.abs().mean() + 2 * sum(depth_error.diff(dim=d).abs().mean() for d in (1, 2)),
        "global": 0.2 * F.l1_loss(geometry.global_points[1::2], into_previous(centres, motion[:, None])),
        "camera": 0.15 * F.cross_entropy(geometry.motion.logits[1::2], anchor)
        + 3 * F.l1_loss(candidate, motion),
        "category": (_cross_entropy(fused.category_logits, category) * (0.6 + is_object)).mean(),
        "color": 0.5 * (_cross_entropy(fused.color_logits, color) * (0.6 + is_object)).mean(),
        "room": 0.2 * (_cross_entropy(fused.room_logits, room) * (1 + 2 * doorway)).mean(),
        "doorway": 3 * F.binary_cross_entropy_with_logits(fused.doorway_logits[..., 0], doorway),
        "doorway_depth": (door_error * doorway).sum() / (doorway.sum() + 10),
    }
    said, true, objects = fused.doorway_logits[..., 0] > 0, doorway > 0.5, is_object > 0.5
    slip = (geometry.motion.best[1::2] - motion).abs()
    figures = {
        "abs_rel": (depth_error.exp() - 1).abs().mean(),
        "category_right": (fused.category_logits.argmax(-1) == category.argmax(-1))[objects].float().mean(),
        "color_right": (fused.color_logits.argmax(-1) == color.argmax(-1))[objects].float().mean(),
        "room_right": (fused.room_logits.argmax(-1) == room.argmax(-1)).float().mean(),
        "doorway_iou": (said & true).sum() / (said | true).sum(),
        "slip_m": slip[:, :2].norm(dim=1).mean(),
        "slip_deg": slip[:, 2].mean().rad2deg(),
    }
    return losses, figures


def _cross_entropy(logits: Tensor, shares: Tensor) -> Tensor:
    return -(shares * logits.log_softmax(-1)).sum(-1)
