"""One training under Accelerate: its stages, and the journeys that each process draws its batches from."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from random import Random

import torch
from accelerate import Accelerator
from torch import nn

from ...agent.devices import device
from ...episodes.workers import core_count
from ..optimiser import Stage
from .journeys import Journey, Lens, Replay
from .sources import Encode, Policy, open_source

CPU_STORE_BYTES = 6e9


class Course:
    def __init__(self, work: Path, scale: float, data: Path | None, batch: int | None) -> None:
        self.accelerator = accelerator = Accelerator(cpu=device().type == "cpu")
        self.work, self.batch, self.scale, self._data = work, batch, scale, data
        # A resumed training walks other homes, and not the same ones again.
        done = sum(len(log.read_bytes()) for log in work.glob("*.jsonl"))
        self.seed = f"{accelerator.process_index} {done}"
        self._rng, self.is_recorded = Random(self.seed), data is not None
        on_gpu = device().type == "cuda"
        self._most_bytes = 0.55 * torch.cuda.mem_get_info()[1] if on_gpu else CPU_STORE_BYTES
        self._replay, self._walkings = Replay(self._most_bytes), count()

    def stage(self, name: str, module: nn.Module, updates: int, rate: float) -> Stage:
        return Stage(name, module, math.ceil(updates * self.scale), rate, self.work, self.accelerator)

    @contextmanager
    def walking(self, lens: Lens, herd: int = 1, recency: float = 2) -> Iterator[None]:
        """The workers move a `herd` of so many walkers on at a time, and at least one each.

        Meanwhile the newest journey is drawn `recency` times as often as the mean one.
        """
        self._recency = recency
        workers = max(core_count() // self.accelerator.num_processes - 1, 1)
        seed = f"{self.seed} {next(self._walkings)}"  # or each stage would walk the last one's routes
        with open_source(self._data, lens, seed, workers, math.ceil(herd / workers)) as self._source:
            yield

    def gather(
        self,
        stage: Stage,
        encode: Encode,
        policy: Policy | None = None,
        waits: bool = True,
        store: Callable[[Journey], None] | None = None,
    ) -> None:
        """Take in what is ready. It waits only while there is nothing to learn from.

        `encode` gets the parts of journeys as they are walked, and `store` each whole one.
        """
        while True:
            for journey in self._source.poll(encode, policy, block=waits and not self._replay.journeys):
                if store:
                    store(journey)
                self._replay.add(journey)
                stage.note({"new_steps": len(journey)}, summed=True)
            while self._source.figures:
                stage.note(self._source.figures.pop())
            if self._replay.journeys or not waits:
                return

    def draw(self, size: int) -> list[Journey]:
        """Newer ones are likelier, as the older have had their turns."""
        journeys = self._replay.journeys
        return [journeys[int(len(journeys) * self._rng.random() ** (1 / self._recency))] for _ in range(size)]

    def encode_anew(self, encode: Encode, newest: int) -> None:
        """For a student that keeps other things of a journey from now on. Older journeys are dropped."""
        journeys, self._replay = [*self._replay.journeys][-newest:], Replay(self._most_bytes)
        for journey in journeys:
            encode([journey])
            self._replay.add(journey)
