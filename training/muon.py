"""The Muon optimiser (Jordan et al., 2024). Torch's own works in bfloat16, which many CPUs only emulate."""

# pyright: reportPrivateImportUsage=false

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

from ..agent.devices import dtype

MOMENTUM, DECAY = 0.95, 0.05
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 4


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, and scaled to the size of an AdamW update."""

    def __init__(self, matrices: Iterable[Tensor]) -> None:
        by_shape = defaultdict(list)  # those of one shape are stepped as one batch
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        super().__init__([{"params": alike} for alike in by_shape.values()], {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        for group in self.param_groups:
            weights, rate = group["params"], group["lr"]
            if all(weight.grad is None for weight in weights):
                continue
            grads = torch.stack([torch.zeros_like(x) if x.grad is None else x.grad for x in weights])
            momentum = self.state[weights[0]].setdefault("momentum", torch.zeros_like(grads))
            ahead = grads.lerp(momentum.lerp_(grads, 1 - MOMENTUM), MOMENTUM)
            updates = orthogonalised(ahead).to(grads.dtype)
            torch._foreach_mul_(weights, 1 - rate * DECAY)
            torch._foreach_sub_(
                weights, updates.contiguous().unbind(), alpha=rate * 0.2 * max(grads.shape[1:]) ** 0.5
            )


def orthogonalised(matrices: Tensor) -> Tensor:
    """A batch with the same singular vectors and singular values near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = QUINTIC
    x = (matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)).to(dtype())
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
