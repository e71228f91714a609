"""Endless walks through training homes, a chunk of actions at a time. They run in worker processes."""

from collections.abc import Generator, Sequence
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from ...agent.navid4d.config import NO_ACTION
from ...recordings.schema import Action, Header
from ...sim import phrases
from ...sim.loading import load_scene
from ...sim.references import Reference, refer_on_route
from ...sim.routes import Leg
from ...sim.scene import Item, Scene
from ...sim.simulator import Body, Simulator
from ...sim.tasks import HOME_SEEDS, ROUTE_M, sample_route
from ...sim.wording import Passage, Speaker
from ..errands import facts_of
from ..labels import Labels, label_frame
from ..sayings import BOOK, WIDE_BOOK, Saying, loosen, say
from .guide import Guide
from .journeys import Lens, Steps, joined
from .questions import spatial_question

ROUTES_PER_HOME = 10
REFERENCES, WORDINGS = 3, 2  # of each route, and of each of those
MOST_STEPS = 120
SLIP = 0.04  # the share of the expert's steps that go astray, so that it shows how to recover
SWERVE = 0.12  # the share of its chunks that are one action repeated, or the past would give away the next
MISTAKES, HELP = (
    12,
    8,
)  # after so many of a student's, the expert takes so many steps: dithering teaches little

Chunk = Sequence[int] | None  # None leaves it to the expert


class Stretch(NamedTuple):
    """What one walker has seen since it was last told what to do."""

    steps: Steps
    questions: list[tuple[int, str, str]]
    sayings: list[Saying]  # only at the start of a journey
    success: bool | None  # only at its end: whether the first stop was at the goal, with no help


def advance(seed: str, lens: Lens, chunks: list[Chunk]) -> list[Stretch]:
    """Move a herd on. Each seed names one, which lives in this process from its first call."""
    return [walker.send(chunk) for walker, chunk in zip(_herd(seed, lens, len(chunks)), chunks, strict=True)]


@cache
def _herd(seed: str, lens: Lens, size: int) -> list[Generator[Stretch, Chunk]]:
    return [_walk(Random(f"{seed} {index}"), lens) for index in range(size)]


def _walk(rng: Random, lens: Lens) -> Generator[Stretch, Chunk]:
    while True:
        scene = load_scene(f"home:{rng.choice(HOME_SEEDS['train'])}")
        for _ in range(ROUTES_PER_HOME):
            if route := sample_route(scene, rng, False, (1.5, 5.0) if rng.random() < 0.1 else ROUTE_M):
                count = len(route.legs) - (len(route.legs) > 1 and rng.random() < 0.06)
                yield from _journey(scene, route.legs[:count], route.references[:count], rng, lens)


def _journey(
    scene: Scene, legs: list[Leg], references: list[Reference], rng: Random, lens: Lens
) -> Generator[Stretch, Chunk]:
    simulator = Simulator(scene, Body(image_size=lens.image_size))
    simulator.reset(legs[0].start, legs[0].heading)
    guide = Guide(simulator, legs, [said.direction for said in references])
    sayings, rows, questions = _sayings(scene, legs, references, rng), [], []
    queue: list[int | None] = []
    mistakes, is_student = 0, False
    action, success, is_pictured = NO_ACTION, None, rng.random() < lens.pictured
    while advice := guide.advise(labels := label_frame(simulator), lens.chunk):
        position = simulator.truth().position
        row = ({"rgb": simulator.observe()} if is_pictured else {}) | {
            "depth_m": _depth(simulator, labels, lens.depth_size).astype(np.float16),
            "shares": (255 * labels.tokens).astype(np.uint8),
            "arrived_by": action,
        }
        rows.append({name: np.array([value]) for name, value in (row | advice._asdict()).items()})
        if rng.random() < 0.2:
            questions.append((simulator.tick, *spatial_question(scene, position, labels, rng)))
        if not queue:
            chunk = yield Stretch(joined(rows), questions, sayings, None)
            queue.extend(chunk or [rng.randint(1, 3) if rng.random() < SWERVE else None] * lens.chunk)
            is_student = chunk is not None
            sayings, rows, questions = [], [], []
        chosen, advised = queue.pop(0), advice.actions[0]
        if chosen is None:
            chosen = rng.randint(1, 3) if rng.random() < SLIP else advised
        elif (mistakes := mistakes + (is_student and chosen != advised)) >= MISTAKES:
            queue = [None] * HELP
            mistakes, success = 0, bool(success)
        if chosen == Action.STOP:  # one that comes too early is a mistake to learn from, and not the end
            success = guide.to_goal.distance(position) <= Header.success_m if success is None else success
            queue = [None] * len(queue)
            chosen = advised
        if chosen == Action.STOP or simulator.tick + 1 >= MOST_STEPS:
            break
        simulator.step(action := chosen)
    yield Stretch(joined(rows) if rows else {}, questions, [], bool(success))


def _depth(simulator: Simulator, labels: Labels, size: tuple[int, int]) -> np.ndarray:
    is_cast = labels.depth_m.shape[::-1] == size
    return labels.depth_m if is_cast else simulator.view(*size, shaded=False).depth_m


def _sayings(scene: Scene, legs: list[Leg], references: list[Reference], rng: Random) -> list[Saying]:
    """Other facts may be chosen too, but for the directions, which the guide goes by."""

    def another(leg: Leg, said: Reference) -> Reference:
        other = refer_on_route(scene, leg, rng)
        return other if other and other.direction == said.direction else said

    sayings = []
    for _ in range(REFERENCES):
        passages = [Passage.of(scene, leg, said) for leg, said in zip(legs, references, strict=True)]
        references = list(map(another, legs, references, strict=False))
        for book in rng.choices((phrases, BOOK, WIDE_BOOK), (7, 2, 1), k=WORDINGS):
            speaker, first = Speaker(rng, book), passages[0]
            texts = [speaker.passage(passage, None) for passage in passages]
            if isinstance(legs[0].target, Item) and not first.said.direction and rng.random() < 0.5:
                texts = [speaker.request(legs[0].target.category, first.said)]
            saying = say(
                [(facts_of(x.category, x.said), text) for x, text in zip(passages, texts, strict=True)],
                speaker,
            )
            sayings.append(saying if book is phrases else loosen(saying, rng))
    return sayings
