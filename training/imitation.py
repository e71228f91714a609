"""The decoder's batches and loss, and a class of pupils that it walks in step."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from ..agent.decoder import Decoder, Output, Words
from ..agent.encoders import fast_math
from ..agent.shapes import BEARINGS
from .lessons import PADDING, SAMPLE, Lesson, Pupil
from .senses import Sense

CHUNK_WEIGHTS = torch.tensor([1.0, 0.25, 0.15, 0.1])


def run_decoder(
    decoder: Decoder, lessons: Sequence[Lesson], samples: np.ndarray
) -> tuple[Words, Output, dict[str, Tensor]]:
    """Decide on `samples`, which hold equally many of each lesson's in turn."""
    batch = {name: torch.from_numpy(samples[name].copy()) for name in SAMPLE.names or ()}
    repeats = len(samples) // len(lessons)
    word_bias = pad_sequence([torch.zeros(len(lesson.words)) for lesson in lessons], True, PADDING)
    batch["word_bias"] = word_bias.repeat_interleave(repeats, 0)
    with fast_math():
        words = decoder.read_words(pad_sequence([lesson.words for lesson in lessons], batch_first=True))
        repeated = Words(*(part.repeat_interleave(repeats, 0) for part in words))
        return words, decoder(repeated, decoder.read_tokens(batch["tokens"] / 255), batch), batch


def imitation_losses(
    decoder: Decoder, lessons: Sequence[Lesson], rng: np.random.Generator
) -> dict[str, Tensor]:
    """The losses on three steps of each lesson."""
    samples = np.concatenate(
        [lesson.samples[rng.integers(len(lesson.samples), size=3)] for lesson in lessons]
    )
    words, output, batch = run_decoder(decoder, lessons, samples)
    word_legs = pad_sequence([lesson.word_legs.float() for lesson in lessons], True, -1)
    is_word = word_legs >= 0

    target = batch["is_target"] * batch["token_bias"].exp()
    target = torch.cat([target, target.sum(1, keepdim=True) == 0], 1)
    target = target / target.sum(1, keepdim=True)
    walks = batch["bearing"].isfinite()
    angles = torch.arange(BEARINGS) * 2 * torch.pi / BEARINGS - batch["bearing"].nan_to_num()[:, None]
    bearing = F.kl_div(output.bearing_logits.log_softmax(1), (50 * angles.cos()).softmax(1), reduction="none")
    actions = F.cross_entropy(output.action_logits.mT, batch["actions"], reduction="none")
    return {
        "action": (actions * CHUNK_WEIGHTS).sum(1).mean(),
        "goal": 0.5 * F.kl_div(output.goal_logits.log_softmax(1), target, reduction="batchmean"),
        "sought": 0.3
        * torch.stack(list(map(F.cross_entropy, output.sought_logits, batch["sought"].T))).sum(),
        "bearing": 0.5 * (bearing.sum(1) * walks).mean(),
        "leg": 2 * F.cross_entropy(output.leg_logits, batch["leg_change"] + 1),
        "words": 2 * F.binary_cross_entropy_with_logits(words.leg_logits[is_word], word_legs[is_word]),
    }


class Classroom:
    """Pupils whose steps share one pass of the decoder. Their lessons gather in `lessons`."""

    def __init__(
        self, decoder: Decoder, seed: str, new_sense: Callable[[], Sense], size: int, per_home: int
    ) -> None:
        self.lessons: list[Lesson] = []
        self._decoder = decoder
        self._pupils = [Pupil(f"{seed} {index}", new_sense, self.lessons, per_home) for index in range(size)]
        self._walkers = [pupil.walk() for pupil in self._pupils]
        self._waiting: list[Lesson] = []

    @torch.no_grad()
    def step(self, teacher_share: float) -> None:
        for pupil in self._pupils:
            pupil.teacher_share = teacher_share
        waiting = self._waiting or [next(walker) for walker in self._walkers]
        _, output, _ = run_decoder(
            self._decoder, waiting, np.concatenate([lesson.samples for lesson in waiting])
        )
        choices = zip(
            output.action_logits[:, 0].argmax(1).tolist(),
            (output.leg_logits.argmax(1) - 1).tolist(),
            strict=True,
        )
        self._waiting = [walker.send(choice) for walker, choice in zip(self._walkers, choices, strict=True)]


def draw(lessons: Sequence[Lesson], count: int, rng: np.random.Generator) -> list[Lesson]:
    """Lessons by their length, up to a usual one: a pupil that got stuck should not fill the batch."""
    lengths = np.minimum([len(lesson.samples) for lesson in lessons], 70)
    return [lessons[index] for index in rng.choice(len(lessons), count, p=lengths / lengths.sum())]


def success_rates(lessons: Sequence[Lesson]) -> dict[str, float]:
    """Of the lessons that the decoder walked alone. Entering a wrong room ends one, so these run low."""
    rates = {}
    for name, is_search in (("routes_sr", False), ("search_sr", True)):
        outcomes = [x.success for x in lessons if x.success is not None and x.is_search == is_search]
        if outcomes:
            rates[name] = float(np.mean(outcomes))
    return rates
