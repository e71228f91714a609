"""The Muon optimiser (Jordan et al., 2024). Torch's own works in bfloat16, which many CPUs only emulate."""

from collections.abc import Iterable

import torch
from torch import Tensor

from ..agent.encoders import DTYPE

MOMENTUM, DECAY = 0.95, 0.05
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 4


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, and scaled to the size of an AdamW update."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        super().__init__(matrices, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        rate = self.param_groups[0]["lr"]
        for weight in self.param_groups[0]["params"]:
            if weight.grad is not None:
                momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
                update = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
                weight.mul_(1 - rate * DECAY)
                weight.sub_(orthogonalised(update), alpha=rate * 0.2 * max(weight.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors with singular values near 1, by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    a, b, c = QUINTIC
    x = (matrix / matrix.norm().clamp(min=1e-7)).to(DTYPE)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
