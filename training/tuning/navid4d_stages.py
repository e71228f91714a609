"""NaVid-4D's four stages (section III-C), after one that teaches the small language model to read."""

import math
from collections.abc import Callable, Iterable
from random import Random

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, trainers
from torch import nn

from ...agent.devices import device, fast_math
from ...agent.navid4d.config import Config
from ...agent.navid4d.model import Model
from ...agent.pretrained import trained
from ...sim.labels import COLORS, OBJECTS, ROOMS
from ..sayings import sample_saying
from .course import Course
from .journeys import Journey, Lens
from .navid4d import Losses, Student
from .questions import DESCRIBE

UPDATES = {"language": 300, "projector": 100, "encoder": 1000, "tuning": 3000, "dagger": 8000}
RATE = 2e-3
VOCABULARY = 1500
BATCH, DECISIONS = 32, 12  # journeys, and steps of each


def train_navid4d(config: Config, course: Course) -> Model:
    torch.manual_seed(0)
    model = Model(config, None if config.language_model else _tokenizer(course))
    rng, batch = Random(course.seed), course.batch or BATCH
    student = Student(model, rng).to(device())
    weights, probes = set(trained(student).values()), student.probes

    def run(
        name: str, parts: Iterable[nn.Module], lesson: Callable[[], Losses], rolls_out: bool = False
    ) -> None:
        thawed = weights & {weight for part in (*parts, probes) for weight in part.parameters()}
        for weight in weights:
            weight.requires_grad_(weight in thawed)
        is_pretrained = config.language_model and model.language in parts
        stage = course.stage(name, student, UPDATES[name], RATE / 10 if is_pretrained else RATE)
        for _ in stage:
            course.gather(stage, student.encode, student.act if rolls_out else None, name != "language")
            with fast_math():
                losses = lesson()
            stage.update(losses)

    def with_questions(count: int) -> list[Journey]:
        return [journey for journey in course.draw(count) if journey.questions]

    def see() -> Losses:
        """The encoder runs on every frame here, so clips are short."""
        if rng.random() < 0.85 and (journeys := with_questions(2 * batch)):
            return student.answer(journeys)
        return student.navigate(course.draw(math.ceil(batch / 2)), 4, most_frames=16)

    def navigate() -> Losses:
        roll = rng.random()
        if roll < 0.04 and (journeys := with_questions(4 * batch)):
            return student.answer(journeys)
        if roll < 0.06 and (journeys := [journey for journey in course.draw(2 * batch) if journey.is_led]):
            return student.describe(journeys)
        alike = sorted(course.draw(3 * batch), key=len)  # in length, so that little of a batch is padding
        return student.navigate(alike[(start := batch * rng.randrange(3)) : start + batch], DECISIONS)

    height, width = model.encoder.size
    with course.walking(Lens((width, height), (config.depth_width, config.depth_height), config.chunk)):
        if not config.language_model:
            run(
                "language", [model.language], lambda: student.read([sample_saying(rng) for _ in range(batch)])
            )
        run("projector", [model.projector], see)
        run("encoder", [model.encoder, model.projector], see)
        student.is_encoder_frozen = True
        course.encode_anew(student.encode)
        run("tuning", [model.language, model.projector], navigate)
        if course.can_roll_out:
            run("dagger", [model.language, model.projector], navigate, rolls_out=True)
    for weight in weights:
        weight.requires_grad_(True)
    return model


def _tokenizer(course: Course) -> Tokenizer:
    """Byte pairs of our instructions. It is kept, as training one twice gives two."""
    path = course.work / "tokenizer.json"
    with course.accelerator.main_process_first():
        if not path.exists():
            tokenizer, rng = Tokenizer(models.BPE()), Random(0)
            tokenizer.normalizer = normalizers.Lowercase()
            tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
            names = [DESCRIBE, *OBJECTS, *COLORS, *ROOMS] * 100
            texts = names + [" ".join(sample_saying(rng).words) for _ in range(5000)]
            alphabet = pre_tokenizers.ByteLevel.alphabet()
            trainer = trainers.BpeTrainer(
                vocab_size=VOCABULARY, initial_alphabet=alphabet, show_progress=False
            )
            tokenizer.train_from_iterator(texts, trainer)
            tokenizer.save(str(path.with_suffix(".partial")))
            path.with_suffix(".partial").replace(path)
    return Tokenizer.from_file(str(path))
