"""Episodes for the decoder to learn from, walked by the teacher, the decoder or both."""

import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from random import Random

import numpy as np
import torch

from ..agent.encoders import encode_text
from ..agent.memory import Memory
from ..agent.settings import Settings
from ..agent.shapes import BEARINGS, CHUNK, HINTS, LEGS
from ..agent.walk import STATE_WIDTH, Walk
from ..episodes.trials import SUCCESS_M
from ..recordings.schema import Action
from ..sim.loading import load_scene
from ..sim.references import Reference
from ..sim.simulator import Simulator
from ..sim.tasks import HOME_SEEDS, Route, sample_route
from ..sim.wording import Speaker
from .labels import CONCEPTS, label_frame
from .senses import Sense
from .teacher import Teacher

CONTEXT = 224  # tokens kept of each step's context; the bias makes attention over them unbiased
PADDING = -1e4
MAX_STEPS = 130
HEART_OF_ROOM = {
    "kitchen": ("stove", "fridge"),
    "living room": ("sofa", "coffee table"),
    "bedroom": ("bed",),
    "bathroom": ("bathtub", "toilet"),
    "office": ("desk",),
    "dining room": ("dining table",),
}
SAMPLE = np.dtype(
    [
        ("tokens", "u1", (CONTEXT, CONCEPTS.width)),
        ("points", "f4", (CONTEXT, 3)),
        ("ages", "f4", CONTEXT),
        ("token_bias", "f4", CONTEXT),
        ("state", "f4", STATE_WIDTH),
        ("barred", "?", 4 + 3),
        ("leg", "i8"),
        ("leg_start", "f4", 3),
        ("scan_m", "f4", (2, BEARINGS)),
        ("actions", "i8", CHUNK),
        ("leg_change", "i8"),
        ("sought", "i8", 3 + len(HINTS)),
        ("bearing", "f4"),
        ("is_target", "?", CONTEXT),
    ]
)


@dataclass
class Lesson:
    words: torch.Tensor  # (W, TEXT_WIDTH)
    word_legs: torch.Tensor  # (W, LEGS) bool
    samples: np.ndarray  # (steps,) of SAMPLE
    is_search: bool
    success: bool | None = None  # where the decoder walked alone


# Yields a lesson so far, of one sample; is sent the decoder's action and leg change.
Walker = Generator[Lesson, tuple[int, int], None]


