"""Training the decoder: imitation, then DAgger, first on cheap percepts and then on real ones too."""

import json
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load, save
from tqdm import tqdm

from ...agent.dygeovln.decoder import Decoder
from ...agent.dygeovln.model import Model
from ...episodes.workers import worker_pool
from ..labels import CONCEPTS
from ..optimiser import Stage, save_whole
from ..senses import NoisyLabels, RealSense
from .imitation import Classroom, draw, imitation_losses
from .lessons import SAMPLE, Lesson

BATCH, REAL_IN_BATCH = 256, 8
REPLAY_LESSONS = 2500
# Each step is drawn BATCH / PUPILS times. At ten times, the decoder learns steps by heart, and not the task.
PUPILS = 100


def train_decoder(stage: Stage, decoder: Decoder, until: float, real: Sequence[Lesson] = ()) -> None:
    """Carry on to this share of the stage. Each update comes with one more step of every pupil."""
    if stage.progress >= until:
        return
    rng, lessons = np.random.default_rng(stage.done), []
    pupils = (stage.done, min(PUPILS, stage.updates))
    with worker_pool(1) as pool:

        def walk() -> Future[list[Lesson]]:
            teacher_share = max(0.2, 1 - 5 * stage.progress)
            return pool.submit(_step_pupils, *pupils, save(decoder.state_dict()), teacher_share)

        while len(lessons) <= min(stage.updates // 200 + stage.done // 30, 250):
            lessons += walk().result()
        for _ in stage:
            walking, samples = walk(), draw(lessons, BATCH, rng)
            if real:
                samples[:REAL_IN_BATCH] = draw(real, REAL_IN_BATCH, rng)
            stage.update(imitation_losses(decoder, samples))
            if stage.progress >= until:
                return stage.save()
            for lesson in walking.result():
                stage.note(lesson.figures)
                lessons.append(lesson)
            del lessons[:-REPLAY_LESSONS]


def _step_pupils(seed: int, count: int, weights: bytes, teacher_share: float) -> list[Lesson]:
    """The lessons that end with this step. It runs in a process of its own, while the decoder learns."""
    classroom = _classroom(seed, count)
    classroom.decoder.load_state_dict(load(weights))
    classroom.lessons.clear()
    classroom.step(teacher_share)
    return classroom.lessons


@cache
def _classroom(seed: int, count: int) -> Classroom:
    rng = np.random.default_rng([seed, count])
    return Classroom(Decoder(CONCEPTS), f"cheap {seed}", lambda: NoisyLabels(rng), count, per_home=20)


def collect_real(model: Model, number: int, count: int, work: Path) -> list[Lesson]:
    """Shard `number`: `count` lessons on real perception, walked mostly by the decoder."""
    path = work / "lessons" / f"{number}.safetensors"
    if not path.exists():
        classroom = Classroom(
            model.decoder, f"real {number}", lambda: RealSense(model.perception), 1, per_home=4
        )
        with tqdm(desc=f"real lessons {number}", total=count, mininterval=10) as bar:
            while len(classroom.lessons) < count:
                classroom.step(teacher_share=0.2)
                bar.update(len(classroom.lessons) - bar.n)
        path.parent.mkdir(exist_ok=True)
        lessons = {f"{index:06d}": lesson for index, lesson in enumerate(classroom.lessons)}
        tensors = {key: torch.from_numpy(lesson.samples.view(np.uint8)) for key, lesson in lessons.items()}
        save_whole(tensors, path, {key: json.dumps(lesson.figures) for key, lesson in lessons.items()})
    with safe_open(path, "np") as file:
        figures = sorted(file.metadata().items())
        return [Lesson(file.get_tensor(key).view(SAMPLE), json.loads(text)) for key, text in figures]
