"""The diffusion head: from a goal and the ground that a picture shows to trajectories that lead there."""

from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ..layers import mlp
from .ground import CELL_M, CELLS

POINTS = 20  # evenly spaced, after the start
WIDTH, MAP_WIDTH = 96, 32
SPREAD_M = 0.5  # a trajectory is diffused as its offsets from the straight line, in this unit
DENOISINGS = 8


class Model(nn.Module):
    """Each waypoint reads the map where it lies now, so what to avoid is learned once for all."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Conv2d(6, MAP_WIDTH, 4, 2, 1)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(MAP_WIDTH, MAP_WIDTH, 3, 1, gap, gap) for gap in (1, 2, 4, 1)
        )
        self.waypoint = nn.Linear(2 * (MAP_WIDTH + 3) + 8, WIDTH)
        self.order = nn.Parameter(0.3 * torch.randn(POINTS, WIDTH))
        self.along = nn.ModuleList(nn.Linear(POINTS, POINTS) for _ in range(4))
        self.within = nn.ModuleList(mlp(WIDTH, 2 * WIDTH, WIDTH) for _ in range(4))
        self.out = mlp(WIDTH, WIDTH, 2)
        steps = (torch.arange(CELLS) + 0.5) * CELL_M
        places = torch.stack(torch.meshgrid(steps, steps - CELLS * CELL_M / 2, indexing="ij"))
        self.places = nn.Buffer(places, persistent=False)
        self.shares = nn.Buffer(torch.arange(1, POINTS + 1)[:, None] / POINTS, persistent=False)

    def describe(self, folder: Path) -> dict[str, Any]:
        return {"agent": "control"}

    @classmethod
    def described(cls, config: dict[str, Any], folder: Path) -> Self:
        return cls()

    def loss(self, grids: Tensor, goals: Tensor, paths: Tensor, draws: int) -> Tensor:
        """Of (B, 3, CELLS, CELLS) maps, (B, 2) goals and (B, POINTS, 2) paths, at so many noise levels."""
        clean = ((paths - self.shares * goals[:, None]) / SPREAD_M)[:, None].expand(-1, draws, -1, -1)
        angle = torch.rand_like(clean[:, :, :1, :1]).sqrt() * torch.pi / 2
        noisy = angle.cos() * clean + angle.sin() * torch.randn_like(clean)
        return F.smooth_l1_loss(
            self._denoised(self._read(grids, goals), goals, noisy, angle), clean, beta=0.3
        )

    @torch.no_grad()
    def sample(self, grid: Tensor, goal: Tensor, noise: Tensor) -> Tensor:
        """(S, POINTS, 2) trajectories from as much noise, by DDIM on a cosine schedule."""
        maps, noisy = self._read(grid[None], goal[None]), noise[None]
        angles = torch.linspace(torch.pi / 2, 0, DENOISINGS + 1, device=noise.device)
        for angle, after in zip(angles, angles[1:], strict=False):
            clean = self._denoised(maps, goal[None], noisy, angle.expand(1, len(noise), 1, 1))
            noisy = after.cos() * clean + after.sin() * (noisy - angle.cos() * clean) / angle.sin()
        return self.shares * goal + SPREAD_M * noisy[0]

    def _read(self, grids: Tensor, goals: Tensor) -> tuple[Tensor, Tensor]:
        (ahead, left), (goal_ahead, goal_left) = self.places, goals.T[..., None, None]
        across = (left * goal_ahead - ahead * goal_left) / goal_ahead.hypot(goal_left)
        to_goal = (ahead - goal_ahead).hypot(left - goal_left)
        hints = torch.stack([(2 * across).tanh(), (-across.square() * 4).exp(), (-to_goal).exp()], 1)
        x = self.stem(torch.cat([grids, hints], 1))
        for convolution in self.convolutions:
            x = x + convolution(F.gelu(x))
        return grids, x

    def _denoised(self, maps: tuple[Tensor, Tensor], goals: Tensor, noisy: Tensor, angle: Tensor) -> Tensor:
        """(B, S, POINTS, 2) clean offsets. `angle` runs from 0, for no noise, to a right angle."""
        line = (self.shares * goals[:, None, None]).expand_as(noisy)
        offsets = angle.cos() * noisy  # the best guess before any map is read

        def under(points: Tensor) -> list[Tensor]:
            at = points.flip(-1) / (CELLS * CELL_M / 2) - points.new_tensor([0, 1])
            return [
                F.grid_sample(x.float(), at, padding_mode="border", align_corners=False).movedim(1, -1)
                for x in maps
            ]

        facts = [
            offsets,
            noisy,
            goals[:, None, None].expand_as(noisy) / 3,
            angle.expand_as(noisy).cos() ** noisy.new_tensor([1, 8]),
        ]
        x = self.waypoint(torch.cat([*under(line), *under(line + SPREAD_M * offsets), *facts], -1))
        x = x + self.order
        for along, within in zip(self.along, self.within, strict=True):
            x = x + along(F.layer_norm(x, (WIDTH,)).mT).mT
            x = x + within(x)
        return self.out(x).float()
