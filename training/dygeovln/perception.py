"""Training depth, DGFM and fusion together, on frames from a growing number of homes."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...agent.devices import device, dtype, fast_math, to_device
from ...agent.dygeovln.motion import ANCHORS, into_previous
from ...agent.dygeovln.perception import Fused, Perception, Seen
from ...agent.encoders import Frames
from ...agent.layers import to_patches
from ...agent.shapes import DEPTH_SIZE
from ...recordings.geometry import pixel_rays
from ...sim.simulator import Body
from ..labels import CONCEPTS
from ..optimiser import Stage
from .frames import home_pairs, walk_pairs

BATCH_PAIRS, WALK_PAIRS = 8, 2
RAYS = pixel_rays(*DEPTH_SIZE, Body().hfov_deg)
PERSON = CONCEPTS.categories.index("person")
Pairs = dict[str, Tensor]


def train_perception(
    stage: Stage, perception: Perception, homes: range, work: Path, walks: Sequence[Path] = ()
) -> None:
    """With `walks` of the dynamic set, the homes are crowded too, and depth on people counts extra."""
    data: list[Pairs] = []
    rng = np.random.default_rng(stage.done)
    dynamic = [walk_pairs(perception, walk, work) for walk in walks]
    for _ in stage:
        catching_up = not data
        while len(data) < len(homes) * min(1, 0.1 + stage.progress):
            data.append(home_pairs(perception, homes[len(data)], bool(walks), work))
            if not catching_up:  # a home not yet trained on measures how well it generalises
                stage.note(_measure(perception, data[-1]))
        losses = _run(perception, _draw(data, BATCH_PAIRS, rng))[0]
        if dynamic:
            losses |= _walk_losses(perception, _draw([dynamic[rng.integers(len(dynamic))]], WALK_PAIRS, rng))
        else:
            del losses["people"]
        stage.update(losses)


def _draw(sources: Sequence[Pairs], count: int, rng: np.random.Generator) -> Pairs:
    picks = []
    for _ in range(count):
        source = sources[int(rng.integers(len(sources)))]
        picks.append((source, rng.integers(len(source["colors"]))))
    return {
        name: torch.stack([source[name][pair] for source, pair in picks]).to(device()) for name in sources[0]
    }


@torch.no_grad()
def _measure(perception: Perception, home: Pairs) -> dict[str, float]:
    figures = _run(perception, {name: tensor.to(device()) for name, tensor in home.items()})[1]
    return {name: value.item() for name, value in figures.items() if value.isfinite()}


def _see(perception: Perception, pairs: Pairs, hfov_deg: float) -> tuple[Seen, Fused]:
    """Each frame has the other of its pair as its previous one, so both are of use."""
    frames = Frames(pairs["features"].flatten(0, 1).to(dtype()), pairs["colors"].flatten(0, 1).float())
    with fast_math():
        seen = perception.see(frames, hfov_deg)
        return seen, perception(seen, seen(torch.arange(len(seen.semantic)) ^ 1))


def _walk_losses(perception: Perception, pairs: Pairs) -> dict[str, Tensor]:
    """A walk's camera tilts, which planar motion cannot express, so it teaches points and not motion."""
    seen, fused = _see(perception, pairs, pairs["hfov_deg"][0].item())
    depth_m, weights = pairs["depth_m"].flatten(0, 1).float(), 1 + 3 * pairs["person"].flatten(0, 1).float()
    estimates = torch.stack([seen.geometric.point_map, fused.geometry.local_points])[..., 2]
    return {"walk": 0.7 * ((estimates / depth_m).log().abs() * weights).mean()}


def _run(perception: Perception, pairs: Pairs) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Losses and figures."""
    batch = {name: pairs[name].flatten(0, 1) for name in ("depth_m", "tokens", "doorway_depth_m")}
    seen, fused = _see(perception, pairs, Body().hfov_deg)
    geometry, depth_m, motion = fused.geometry, batch["depth_m"].float(), pairs["motion"]
    category, color, room, doorway = batch["tokens"].float().split(CONCEPTS.sizes, -1)
    is_object, doorway = color.sum(-1), doorway[..., 0]
    color = torch.cat([color, 1 - is_object[..., None]], -1)

    depth_error = (geometry.local_points[..., 2] / depth_m).log()
    anchor = torch.cdist(motion, to_device(ANCHORS)).argmin(1)
    candidate = geometry.motion.candidates[1::2][torch.arange(len(anchor)), anchor]
    centres = to_patches(depth_m[1::2, ..., None] * to_device(RAYS)).unflatten(-1, (-1, 3)).mean(-2)
    door_error = (fused.doorway_depth_m / batch["doorway_depth_m"]).log().abs()
    person, patch_error = category[..., PERSON], to_patches(depth_error.abs()[..., None]).mean(-1)
    losses = {
        "people": 12 * (patch_error * person).mean(),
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
        "people_error": patch_error[person > 0.5].mean(),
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
