"""`navlens train`: every stage in order, on two cores, resumable from its work folder."""

import json
import math
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from ..agent.checkpoint import WEIGHTS, Model, save_checkpoint
from ..agent.downloads import download_encoders
from ..episodes.workers import worker_pool
from ..recordings.errors import NavLensError
from .decoder import collect_real, finetune_decoder, pretrain_decoder
from .labels import CONCEPTS
from .lessons import Lesson
from .perception import train_perception

SHARDS = 4


@dataclass(frozen=True)
class Budget:
    homes: int = 440
    perception_updates: int = 6200
    decoder_updates: int = 7400
    lessons_per_shard: int = 45
    finetune_updates: int = 400


def train(out: Path, work: Path, scale: float = 1.0) -> dict[str, Any]:
    """Train a checkpoint into `out`, with `scale` times the data and updates of the shipped one."""
    if not 0 < scale <= 100:
        raise NavLensError(f"A scale of {scale} is out of range. Give a number above 0, up to 100.")
    if (out / WEIGHTS).exists():
        raise NavLensError(f"{out} already holds weights. Name another --out, or delete them first.")
    started = time.monotonic()
    budget = Budget(**{name: math.ceil(value * scale) for name, value in asdict(Budget()).items()})
    _claim(work, budget)
    download_encoders()
    shards = range(min(SHARDS, math.ceil(SHARDS * scale)))
    with worker_pool(2) as pool:
        for job in [pool.submit(_perception, budget, work), pool.submit(_decoder, budget, work)]:
            job.result()
        jobs = [pool.submit(_real, number, budget, work) for number in shards]
        real = [lesson for job in jobs for lesson in job.result()]
    model = _pretrained(work)
    finetune_decoder(model.decoder, real, budget.finetune_updates, work)
    save_checkpoint(model, out)
    return {
        "checkpoint": str(out),
        "megabytes": round((out / WEIGHTS).stat().st_size / 1e6, 1),
        "minutes": round((time.monotonic() - started) / 60, 1),
        "real_steps": sum(len(lesson.samples) for lesson in real),
    }


def _claim(work: Path, budget: Budget) -> None:
    work.mkdir(parents=True, exist_ok=True)
    path = work / "budget.json"
    if path.exists() and json.loads(path.read_bytes()) != asdict(budget):
        raise NavLensError(
            f"{work} holds a training of another scale. Resume it at that scale, or name a new --work."
        )
    path.write_text(json.dumps(asdict(budget)))


def _untrained() -> Model:
    torch.manual_seed(0)
    return Model(CONCEPTS)


def _pretrained(work: Path) -> Model:
    model = _untrained()
    model.perception.load_state_dict(load_file(work / "perception.safetensors"))
    model.decoder.load_state_dict(load_file(work / "decoder.safetensors"))
    return model


def _perception(budget: Budget, work: Path) -> None:
    train_perception(_untrained().perception, budget.homes, budget.perception_updates, work)


def _decoder(budget: Budget, work: Path) -> None:
    pretrain_decoder(_untrained().decoder, budget.decoder_updates, work)


def _real(number: int, budget: Budget, work: Path) -> list[Lesson]:
    return collect_real(_pretrained(work), number, budget.lessons_per_shard, work)
