"""Linear read-outs that only training has. They teach a model what it would be slow to find out."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...agent.dygeovln.facts import Facts
from ...agent.language import PADDING
from ...agent.shapes import COLUMNS, ROWS
from ..labels import CONCEPTS
from .guide import Situation

CLASSES = 40  # enough for any one of the things asked
ASKED = len(Situation._fields) + len(Facts._fields)


class Probes(nn.Module):
    def __init__(self, patch_width: int, width: int, grid: tuple[int, int]) -> None:
        super().__init__()
        self._grid = grid
        self.rgb, self.depth = (nn.Linear(patch_width, CONCEPTS.width + 4) for _ in range(2))
        self.leg, self.target = nn.Linear(width, CLASSES), nn.Linear(width, 1)
        self.past, self.now = (nn.Linear(width, ASKED * CLASSES) for _ in range(2))
        sizes = torch.tensor(CONCEPTS.sizes)
        self.shape_tells = nn.Buffer(
            torch.tensor([0.5, 0, 0.1, 3]).repeat_interleave(sizes), persistent=False
        )
        self.looks_tell = nn.Buffer(torch.tensor([1, 1, 0.5, 3]).repeat_interleave(sizes), persistent=False)

    def patches(self, features: Tensor, shares: Tensor, depth_m: Tensor) -> dict[str, Tensor]:
        """What each encoded patch shows, and how far its quarters are. A root makes small things count."""
        rows, columns = self._grid
        shown = self._on_grid(shares / 255).sqrt()
        far = F.adaptive_avg_pool2d(depth_m.float().clamp(0.1, 10).log()[:, None], (2 * rows, 2 * columns))
        far, losses = F.pixel_unshuffle(far, 2).flatten(2).mT, {}
        for half, (name, weights) in enumerate({"rgb": self.looks_tell, "depth": self.shape_tells}.items()):
            logits, guess = getattr(self, name)(features[:, half]).float().split([CONCEPTS.width, 4], -1)
            wrong = F.binary_cross_entropy_with_logits(logits, shown, weights, reduction="none")
            losses |= {f"{name}_shows": wrong.sum(-1).mean(), f"{name}_far": F.l1_loss(guess, far)}
        return losses

    def legs(self, states: Tensor, legs: Tensor) -> Tensor:
        """Which leg each piece of an instruction belongs to."""
        return _classified(self.leg(states), legs)

    def situation(self, past: Tensor, now: Tensor, truth: Tensor, truth_now: Tensor) -> dict[str, Tensor]:
        """The `Situation` and the leg's `Facts`, at past context tokens and at the answer."""
        return {"past": _classified(self.past(past), truth), "now": 2 * _classified(self.now(now), truth_now)}

    def targets(self, states: Tensor, target: Tensor) -> Tensor:
        """Whether each of (F, 2, patches, width) current tokens shows where the leg leads."""
        shown = self._on_grid(target[..., None].float()).mT.sqrt().expand(-1, 2, -1)
        return 8 * F.binary_cross_entropy_with_logits(self.target(states)[..., 0].float(), shown)

    def _on_grid(self, values: Tensor) -> Tensor:
        """(F, TOKENS, C) labels as (F, patches, C)."""
        return F.adaptive_avg_pool2d(values.mT.unflatten(2, (ROWS, COLUMNS)), self._grid).flatten(2).mT


def _classified(logits: Tensor, classes: Tensor) -> Tensor:
    return F.cross_entropy(logits.reshape(-1, CLASSES).float(), classes.flatten(), ignore_index=PADDING)
