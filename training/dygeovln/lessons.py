"""Episodes for the decoder to learn from, walked by the teacher, the decoder or both."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import NamedTuple

import numpy as np

from ...agent.dygeovln.facts import Facts, to_indexes
from ...agent.dygeovln.memory import Memory
from ...agent.dygeovln.percept import ANGLES
from ...agent.dygeovln.walk import (
    ANCHORS,
    CROWDING_ROW,
    STATE_WIDTH,
    SURROUNDINGS_WIDTH,
    WHEREABOUTS_WIDTH,
    Walk,
)
from ...agent.settings import Settings
from ...agent.shapes import BEARINGS, CHUNK
from ...recordings.schema import Action
from ...sim.labels import STRUCTURE
from ...sim.loading import load_scene
from ...sim.scene import Scene
from ...sim.simulator import Simulator
from ...sim.tasks import CROWD_SIZES, HOME_SEEDS
from ..errands import Outing, sample_outing
from ..labels import CONCEPTS, label_frame
from ..senses import Sense
from .teacher import Shown, Teacher

CONTEXT = 190  # tokens kept of each step's context; the bias makes attention over them unbiased
PADDING = -1e4
MAX_STEPS = 160
CROWDED_SHARE = 0.5  # of the lessons with directions
SLACK_M = 0.6  # a leg may end this much before the teacher would end it
SAMPLE = np.dtype(
    [
        ("tokens", "u1", (CONTEXT, CONCEPTS.width)),
        ("whereabouts", "f4", (CONTEXT + ANCHORS, WHEREABOUTS_WIDTH)),
        ("token_bias", "f4", CONTEXT + ANCHORS),
        ("facts", "i8", len(Facts._fields) + 1),
        ("state", "f4", STATE_WIDTH),
        ("barred", "?", 4 + 2),
        ("leg_start", "f4", 3),
        ("surroundings", "f4", (SURROUNDINGS_WIDTH, BEARINGS)),
        ("actions", "i8", CHUNK),
        ("bearing", "f4"),
        ("is_target", "?", CONTEXT + ANCHORS),
        ("events", "?", 3),
    ],
    align=True,
)


@dataclass
class Lesson:
    samples: np.ndarray  # (steps,) of SAMPLE
    figures: dict[str, float]  # how it went, where the decoder walked alone

    @cached_property
    def weight(self) -> float:
        """By its length, up to a usual one, so that a stuck pupil does not fill the batch."""
        return float(self.step_weights.mean() * np.clip(len(self.samples), 20, 70))

    @cached_property
    def step_weights(self) -> np.ndarray:
        """Few steps have someone in the way ahead, so those count more."""
        crowding = self.samples["surroundings"][:, CROWDING_ROW, np.cos(ANGLES) > 0.8].max(1)
        return np.where(crowding > 0.45, 2.5, 1.0)


class Answer(NamedTuple):
    """The decoder's, to one sample."""

    action: int
    events: list[bool]
    goal: int


