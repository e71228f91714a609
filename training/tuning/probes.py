"""Linear read-outs that only training has. They teach a model what it would be slow to find out."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...agent.dygeovln.facts import choices
from ...agent.language import PADDING
from ...agent.navid4d.config import Config
from ...agent.shapes import COLUMNS, ROWS
from ...recordings.schema import Action
from ..labels import CONCEPTS
from .guide import SITUATIONS

MOST_LEGS = 8
FACTS = [len(values) for values in choices(CONCEPTS)]


class Choices(nn.Linear):
    """One classifier for each of several things, which have so many classes."""

    def __init__(self, width: int, sizes: list[int]) -> None:
        super().__init__(width, sum(sizes))
        self._sizes = sizes

    def loss(self, states: Tensor, truth: Tensor) -> Tensor:
        logits, truth = self(states).float().flatten(0, -2).split(self._sizes, 1), truth.flatten(0, -2)
        total = [
            F.cross_entropy(each, column, ignore_index=PADDING, reduction="sum")
            for each, column in zip(logits, truth.T, strict=True)
        ]
        return torch.stack(total).sum() / (truth != PADDING).sum().clamp(min=1)


class Probes(nn.Module):
    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        self._grid = config.rows, config.columns
        self.rgb, self.depth = (nn.Linear(config.width, CONCEPTS.width + 4) for _ in range(2))
        self.word, self.goal = Choices(width, [MOST_LEGS, *FACTS]), Choices(3 * config.width, FACTS)
        self.situation, self.facts = Choices(width, [*SITUATIONS]), Choices(width, FACTS)
        self.actions, self.target = Choices(width, [len(Action)] * config.chunk), nn.Linear(width, 1)
        sizes = torch.tensor(CONCEPTS.sizes)
        self.shape_tells = nn.Buffer(
            torch.tensor([0.5, 0, 0.1, 3]).repeat_interleave(sizes), persistent=False
        )
        self.looks_tell = nn.Buffer(torch.tensor([1, 1, 0.5, 3]).repeat_interleave(sizes), persistent=False)

    def patches(self, features: Tensor, shares: Tensor, depth_m: Tensor) -> dict[str, Tensor]:
        """What each encoded patch shows, and how far its quarters are. A root makes small things count."""
        rows, columns = self._grid
        shown = on_grid(shares / 255, self._grid).sqrt()
        far = F.adaptive_avg_pool2d(depth_m.float().clamp(0.1, 10).log()[:, None], (2 * rows, 2 * columns))
        far, losses = F.pixel_unshuffle(far, 2).flatten(2).mT, {}
        for half, (name, weights) in enumerate({"rgb": self.looks_tell, "depth": self.shape_tells}.items()):
            logits, guess = getattr(self, name)(features[:, half]).float().split([CONCEPTS.width, 4], -1)
            wrong = F.binary_cross_entropy_with_logits(4 * logits - 4, shown, weights, reduction="none")
            losses[f"{name}_shows"] = wrong.sum(-1).mean()
            losses[f"{name}_far"] = (4 if half else 0.5) * F.l1_loss(guess, far)
        return losses

    def pointer(self, logits: Tensor, shows: Tensor) -> Tensor:
        """(F, patches + 1) logits should point at the patches that show a thing, or else past them."""
        shown = on_grid(shows[..., None].float(), self._grid)[..., 0]
        shown = torch.cat([shown, ~shows.any(1, keepdim=True)], 1)
        return F.cross_entropy(logits.float(), shown / shown.sum(1, keepdim=True))

    def targets(self, states: Tensor, target: Tensor) -> Tensor:
        """Whether each of (F, 2, patches, width) current tokens shows where the leg leads."""
        shown = on_grid(target[..., None].float(), self._grid).mT.sqrt().expand(-1, 2, -1)
        return F.binary_cross_entropy_with_logits(self.target(states)[..., 0].float() - 3, shown)


def on_grid(values: Tensor, grid: tuple[int, int]) -> Tensor:
    """(F, TOKENS, C) labels as (F, patches, C)."""
    return F.adaptive_avg_pool2d(values.mT.unflatten(2, (ROWS, COLUMNS)), grid).flatten(2).mT
