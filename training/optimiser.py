"""A resumable optimisation loop."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from tqdm import tqdm

from ..agent.pretrained import trained
from ..recordings.errors import NavLensError
from ..recordings.whole import replacing
from .muon import Muon

if TYPE_CHECKING:
    from accelerate import Accelerator

SAVE_EVERY = 200
WIDEST = 1024  # of the matrices that Muon trains: its cost grows as the cube


class Stage:
    """Trains what is not frozen of a module for a number of updates, keeping its state and a log in `work`.

    Hidden matrices are trained with Muon, which gets further than AdamW in a few thousand updates. With an
    `accelerator` of several processes, each brings its own batch, and their gradients are averaged.
    """

    def __init__(
        self,
        name: str,
        module: nn.Module,
        updates: int,
        rate: float,
        work: Path,
        accelerator: Accelerator | None = None,
    ) -> None:
        self._name, self.updates, self._rate, self._accelerator = name, updates, rate, accelerator
        self._state_file, self._log_file = work / f"{name}.safetensors", work / f"{name}.jsonl"
        self._is_main = accelerator is None or accelerator.is_main_process
        self._weights = trained(module)
        linear = {layer.weight for layer in module.modules() if isinstance(layer, nn.Linear)}
        matrices = [x for x in self._weights.values() if x in linear and 48 <= min(x.shape) <= WIDEST]
        others = [weight for weight in self._weights.values() if not any(weight is x for x in matrices)]
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.0, fused=True),
            *([Muon(matrices)] if matrices else []),
        ]
        self._figures: dict[str, list[float | Tensor]] = defaultdict(list)
        self._summed: set[str] = set()
        self.done, self._started = 0, time.monotonic()
        if self._state_file.exists():
            with safe_open(self._state_file, "pt") as state, torch.no_grad():
                for key, weight in self._weights.items():
                    weight.copy_(state.get_tensor(key))
                self.done = int(state.metadata()["updates"])
        if accelerator:
            accelerator.wait_for_everyone()

    @property
    def progress(self) -> float:
        return self.done / self.updates

    def __iter__(self) -> Iterator[int]:
        """The updates still to do. Call `update` once for each."""
        steps, self._resumed_at = range(self.done, self.updates), self.done
        yield from tqdm(
            steps, self._name, self.updates, initial=self.done, mininterval=10, disable=not self._is_main
        )

    def note(self, figures: Mapping[str, float | Tensor], summed: bool = False) -> None:
        """For the log, which has each figure's mean since its last line, or its sum."""
        for name, value in figures.items():
            self._figures[name].append(value)
        self._summed.update(figures if summed else ())

    def update(self, losses: dict[str, Tensor]) -> None:
        weights, loss = list(self._weights.values()), torch.stack(list(losses.values())).sum()
        for weight in weights:
            weight.grad = None
        if self._accelerator:
            self._accelerator.backward(loss)
            _average_gradients(weights, self._accelerator)
        else:
            loss.backward()
        nn.utils.clip_grad_norm_(weights, 2.0)
        # Momentum is not saved, so a resumed stage warms up again.
        warm = min(1, (self.done - self._resumed_at + 1) / min(50, self.updates / 5))
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self._rate * warm * min(1, 0.02 + 2 * (1 - self.progress))
            optimiser.step()
        self.note({name: loss.detach() for name, loss in losses.items()})
        self.done += 1
        if self.done % SAVE_EVERY == 0 or self.done == self.updates:
            self.save()

    def save(self) -> None:
        figures, self._figures = self._figures, defaultdict(list)
        if not (figures and self._is_main):
            return
        if not all(weight.isfinite().all() for weight in self._weights.values()):
            raise NavLensError(
                f"The {self._name} stage has diverged. Run it again, to resume from before that."
            )
        save_whole({**self._weights}, self._state_file, {"updates": str(self.done)})
        line: dict[str, float] = {"updates": self.done, "seconds": round(time.monotonic() - self._started)}
        for name, values in figures.items():
            line[name] = round(float(sum(values)) / (1 if name in self._summed else len(values)), 4)
        with self._log_file.open("a") as log:
            print(json.dumps(line), file=log)


def _average_gradients(weights: list[nn.Parameter], accelerator: Accelerator) -> None:
    """By hand, as processes may use different weights in one update, and stages thaw different ones."""
    if accelerator.num_processes > 1:
        for weight in weights:
            own = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad = accelerator.reduce(own, "mean")  # pyright: ignore[reportAttributeAccessIssue]


def save_whole(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    """Write a file that a kill leaves whole or absent."""
    with replacing(path) as draft:
        save_file({name: x.detach().cpu().contiguous() for name, x in tensors.items()}, draft, metadata)


def made_once(path: Path, make: Callable[[], dict[str, Tensor]]) -> dict[str, Tensor]:
    """A file's tensors, which are made first unless an earlier run has left them."""
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        save_whole(make(), path)
    return load_file(path)
