"""The decoder's batches and loss, and a class of pupils that it walks in step."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from ...agent.devices import device, dtype, fast_math
from ...agent.dygeovln.decoder import Decoder, Output
from ...agent.dygeovln.percept import ANGLES
from ..senses import Sense
from .lessons import SAMPLE, Answer, Lesson, Pupil

CHUNK_WEIGHTS = torch.tensor([1.0, 0.15, 0.1, 0.05])


def _run(decoder: Decoder, samples: np.ndarray, learning: bool) -> tuple[Output, dict[str, Tensor]]:
    batch = {name: torch.from_numpy(samples[name].copy()) for name in SAMPLE.names or ()}
    with fast_math():
        cache = decoder.read_tokens(
            batch["tokens"].to(dtype() if device().type == "cpu" else torch.float32) * (1 / 255)
        )
        return decoder(cache, batch, batch["is_target"] if learning else None), batch


def imitation_losses(decoder: Decoder, samples: np.ndarray) -> dict[str, Tensor]:
    output, batch = _run(decoder, samples, learning=True)
    target = batch["is_target"] * batch["token_bias"].exp()
    target = torch.cat([target, target.sum(1, keepdim=True) == 0], 1)
    target = target / target.sum(1, keepdim=True)
    log_goal = output.goal_logits.log_softmax(1)
    walks = batch["bearing"].isfinite()
    angles = torch.from_numpy(ANGLES).float() - batch["bearing"].nan_to_num()[:, None]
    bearing = F.kl_div(output.bearing_logits.log_softmax(1), (50 * angles.cos()).softmax(1), reduction="none")
    actions = F.cross_entropy(output.action_logits.mT, batch["actions"], reduction="none")
    return {
        "action": (actions * CHUNK_WEIGHTS).sum(1).mean(),
        "goal": -0.6 * log_goal.masked_fill(target == 0, -1e4).logsumexp(1).mean(),
        "spread": 0.15 * F.kl_div(log_goal, target, reduction="batchmean"),
        "bearing": 0.5 * (bearing.sum(1) * walks).mean(),
        "events": 6 * F.binary_cross_entropy_with_logits(output.event_logits, batch["events"].float()),
    }


class Classroom:
    """Pupils whose steps share one pass of the decoder. Their lessons gather in `lessons`."""

    def __init__(
        self, decoder: Decoder, seed: str, new_sense: Callable[[], Sense], size: int, per_home: int
    ) -> None:
        self.lessons: list[Lesson] = []
        self.decoder = decoder
        self._pupils = [Pupil(f"{seed} {index}", new_sense, self.lessons, per_home) for index in range(size)]
        self._walkers = [pupil.walk() for pupil in self._pupils]
        self._waiting: list[np.ndarray] = []

    @torch.no_grad()
    def step(self, teacher_share: float) -> None:
        for pupil in self._pupils:
            pupil.teacher_share = teacher_share
        waiting = self._waiting or [next(walker) for walker in self._walkers]
        output, _ = _run(self.decoder, np.stack(waiting)[:, 0], learning=False)
        parts = (output.action_logits[:, 0].argmax(1), output.event_logits > 0, output.goal)
        answers = map(Answer, *(part.tolist() for part in parts), strict=False)
        self._waiting = [walker.send(answer) for walker, answer in zip(self._walkers, answers, strict=True)]


def draw(lessons: Sequence[Lesson], count: int, rng: np.random.Generator) -> np.ndarray:
    """Steps of the lessons, by their weights."""
    weights = np.array([lesson.weight for lesson in lessons])
    samples = np.empty(count, SAMPLE)
    for row, pick in enumerate(rng.choice(len(lessons), count, p=weights / weights.sum())):
        totals = lessons[pick].step_weights.cumsum()
        samples[row] = lessons[pick].samples[totals.searchsorted(rng.random() * totals[-1])]
    return samples
