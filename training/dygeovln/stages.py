"""The small DyGeoVLN's stages, in order, on two cores. Perception alone uses the device."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file

from ...agent.devices import device
from ...agent.downloads import download_encoders
from ...agent.dygeovln.model import Model
from ...agent.dygeovln.perception import Perception
from ...episodes.workers import worker_pool
from ..collect import collect_walks
from ..labels import CONCEPTS
from ..optimiser import Stage
from .decoder import collect_real, train_decoder
from .lessons import Lesson
from .perception import train_perception
from .reader import train_reader

SHARDS = 4
CHEAP_SHARE = 0.75  # of the decoder's updates come before any real lesson


@dataclass(frozen=True)
class Budget:
    homes: int = 440
    perception_updates: int = 6200
    crowded_homes: int = 100
    walks: int = 24
    dynamic_updates: int = 900
    sayings: int = 40_000
    reader_updates: int = 3000
    decoder_updates: int = 7600
    lessons_per_shard: int = 16

    @classmethod
    def scaled(cls, scale: float) -> Budget:
        return cls(**{name: math.ceil(value * scale) for name, value in asdict(cls()).items()})


def train_dygeovln(scale: float, work: Path) -> Model:
    budget = Budget.scaled(scale)
    download_encoders()
    shards = range(min(SHARDS, math.ceil(SHARDS * scale)))
    with worker_pool(2) as pool:
        for job in [pool.submit(stage, budget, work) for stage in (_perception, _decoder, _reader)]:
            job.result()
        jobs = [pool.submit(_real, number, budget, work) for number in shards]
        real = [lesson for job in jobs for lesson in job.result()]
        pool.submit(_decoder, budget, work, real).result()
    return _trained(work)


def _untrained() -> Model:
    torch.manual_seed(0)
    model = Model(CONCEPTS)
    model.perception.to(device())
    return model


def _trained(work: Path) -> Model:
    model = _untrained()
    for stage, part in (("dynamic", model.perception), ("reader", model.reader), ("decoder", model.decoder)):
        part.load_state_dict(load_file(work / f"{stage}.safetensors"))
    return model


def train_geometry(perception: Perception, budget: Budget, work: Path, rate_share: float = 1.0) -> None:
    stage = Stage("perception", perception, budget.perception_updates, 2.5e-3 * rate_share, work)
    train_perception(stage, perception, range(budget.homes), work)
    stage = Stage("dynamic", perception, budget.dynamic_updates, 8e-4 * rate_share, work)
    crowded = range(budget.homes, budget.homes + budget.crowded_homes)
    train_perception(stage, perception, crowded, work, collect_walks(work / "dynamic", budget.walks))


def _perception(budget: Budget, work: Path) -> None:
    train_geometry(_untrained().perception, budget, work)


def _reader(budget: Budget, work: Path) -> None:
    reader = _untrained().reader
    train_reader(Stage("reader", reader, budget.reader_updates, 2e-3, work), reader, budget.sayings)


def _decoder(budget: Budget, work: Path, real: list[Lesson] | None = None) -> None:
    decoder = _untrained().decoder
    stage = Stage("decoder", decoder, budget.decoder_updates, 1.5e-3, work)
    train_decoder(stage, decoder, 1 if real else CHEAP_SHARE, real or ())


def _real(number: int, budget: Budget, work: Path) -> list[Lesson]:
    return collect_real(_trained(work), number, budget.lessons_per_shard, work)
