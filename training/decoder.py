"""Training the decoder: imitation, then DAgger, first on cheap percepts and then on real ones."""

from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from tqdm import tqdm

from ..agent.checkpoint import Model
from ..agent.decoder import Decoder
from .imitation import Classroom, draw, imitation_losses, success_rates
from .lessons import SAMPLE, Lesson
from .optimiser import Stage, save_whole
from .senses import NoisyLabels, RealSense

BATCH_LESSONS = 64
REPLAY_LESSONS = 2000
PUPILS = 40


def _cheap_classroom(decoder: Decoder, seed: str, rng: np.random.Generator, updates: int) -> Classroom:
    """A class that has walked enough to draw batches from."""
    classroom = Classroom(decoder, seed, lambda: NoisyLabels(rng), min(PUPILS, updates), per_home=8)
    while len(classroom.lessons) < 1 + updates // 60:
        classroom.step(teacher_share=0.9)
    return classroom


def pretrain_decoder(decoder: Decoder, updates: int, work: Path) -> None:
    stage = Stage("decoder", decoder, updates, 1.5e-3, work)
    if stage.done == updates:
        return
    rng = np.random.default_rng(stage.done)
    classroom = _cheap_classroom(decoder, f"cheap {stage.done}", rng, updates)
    lessons = classroom.lessons
    for _ in stage:
        known = len(lessons)
        classroom.step(teacher_share=max(0.25, 1 - 2.5 * stage.progress))
        for lesson in lessons[known:]:
            stage.note(success_rates([lesson]))
        del lessons[:-REPLAY_LESSONS]
        stage.update(imitation_losses(decoder, draw(lessons, BATCH_LESSONS, rng), rng))


def collect_real(model: Model, number: int, count: int, work: Path) -> list[Lesson]:
    """Shard `number`: `count` lessons on real perception, walked mostly by the decoder."""
    path = work / "lessons" / f"{number}.safetensors"
    if not path.exists():
        classroom = Classroom(
            model.decoder, f"real {number}", lambda: RealSense(model.perception), 1, per_home=4
        )
        with tqdm(desc=f"real lessons {number}", total=count, mininterval=10) as bar:
            while len(classroom.lessons) < count:
                classroom.step(teacher_share=0.35)
                bar.update(len(classroom.lessons) - bar.n)
        path.parent.mkdir(exist_ok=True)
        _save_lessons(classroom.lessons, path)
    return _load_lessons(path)


def finetune_decoder(decoder: Decoder, real: list[Lesson], updates: int, work: Path) -> None:
    """Half of each batch is real. The other half is cheap and fresh, which keeps the language broad."""
    stage = Stage("finetune", decoder, updates, 4e-4, work)
    if stage.done == updates:
        return
    stage.note(success_rates(real))
    rng = np.random.default_rng(stage.done)
    classroom = _cheap_classroom(decoder, f"mixed {stage.done}", rng, 6 * updates)
    for _ in stage:
        classroom.step(teacher_share=0.25)
        lessons = [x for source in (real, classroom.lessons) for x in draw(source, BATCH_LESSONS // 2, rng)]
        stage.update(imitation_losses(decoder, lessons, rng))


def _save_lessons(lessons: list[Lesson], path: Path) -> None:
    tensors = {}
    for index, x in enumerate(lessons):
        outcome = torch.tensor([x.is_search, x.success is not None, bool(x.success)])
        parts = (x.words, x.word_legs, torch.from_numpy(x.samples.view(np.uint8)), outcome)
        tensors |= {f"{index}.{number}": part for number, part in enumerate(parts)}
    save_whole(tensors, path)


def _load_lessons(path: Path) -> list[Lesson]:
    tensors, lessons = load_file(path), []
    for index in range(len(tensors) // 4):
        words, word_legs, samples, outcome = (tensors[f"{index}.{number}"] for number in range(4))
        is_search, alone, success = outcome.tolist()
        lessons.append(
            Lesson(words, word_legs, samples.numpy().view(SAMPLE), is_search, success if alone else None)
        )
    return lessons
