"""A resumable optimisation loop."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from tqdm import tqdm

from .muon import Muon

SAVE_EVERY = 200


class Stage:
    """Trains a module for a number of updates, keeping its state and a log of its losses in `work`.

    Hidden matrices are trained with Muon, which gets further than AdamW in a few thousand updates.
    """

    def __init__(self, name: str, module: nn.Module, updates: int, rate: float, work: Path) -> None:
        self._name, self._module, self.updates, self._rate = name, module, updates, rate
        self._state_file, self._log_file = work / f"{name}.safetensors", work / f"{name}.jsonl"
        linear = [layer.weight for layer in module.modules() if isinstance(layer, nn.Linear)]
        matrices = [weight for weight in linear if min(weight.shape) >= 48]
        others = [p for p in module.parameters() if not any(p is matrix for matrix in matrices)]
        self._optimisers = [
            Muon(matrices),
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
        ]
        self._figures: dict[str, list[float]] = defaultdict(list)
        self.done = 0
        if self._state_file.exists():
            with safe_open(self._state_file, "pt") as state:
                module.load_state_dict({key: state.get_tensor(key) for key in module.state_dict()})
                self.done = int(state.metadata()["updates"])

    @property
    def progress(self) -> float:
        return self.done / self.updates

    def __iter__(self) -> Iterator[int]:
        """The updates still to do. Call `update` once for each."""
        steps = range(self.done, self.updates)
        self._resumed_at = self.done
        yield from tqdm(steps, self._name, self.updates, initial=self.done, mininterval=10)

    def note(self, figures: dict[str, float]) -> None:
        for name, value in figures.items():
            self._figures[name].append(value)

    def update(self, losses: dict[str, Tensor]) -> None:
        self._module.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        nn.utils.clip_grad_norm_(self._module.parameters(), 2.0, error_if_nonfinite=True)
        # Momentum is not saved, so a resumed stage warms up again.
        schedule = min(1, (self.done - self._resumed_at + 1) / 50) * min(1, 0.02 + 2 * (1 - self.progress))
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = self._rate * schedule
            optimiser.step()
        self.note({name: loss.item() for name, loss in losses.items()})
        self.done += 1
        if self.done % SAVE_EVERY == 0 or self.done == self.updates:
            self.save()

    def save(self) -> None:
        if not self._figures:
            return
        save_whole(self._module.state_dict(), self._state_file, {"updates": str(self.done)})
        means = {name: round(sum(values) / len(values), 4) for name, values in self._figures.items()}
        with self._log_file.open("a") as log:
            print(json.dumps({"updates": self.done, "cpu_s": round(time.process_time()), **means}), file=log)
        self._figures.clear()


def save_whole(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    """Write a file that a kill leaves whole or absent."""
    partial = path.with_suffix(".partial")
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, partial, metadata)
    partial.replace(path)
