"""What NaVid-4D learns from a batch of journeys, and how it walks them itself."""

from collections.abc import Iterable, Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...agent.devices import dtype, fast_math, to_device
from ...agent.dygeovln.facts import to_indexes
from ...agent.language import PADDING, Context, Mark, padded
from ...agent.navid4d.config import NO_ACTION
from ...agent.navid4d.model import Model, Viewing
from ..labels import CONCEPTS
from ..sayings import Saying
from .journeys import Journey, Steps, joined
from .probes import FACTS, MOST_LEGS, Probes
from .questions import DESCRIBE
from .stand_in import StandIn

WITHOUT_DEPTH = 0.08  # the share of journeys shown with none, so that the same weights can go without
CLIP_FRAMES, CLIP_STRIDE = 4, 6  # of the video that comes with a spatial question
Losses = dict[str, Tensor]


class Student(nn.Module):
    """Until `is_encoder_frozen`, journeys keep their pictures, and each batch is encoded anew."""

    def __init__(self, model: Model, rng: Random) -> None:
        super().__init__()
        self.model, self._rng, self.is_encoder_frozen = model, rng, False
        self.probes, self.stand_in = Probes(model.config, model.language.width), StandIn(model.config)

    @torch.no_grad()
    def encode(self, journeys: list[Journey]) -> None:
        """Those with pictures go through the encoder, and the others through its stand-in."""
        if not self.is_encoder_frozen:
            return
        for is_pictured in (True, False):
            if alike := [x for x in journeys if ("rgb" in x.steps) == is_pictured and not x.encoded]:
                steps = joined([journey.steps for journey in alike])
                with fast_math():
                    features = self._encoded(steps) if is_pictured else self.stand_in.sample(steps)
                for journey, own in zip(alike, features.split([*map(len, alike)]), strict=True):
                    journey.encoded = {"features": own.to(dtype(), copy=True)}
                    unneeded = ("rgb",) if is_pictured else ("depth_m", "shares")
                    journey.steps = {key: x for key, x in journey.steps.items() if key not in unneeded}

    def mimic(self, journeys: list[Journey]) -> Losses:
        """The stand-in learns from journeys that the encoder has seen."""
        features = torch.cat([journey.encoded["features"] for journey in journeys])
        return {"mimicry": self.stand_in.loss(joined([journey.steps for journey in journeys]), features)}

    @torch.no_grad()
    def act(self, journeys: list[Journey]) -> list[list[int]]:
        """The next chunk of each unfinished journey."""
        frames = [np.arange(len(journey)) for journey in journeys]
        prompts = [self._ids(" ".join(journey.sayings[0].words)) for journey in journeys]
        with fast_math():
            features = pad_sequence(self._features(journeys, frames)[0], batch_first=True)
            last = np.array([[len(journey) - 1] for journey in journeys])
            branches, states = self._watch(prompts, features, self._arrivals(journeys, frames), last)
            return branches.act(states[:, -1], self.model.config.chunk).argmax(-1).tolist()

    def read(self, sayings: Sequence[Saying]) -> Losses:
        """Text alone, in place of the pre-training that the small language model has not had."""
        language, (prompts, meanings) = self.model.language, self._prompts(sayings)
        viewing, ids = Viewing(self.model, prompts), padded(prompts, on_left=True)
        following = ids[:, 1:].where(ids[:, :-1] != PADDING, PADDING)
        losses = {"words": 0.1 * language.loss(viewing.prompt_states[:, :-2], following)}
        return losses | self._understanding(viewing, sayings, meanings)

    def navigate(self, journeys: list[Journey], decisions: int, most_frames: int | None = None) -> Losses:
        """So many steps of each journey, and the probes at every step."""
        rng, language, chunk = self._rng, self.model.language, self.model.config.chunk
        frames = [np.arange(len(journey))[:most_frames] for journey in journeys]
        asked = np.array([rng.choices(own, k=decisions) for own in frames])
        sayings = [rng.choice(journey.sayings) for journey in journeys]
        prompts, meanings = self._prompts(sayings)

        def column(name: str, steps: Iterable[np.ndarray]) -> Tensor:
            return to_device(
                np.concatenate([x.steps[name][at] for x, at in zip(journeys, steps, strict=True)])
            )

        actions = column("actions", asked)
        answers = actions.where(actions == PADDING, actions + language.vocabulary)
        own, losses = self._features(journeys, frames)
        features, viewing = self._some_without_depth(pad_sequence(own, True)), Viewing(self.model, prompts)
        past, logits = viewing.remember(features, self._arrivals(journeys, frames))
        states = _look(viewing, features, asked, answers)[1]
        walked = padded([at.tolist() for at in frames]) != PADDING
        past, probes = past[walked], self.probes
        losses["actions"] = 0.5 * language.action_loss(states[:, -chunk:], actions)
        losses["past_actions"] = 3 * probes.actions.loss(past, column("actions", frames))
        if all("situation" in journey.steps for journey in journeys):
            legs = [x.steps["situation"][at, 0] for x, at in zip(journeys, frames, strict=True)]
            facts = np.concatenate([_facts(x)[own] for x, own in zip(sayings, legs, strict=True)])
            patches = states[:, 1:-chunk].unflatten(1, (2, -1))[:, :, :-1]
            losses |= self._understanding(viewing, sayings, meanings) | {
                "situation": 3 * probes.situation.loss(past, column("situation", frames)),
                "facts": 2 * probes.facts.loss(past, to_device(facts)),
                "pointer": 0.5 * probes.pointer(logits[:, :, 0][walked], column("goal", frames)),
                "target": probes.targets(patches, column("target", asked)),
            }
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
        states = self._watch(list(map(self._ids, asks)), features, arrivals, last, answers)[1]
        return losses | {name: 0.3 * language.loss(states[:, -answers.shape[1] :], answers)}

    def _watch(
        self,
        prompts: list[list[int]],
        features: Tensor,
        arrivals: Tensor,
        last: np.ndarray,
        answers: Tensor | None = None,
    ) -> tuple[Context, Tensor]:
        viewing = Viewing(self.model, prompts)
        viewing.remember(features, arrivals)
        return _look(viewing, features, last, answers)

    def _understanding(self, viewing: Viewing, sayings: Sequence[Saying], meanings: Tensor) -> Losses:
        """Each piece should know its leg and that leg's facts, and the first query the last leg's."""
        goals = to_device([_facts(saying)[-1] for saying in sayings])
        return {
            "legs": 2 * self.probes.word.loss(viewing.prompt_states[:, :-1], meanings),
            "goal": self.probes.goal.loss(viewing.queries[:, 0], goals),
        }

    def _encoded(self, steps: Steps) -> Tensor:
        depth_m = to_device(steps["depth_m"]) if "depth_m" in steps else None
        return self.model.encoder(to_device(steps["rgb"]), depth_m)

    def _features(self, journeys: list[Journey], frames: list[np.ndarray]) -> tuple[list[Tensor], Losses]:
        """Of these frames of each journey, and the probes' losses where the encoder has just made them."""
        pairs = list(zip(journeys, frames, strict=True))
        if all(journey.encoded for journey in journeys):
            return [
                x.encoded["features"][at[0] : at[-1] + 1 : at[1] - at[0] if len(at) > 1 else 1]
                for x, at in pairs
            ], {}
        steps = joined([{name: rows[at] for name, rows in x.steps.items()} for x, at in pairs])
        features, losses = self._encoded(steps), {}
        if torch.is_grad_enabled() and "shares" in steps:
            losses = self.probes.patches(features, to_device(steps["shares"]), to_device(steps["depth_m"]))
        return list(features.split([len(at) for at in frames])), losses

    def _some_without_depth(self, features: Tensor) -> Tensor:
        kept = [[True, self._rng.random() > WITHOUT_DEPTH] for _ in range(len(features))]
        return features * to_device(kept)[:, None, :, None, None]

    def _arrivals(self, journeys: list[Journey], frames: list[np.ndarray]) -> Tensor:
        actions = padded(
            [journey.steps["arrived_by"][at].tolist() for journey, at in zip(journeys, frames, strict=True)]
        )
        return actions.where(actions != PADDING, NO_ACTION)

    def _prompts(self, sayings: Sequence[Saying]) -> tuple[list[list[int]], Tensor]:
        """Their ids, and each id's leg and that leg's facts where those are known, padded on the left."""
        pieces = [self.model.language.pieces(" ".join(saying.words)) for saying in sayings]
        meanings = np.full((len(pieces), max(len(own.ids) for own in pieces), 1 + len(FACTS)), PADDING)
        for rows, saying, own in zip(meanings, sayings, pieces, strict=True):
            if saying.legs:
                legs = np.take(saying.word_legs, own.words)
                rows[-len(legs) :] = np.column_stack([legs.clip(max=MOST_LEGS - 1), _facts(saying)[legs]])
        return [own.ids for own in pieces], to_device(meanings)

    def _ids(self, text: str) -> list[int]:
        return self.model.language.pieces(text).ids


def _look(
    viewing: Viewing, features: Tensor, steps: np.ndarray, answers: Tensor | None = None
) -> tuple[Context, Tensor]:
    at = to_device(steps)
    return viewing.look(features[to_device(np.arange(len(steps))[:, None]), at], at, answers)


def _facts(saying: Saying) -> np.ndarray:
    return np.array([to_indexes(leg, CONCEPTS) for leg in saying.legs])
