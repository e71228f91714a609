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
from ...recordings.whole import replacing
from ...sim.labels import COLORS, OBJECTS, ROOMS
from ..sayings import sample_saying
from .course import Course
from .journeys import Journey, Lens
from .navid4d import Losses, Student
from .questions import DESCRIBE

UPDATES = {"language": 400, "projector": 10, "encoder": 500, "stand-in": 400, "tuning": 2600, "dagger": 3600}
RATE = 4e-3
VOCABULARY = 1500
BATCH = 8  # journeys
PICTURED = {"tuning": 0.02, "dagger": 0.05}  # on a CPU. The other journeys go through the encoder's stand-in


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
        rate = RATE * (0.1 if is_pretrained else 1) * (0.6 if rolls_out else 1)
        stage = course.stage(name, student, UPDATES[name], rate)
        for _ in stage:
            course.gather(stage, student.encode, student.act if rolls_out else None, name != "language")
            with fast_math():
                losses = lesson()
            stage.update(losses)

    def with_questions(count: int) -> list[Journey]:
        return [journey for journey in course.draw(count) if journey.questions]

    def see() -> Losses:
        """The encoder runs on every frame here, so clips are short."""
        if rng.random() < 0.9 and (journeys := with_questions(batch)):
            return student.answer(journeys)
        return student.navigate(course.draw(math.ceil(batch / 4)), 2, most_frames=16)

    def navigate(decisions: int) -> Losses:
        roll = rng.random()
        if roll < 0.015 and (journeys := with_questions(2 * batch)):
            return student.answer(journeys)
        if roll < 0.025 and (journeys := [journey for journey in course.draw(batch) if journey.is_led]):
            return student.describe(journeys)
        return student.navigate(_alike(course.draw(4 * batch), len, rng), decisions)

    def read() -> Losses:
        sayings = [sample_saying(rng) for _ in range(16 * batch)]
        return student.read(_alike(sayings, lambda saying: len(saying.words), rng))

    lens = Lens(model.encoder.size[::-1], (config.depth_width, config.depth_height), config.chunk)
    is_thrifty, decoder = not course.is_recorded and device().type == "cpu", [model.language, model.projector]
    with course.walking(lens, batch):
        if not config.language_model:
            run("language", decoder, read)
        run("projector", [model.projector], see)
        run("encoder", [model.encoder, model.projector], see)
    student.is_encoder_frozen = True
    course.encode_anew(student.encode, 8 * batch)
    if is_thrifty:
        with course.walking(lens):
            run("stand-in", [student.stand_in], lambda: student.mimic(course.draw(math.ceil(batch / 2))))
    with course.walking(lens._replace(pictured=PICTURED["tuning"] if is_thrifty else 1), 4 * batch):
        run("tuning", decoder, lambda: navigate(1))
    if not course.is_recorded:
        with course.walking(lens._replace(pictured=PICTURED["dagger"] if is_thrifty else 1), 4 * batch, 3):
            run("dagger", decoder, lambda: navigate(1), rolls_out=True)
    for weight in weights:
        weight.requires_grad_(True)
    return model


def _alike[T](many: list[T], length: Callable[[T], int], rng: Random) -> list[T]:
    """A quarter of them, close in length, so that little of a batch is padding."""
    count = len(many) // 4
    return sorted(many, key=length)[(start := count * rng.randrange(4)) : start + count]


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
            with replacing(path) as draft:
                tokenizer.save(str(draft))
    return Tokenizer.from_file(str(path))