Walker = Generator[np.ndarray, Answer]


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
            scene, follow_up = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}"), False
            for _ in range(self._per_home):
                start, seen = None, []
                if follow_up:
                    truth, rows = self._simulator.truth(), self._memory.cache
                    start = (truth.position, truth.heading)
                    seen = [scene.items[i - 1] for i in np.unique(rows[rows[:, -2] == 0, -1]) if i]
                outing = sample_outing(scene, rng, start, seen)
                if outing and not follow_up:
                    self._set_out(scene, outing)
                arrived = outing is not None and (yield from self._lesson(outing))
                follow_up = arrived and rng.random() < 0.25

    def _set_out(self, scene: Scene, outing: Outing) -> None:
        rng = self._rng
        crowded = rng.random() < (CROWDED_SHARE if outing.name == "routes" else 0.1)
        people = rng.choice(CROWD_SIZES) * crowded
        near = outing.path if outing.path is not None and len(outing.path) > 8 else None
        simulator = Simulator(scene, people=people, seed=rng.getrandbits(31), people_near=near)
        simulator.reset(*outing.start)
        self._simulator, self._sense = simulator, self._new_sense()
        self._walk, self._memory = Walk(CONCEPTS), Memory(Settings())
        self._teacher = Teacher(simulator, self._walk)

    def _lesson(self, outing: Outing) -> Generator[np.ndarray, Answer, bool]:
        rng, simulator, walk, teacher = self._rng, self._simulator, self._walk, self._teacher
        teacher_share = 0.0 if rng.random() > 1.5 * self.teacher_share else self.teacher_share
        last = len(outing.errands) - 1
        legs = [[*to_indexes(x.facts, CONCEPTS), leg == last] for leg, x in enumerate(outing.errands)]
        samples, action, success, touched, on_course, observed = [], None, None, False, True, None
        walk.restart()
        teacher.instruct()
        teacher.begin(outing.errands[0], last == 0)
        while action != Action.STOP and len(samples) < MAX_STEPS and on_course:
            sample, points, frames, shown = observed = observed or self._observe(action)
            sample, advice = sample.copy(), teacher.advise(shown)
            inputs = walk.situation(points, frames) | {"facts": legs[walk.leg]} | advice._asdict()
            for name in inputs.keys() - {"left_m"}:
                sample[name] = inputs[name]
            samples.append(sample)
            answer = yield sample
            walk.head_for(points, answer.goal)

            is_led, door = rng.random() < teacher_share, teacher.crossing()
            crossed, done, _ = advice.events if is_led else answer.events
            if door and (crossed or teacher.is_well_through(door)):
                walk.cross()
                on_course = teacher.cross(door)
            elif done and walk.leg < last and advice.left_m < SLACK_M:
                walk.next_leg()
                teacher.begin(outing.errands[walk.leg], walk.leg == last)
            else:
                action = answer.action
                if success is None and (action == Action.STOP or (done and walk.leg < last)):
                    gave_up = answer.events[2]
                    arrived = walk.leg == last and advice.left_m < SLACK_M and not gave_up
                    success = action == Action.STOP and (gave_up if outing.name == "absent" else arrived)
                if is_led:
                    action = rng.randint(1, 3) if rng.random() < 0.05 else advice.actions[0]
                elif action == Action.STOP:
                    action = advice.actions[0]  # a stop too early is a mistake to learn from, not the end
                simulator.step(action)
                observed, touched = None, touched or bool(simulator.truth().touched_person)
        figures = {outing.name: float(bool(success))}
        if simulator.crowd.people and outing.name == "routes":
            figures = {"crowd": figures["routes"], "touched": float(touched)}
        self._finished.append(Lesson(np.concatenate(samples, dtype=SAMPLE), {} if teacher_share else figures))
        return action == Action.STOP

    def _observe(self, action: int | None) -> tuple[np.ndarray, np.ndarray, np.ndarray, Shown]:
        """A sample with this step's tokens, their points and frames, and what they truly show."""
        memory, labels = self._memory, label_frame(self._simulator)
        percept = self._sense(self._simulator, labels)
        points = self._walk.advance(percept, self._simulator.body.hfov_deg, action)
        kinds = CONCEPTS.labels(percept.tokens)
        doors = np.where(percept.tokens[:, -1] > 0.5, labels.doors, -1)
        places = (points[:, ::2] // 2 @ (3, 1) % 8) * (kinds >= len(STRUCTURE))
        rows = np.column_stack([percept.tokens * 255 + 0.5, kinds, places, doors + 1, labels.items + 1])
        norms = np.linalg.norm(percept.tokens, axis=1)
        memory.add(points, percept.token_depth_m, norms, rows.astype(np.uint8))

        chosen, bias = self._subsample(memory.cache[:, -4].astype(int), memory.cache[:, -3])
        rows, sample = memory.cache[chosen], np.zeros(1, SAMPLE)
        sample["tokens"], sample["token_bias"][0, :CONTEXT] = rows[:, :-4], bias
        shown = Shown(*rows[:, -2:].T.astype(int) - 1)
        return sample, memory.tokens.points[chosen], memory.frames[chosen], shown

    def _subsample(self, kinds: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Priority sampling with a quota for each kind of token in each place, so that rare ones get in."""
        groups, is_doorway = kinds * 8 + places, kinds == len(CONCEPTS.categories)
        weights = np.where(is_doorway, 2.5, 1) / np.bincount(groups)[groups]
        priority = weights / (1 - self._array_rng.random(len(kinds)))
        order = np.argpartition(-priority, CONTEXT)
        return order[:CONTEXT], -np.log(np.minimum(1, weights[order[:CONTEXT]] / priority[order[CONTEXT]]))
