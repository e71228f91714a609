"""What NaVid-4D learns from a batch of journeys, and how it walks them itself."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...agent.devices import fast_math, to_device
from ...agent.dygeovln.facts import to_indexes
from ...agent.language import PADDING, Context, Mark, padded
from ...agent.navid4d.config import NO_ACTION
from ...agent.navid4d.model import Model, Viewing
from ..labels import CONCEPTS
from ..sayings import Saying
from .journeys import Journey
from .probes import Probes
from .questions import DESCRIBE

WITHOUT_DEPTH = 0.08  # the share of journeys shown with none, so that the same weights can go without
CLIP_FRAMES, CLIP_STRIDE = 4, 6  # of the video that comes with a spatial question
Losses = dict[str, Tensor]


class Student(nn.Module):
    """Until `is_encoder_frozen`, journeys keep their pictures, and each batch is encoded anew."""

    def __init__(self, model: Model, rng: Random) -> None:
        super().__init__()
        config, self.model, self._rng = model.config, model, rng
        self.probes = Probes(config.width, model.language.width, (config.rows, config.columns))
        self.is_encoder_frozen = False

    @torch.no_grad()
    def encode(self, journeys: list[Journey]) -> None:
        waiting = [journey for journey in journeys if "rgb" in journey.steps and self.is_encoder_frozen]
        if not waiting:
            return
        with fast_math():
            features = self._features(waiting, [np.arange(len(journey)) for journey in waiting])[0]
        for journey, own in zip(waiting, features, strict=True):
            journey.encoded = {"features": own.clone()}
            journey.steps = {
                key: x for key, x in journey.steps.items() if key not in ("rgb", "depth_m", "shares")
            }

    @torch.no_grad()
    def act(self, journeys: list[Journey]) -> list[list[int]]:
        """The next chunk of each unfinished journey."""
        frames = [np.arange(len(journey)) for journey in journeys]
        prompts = [self._ids(" ".join(journey.sayings[0].words)) for journey in journeys]
        with fast_math():
            features = pad_sequence(self._features(journeys, frames)[0], batch_first=True)
            last = np.array([[len(journey) - 1] for journey in journeys])
            _, _, branches, states = self._watch(prompts, features, self._arrivals(journeys, frames), last)
            return branches.act(states[:, -1], self.model.config.chunk).argmax(-1).tolist()

    def read(self, sayings: Sequence[Saying]) -> Losses:
        """Text alone, in place of the pre-training that the small language model has not had."""
        language = self.model.language
        prompts, legs = self._prompts(sayings)
        ids = padded(prompts)
        states = Context(language, len(ids)).read(language.embed(ids))
        return {
            "words": language.loss(states[:, :-1], ids[:, 1:]),
            "legs": self.probes.legs(states, padded(legs)),
        }

    def navigate(self, journeys: list[Journey], decisions: int, most_frames: int | None = None) -> Losses:
        """So many steps of each journey. The last is always one, as few say stop."""
        rng, language, chunk = self._rng, self.model.language, self.model.config.chunk
        frames = [np.arange(len(journey))[:most_frames] for journey in journeys]
        asked = np.array(
            [
                [*rng.choices(own, k=decisions - 1), own[-1] if rng.random() < 0.5 else rng.choice(own)]
                for own in frames
            ]
        )
        sayings = [rng.choice(journey.sayings) for journey in journeys]
        prompts, legs = self._prompts(sayings)

        def at_asked(name: str) -> Tensor:
            return to_device(
                np.concatenate([x.steps[name][at] for x, at in zip(journeys, asked, strict=True)])
            )

        actions = at_asked("actions")
        answers = actions.where(actions == PADDING, actions + language.vocabulary)
        own, losses = self._features(journeys, frames)
        features = self._some_without_depth(pad_sequence(own, batch_first=True))
        viewing, past, _, states = self._watch(
            prompts, features, self._arrivals(journeys, frames), asked, answers
        )
        losses["actions"] = 2 * language.loss(states[:, -chunk:], answers)
        if all("situation" in journey.steps for journey in journeys):
            truth = _truth(journeys, frames, sayings)
            now = to_device(np.take_along_axis(truth, asked[..., None], 1))
            losses |= self.probes.situation(past, states[:, -chunk], to_device(truth), now)
            losses["target"] = self.probes.targets(
                states[:, 1:-chunk].unflatten(1, (2, -1))[:, :, :-1], at_asked("target")
            )
            losses["legs"] = 0.3 * self.probes.legs(viewing.prompt_states[:, :-1], padded(legs, on_left=True))
        return losses

    def answer(self, journeys: list[Journey]) -> Losses:
        """A spatial question on each, asked of a short clip."""
        steps, questions, answers = zip(
            *(self._rng.choice(journey.questions) for journey in journeys), strict=True
        )
        frames = [np.arange(step, -1, -CLIP_STRIDE)[:CLIP_FRAMES][::-1] for step in steps]
        return self._reply("spatial", journeys, frames, questions, answers)

    def describe(self, journeys: list[Journey]) -> Losses:
        """Instruction reasoning: from the whole video back to the words."""
        frames = [np.arange(len(journey)) for journey in journeys]
        answers = [" ".join(self._rng.choice(journey.sayings).words) for journey in journeys]
        return self._reply("reasoning", journeys, frames, [DESCRIBE] * len(journeys), answers)

    def _reply(
        self,
        name: str,
        journeys: list[Journey],
        frames: list[np.ndarray],
        asks: Sequence[str],
        says: Sequence[str],
    ) -> Losses:
        language, last = self.model.language, np.array([[len(own) - 1] for own in frames])
        answers = padded([self._ids(text) + language.added([Mark.END]) for text in says])
        own, losses = self._features(journeys, frames)
        features, arrivals = pad_sequence(own, batch_first=True), self._arrivals(journeys, frames)
        states = self._watch(list(map(self._ids, asks)), features, arrivals, last, answers)[-1]
        return losses | {name: language.loss(states[:, -answers.shape[1] :], answers)}

    def _watch(
        self,
        prompts: list[list[int]],
        features: Tensor,
        arrivals: Tensor,
        asked: np.ndarray,
        answers: Tensor | None = None,
    ) -> tuple[Viewing, Tensor, Context, Tensor]:
        viewing, after = Viewing(self.model, prompts), to_device(asked)
        past, at = viewing.remember(features, arrivals), (to_device(np.arange(len(asked))[:, None]), after)
        return viewing, past, *viewing.look(features[at], arrivals[at], after, answers)

    def _features(self, journeys: list[Journey], frames: list[np.ndarray]) -> tuple[list[Tensor], Losses]:
        """Of these frames of each journey, and the probes' losses where the encoder has just made them."""
        pairs = list(zip(journeys, frames, strict=True))
        if all(journey.encoded for journey in journeys):
            return [
                x.encoded["features"][at[0] : at[-1] + 1 : at[1] - at[0] if len(at) > 1 else 1]
                for x, at in pairs
            ], {}

        def column(name: str) -> Tensor | None:
            if all(name in journey.steps for journey in journeys):
                return to_device(np.concatenate([journey.steps[name][at] for journey, at in pairs]))
            return None

        depth_m = column("depth_m")
        features, losses = self.model.encoder(column("rgb"), depth_m), {}
        if torch.is_grad_enabled() and depth_m is not None and (shares := column("shares")) is not None:
            losses = self.probes.patches(features, shares, depth_m)
        return list(features.split([len(at) for at in frames])), losses

    def _some_without_depth(self, features: Tensor) -> Tensor:
        kept = [[True, self._rng.random() > WITHOUT_DEPTH] for _ in range(len(features))]
        return features * to_device(kept)[:, None, :, None, None]

    def _arrivals(self, journeys: list[Journey], frames: list[np.ndarray]) -> Tensor:
        actions = padded(
            [journey.steps["arrived_by"][at].tolist() for journey, at in zip(journeys, frames, strict=True)]
        )
        return actions.where(actions != PADDING, NO_ACTION)

    def _prompts(self, sayings: Sequence[Saying]) -> tuple[list[list[int]], list[list[int]]]:
        """Their ids, and the leg of each id where that is known."""
        pieces = [self.model.language.pieces(" ".join(saying.words)) for saying in sayings]
        legs = [
            [x.word_legs[word] for word in own.words if x.legs]
            for x, own in zip(sayings, pieces, strict=True)
        ]
        return [own.ids for own in pieces], legs

    def _ids(self, text: str) -> list[int]:
        return self.model.language.pieces(text).ids


def _truth(journeys: list[Journey], frames: list[np.ndarray], sayings: list[Saying]) -> np.ndarray:
    """(B, T, asked): each step's `Situation`, and the `Facts` that these words give of its leg."""
    rows = []
    for journey, at, saying in zip(journeys, frames, sayings, strict=True):
        situation, facts = (
            journey.steps["situation"][at],
            np.array([to_indexes(x, CONCEPTS) for x in saying.legs]),
        )
        rows.append(torch.from_numpy(np.column_stack([situation, facts[situation[:, 0]]])))
    return pad_sequence(rows, batch_first=True, padding_value=PADDING).numpy()
