"""What the frozen encoder would make of a frame, guessed from its labels at a fraction of the cost."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ...agent.devices import to_device
from ...agent.navid4d.config import Config
from ..labels import CONCEPTS
from .journeys import Steps
from .probes import on_grid

DEPTHS = 4  # across a patch
HIDDEN = 192


class StandIn(nn.Module):
    """It gives each feature a mean and a spread, so that its guesses err about as the encoder does."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self._grid = config.rows, config.columns
        self.labels = nn.Linear(CONCEPTS.width + DEPTHS**2, HIDDEN)
        self.places = nn.Parameter(torch.zeros(config.rows * config.columns, HIDDEN))
        self.out = nn.Sequential(
            nn.GELU(), nn.Linear(HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, 4 * config.width)
        )

    def loss(self, steps: Steps, features: Tensor) -> Tensor:
        mean, spread = self._guess(steps)
        return F.gaussian_nll_loss(mean, features.float(), spread**2)

    def sample(self, steps: Steps) -> Tensor:
        return torch.normal(*self._guess(steps))

    def _guess(self, steps: Steps) -> tuple[Tensor, Tensor]:
        """Each is (F, 2, patches, width)."""
        far = to_device(np.log(steps["depth_m"].astype(np.float32).clip(0.1, 10)))[:, None]
        far = F.adaptive_avg_pool2d(far, (DEPTHS * self._grid[0], DEPTHS * self._grid[1]))
        shown = on_grid(to_device(steps["shares"]) / 255, self._grid).sqrt()
        labels = torch.cat([3 * shown, F.pixel_unshuffle(far, DEPTHS).flatten(2).mT], -1)
        both = self.out(self.labels(labels) + self.places).float().unflatten(-1, (2, 2, -1))
        mean, spread = both.permute(2, 0, 3, 1, 4)
        return mean, F.softplus(spread) + 0.01