class Pupil:
    """One endless stream of lessons in training homes."""

    def __init__(
        self, seed: str, new_sense: Callable[[], Sense], finished: list[Lesson], per_home: int
    ) -> None:
        self.teacher_share = 1.0
        self._rng = Random(seed)
        self._array_rng = np.random.default_rng(self._rng.getrandbits(64))
        self._new_sense, self._finished, self._per_home = new_sense, finished, per_home

    def walk(self) -> Walker:
        rng = self._rng
        while True:
            simulator, follow_up = Simulator(load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}")), False
            for _ in range(self._per_home):
                truth, is_search = simulator.truth(), rng.random() < 0.22
                length_m = (1.2, 4.0) if rng.random() < (0.6 if is_search else 0.12) else (4.0, 15.0)
                start = (truth.position, truth.heading) if follow_up else None
                route = sample_route(simulator.scene, rng, is_search, length_m, start)
                if route and not follow_up:
                    simulator.reset(route.legs[0].start, route.legs[0].heading)
                    self._sense, self._walk, self._memory = self._new_sense(), Walk(), Memory(Settings())
                arrived = route is not None and (yield from self._lesson(simulator, route))
                follow_up = arrived and rng.random() < 0.25

    def _lesson(self, simulator: Simulator, route: Route) -> Generator[Lesson, tuple[int, int], bool]:
        rng, walk, teacher = self._rng, self._walk, Teacher(simulator, route)
        words, word_legs = self._instruction(simulator, route)
        teacher_share = 0.0 if rng.random() > 1.5 * self.teacher_share else self.teacher_share
        samples, action, success = [], None, None
        walk.restart()
        while action != Action.STOP and len(samples) < MAX_STEPS and (leg := teacher.leg()) is not None:
            sample, doors, items = self._observe(simulator, action)
            advice = teacher.advise(leg, doors, items, walk)
            sample["actions"], sample["bearing"], sample["is_target"] = advice
            sample["leg_change"] = np.sign(leg - walk.leg) * walk.may_change_leg
            sample["sought"] = teacher.sought(min(walk.leg, len(route.legs) - 1))
            samples.append(sample)
            action, leg_change = yield Lesson(words, word_legs, sample, route.is_search)
            if action == Action.STOP and success is None:
                success = teacher.expert.to_goal.distance(simulator.truth().position) < SUCCESS_M
            if rng.random() < teacher_share:
                action = rng.randint(1, 3) if rng.random() < 0.06 else advice.actions[0]
                leg_change = int(sample["leg_change"][0]) if rng.random() < 0.7 else 0
            elif action == Action.STOP:
                action = advice.actions[0]  # a stop too early is a mistake to learn from, not the end
            walk.change_leg(leg_change)
            simulator.step(action)
        outcome = None if teacher_share else bool(success)
        self._finished.append(Lesson(words, word_legs, np.concatenate(samples), route.is_search, outcome))
        return action == Action.STOP

    def _instruction(self, simulator: Simulator, route: Route) -> tuple[torch.Tensor, torch.Tensor]:
        """The route in words, now and then as loosely as people type: a room's name alone, no punctuation."""
        rng, speaker = self._rng, Speaker(simulator.scene, self._rng)
        room = simulator.scene.rooms[route.goal.room].name
        if route.is_search and route.goal.category in HEART_OF_ROOM.get(room, ()) and rng.random() < 0.7:
            instruction = speaker.request(room, Reference())
        else:
            instruction = route.instruction(speaker)
        text = encode_text(re.sub(rng.choices(("$^", r"\.$", "[.,]"), (5, 4, 1))[0], "", instruction.text))
        legs = np.array(instruction.word_legs)[text.words, None]
        bears_on = ((legs == np.arange(LEGS)) | (legs < 0)) & (text.words[:, None] >= 0)
        return text.embeddings, torch.from_numpy(bears_on)

    def _observe(self, simulator: Simulator, action: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """This step's inputs, and the door and the item that each of its tokens truly shows."""
        walk, memory, labels = self._walk, self._memory, label_frame(simulator)
        percept = self._sense(simulator, labels)
        points = walk.advance(percept, simulator.body.hfov_deg, action)
        doors = np.where(percept.tokens[:, -1] > 0.5, labels.doors, -1)
        rows = np.column_stack(
            [percept.tokens * 255 + 0.5, CONCEPTS.labels(percept.tokens), doors + 1, labels.items + 1]
        )
        memory.add(
            points, percept.token_depth_m, np.linalg.norm(percept.tokens, axis=1), rows.astype(np.uint8)
        )

        chosen, bias = self._subsample(memory.cache[:, -3])
        rows, sample = memory.cache[chosen], np.zeros(1, SAMPLE)
        sample["tokens"], sample["token_bias"] = rows[:, :-3], bias
        sample["points"], sample["ages"] = (
            walk.pose.localise(memory.tokens.points[chosen]),
            memory.ages[chosen],
        )
        for name, value in walk.situation().items():
            sample[name] = value
        doors, items = np.where(bias > PADDING, rows[:, -2:].T.astype(int) - 1, -1)
        return sample, doors, items

    def _subsample(self, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Priority sampling with an even quota for each kind of token, so that rare ones all get in."""
        if len(kinds) <= CONTEXT:
            return np.arange(CONTEXT) % len(kinds), np.where(np.arange(CONTEXT) < len(kinds), 0, PADDING)
        is_doorway = kinds == len(CONCEPTS.categories)
        weights = np.where(is_doorway, 4, 1) / np.bincount(kinds)[kinds]
        priority = weights / (1 - self._array_rng.random(len(kinds)))
        order = np.argpartition(-priority, CONTEXT)
        return order[:CONTEXT], -np.log(np.minimum(1, weights[order[:CONTEXT]] / priority[order[CONTEXT]]))
