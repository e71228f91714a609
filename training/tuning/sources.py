"""Where journeys come from: our homes, walked as training goes on, or recordings."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack, contextmanager
from itertools import cycle, takewhile
from pathlib import Path
from random import Random
from typing import Protocol
from weakref import WeakValueDictionary

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view

from ...agent.encoders import resized
from ...agent.language import PADDING
from ...agent.navid4d.config import NO_ACTION
from ...episodes.workers import worker_pool
from ...recordings.errors import NavLensError
from ...recordings.reader import open_recording
from ...recordings.recording import Recording
from ...recordings.schema import Action
from ..sayings import Saying
from .journeys import Journey, Lens, joined
from .walkers import Chunk, Stretch, advance

HERDS = 2  # a worker walks one while the student decides for the other
LED_SHARE = 0.8  # of the journeys that the expert still walks during DAgger

Encode = Callable[[list[Journey]], None]  # moves what a student needs of the pictures into `encoded`
Policy = Callable[[list[Journey]], list[list[int]]]


class Source(Protocol):
    figures: list[dict[str, float]]  # on the student's own walks, for the log

    def poll(self, encode: Encode, policy: Policy | None = None, block: bool = False) -> list[Journey]:
        """The journeys that are new since the last call."""
        ...


@contextmanager
def open_source(data: Path | None, lens: Lens, seed: str, workers: int, herd: int) -> Iterator[Source]:
    if data:
        yield Recordings(data, lens, seed)
        return
    with ExitStack() as stack:
        pools = [stack.enter_context(worker_pool(1)) for _ in range(workers)]  # each holds its own walkers
        yield Homes(pools, lens, seed, herd)


class Homes:
    def __init__(self, pools: Sequence[Executor], lens: Lens, seed: str, herd: int) -> None:
        self.figures: list[dict[str, float]] = []
        self._pools, self._lens, self._seed, self._rng, self._herd = pools, lens, seed, Random(seed), herd
        walkers = len(pools) * herd
        self._walking: list[list[Journey | None]] = [[None] * walkers for _ in range(HERDS)]
        self._pending = [self._send(turn, [None] * walkers) for turn in range(HERDS)]
        self._turn = 0

    def poll(self, encode: Encode, policy: Policy | None = None, block: bool = False) -> list[Journey]:
        turn, walking, finished = self._turn, self._walking[self._turn], []
        if wait(self._pending[turn], None if block else 0).not_done:
            return []
        stretches = [stretch for herd in self._pending[turn] for stretch in herd.result()]
        parts = [Journey(stretch.sayings, stretch.steps, stretch.questions) for stretch in stretches]
        encode([part for part in parts if part.steps])
        for index, (stretch, part) in enumerate(zip(stretches, parts, strict=True)):
            part.is_led = not policy or self._rng.random() < LED_SHARE
            walking[index] = journey = _extended(before, part) if (before := walking[index]) else part
            if stretch.success is not None:
                finished.append(journey)
                self.figures += [{"success": stretch.success, "steps": len(journey)}] * (not journey.is_led)
                walking[index] = None
        own = [journey for journey in walking if journey and not journey.is_led]
        chunks = dict(zip(own, policy(own), strict=True)) if policy and own else {}
        self._pending[turn] = self._send(
            turn, [chunks.get(journey) if journey else None for journey in walking]
        )
        self._turn = (turn + 1) % HERDS
        return finished

    def _send(self, turn: int, chunks: list[Chunk]) -> list[Future[list[Stretch]]]:
        herds = [chunks[at : at + self._herd] for at in range(0, len(chunks), self._herd)]
        return [
            pool.submit(advance, f"{self._seed} {turn} {number}", self._lens, herd)
            for number, (pool, herd) in enumerate(zip(self._pools, herds, strict=True))
        ]


def _extended(journey: Journey, part: Journey) -> Journey:
    if part.steps:
        journey.steps, journey.questions = (
            joined([journey.steps, part.steps]),
            journey.questions + part.questions,
        )
        journey.encoded = {
            name: torch.cat([old, part.encoded[name]]) for name, old in journey.encoded.items()
        }
    return journey


class Recordings:
    """Every recording under a folder, in turn. Once all are in the student's store, none is read again."""

    def __init__(self, folder: Path, lens: Lens, seed: str) -> None:
        self.figures: list[dict[str, float]] = []
        paths = sorted(folder.rglob("*.mcap")) if folder.is_dir() else [folder]
        if not paths:
            raise NavLensError(
                f"{folder} holds no recording. Make them with `navlens import` or `navlens eval`."
            )
        Random(seed).shuffle(paths)
        self._paths, self._lens = cycle(paths), lens
        self._stored: WeakValueDictionary[Path, Journey] = WeakValueDictionary()

    def poll(self, encode: Encode, policy: Policy | None = None, block: bool = False) -> list[Journey]:
        if (path := next(self._paths)) in self._stored:
            return []
        self._stored[path] = journey = _journey(open_recording(path), self._lens)
        encode([journey])
        return [journey]


def _journey(recording: Recording, lens: Lens) -> Journey:
    """The steps under its first instruction. Depth counts if every one of them has it."""
    steps = list(takewhile(lambda step: step.index == 0 or not step.instructed, recording))
    steps = steps[:-1] if steps and steps[-1].action is None else steps
    if not (steps and steps[0].instruction) or any(x.rgb is None or x.action not in [*Action] for x in steps):
        raise NavLensError(
            f"{recording.path} cannot be trained on. "
            "It needs an instruction, and at every step a picture and "
            "one of the four actions. Move it out of the folder."
        )
    actions = np.array([step.action for step in steps])
    after_the_end = Action.STOP if actions[-1] == Action.STOP else PADDING
    chunks = sliding_window_view(np.append(actions, [after_the_end] * lens.chunk), lens.chunk)
    columns = {
        "rgb": np.array([resized(step.rgb, lens.image_size) for step in steps if step.rgb is not None]),
        "arrived_by": np.append(NO_ACTION, actions[:-1]),
        "actions": chunks[:-1].copy(),
    }
    depths = [x.decision.depth_m for x in steps if x.decision and x.decision.depth_m is not None]
    if len(depths) == len(steps):
        columns["depth_m"] = np.array([resized(depth_m, lens.depth_size) for depth_m in depths])
    saying = Saying(steps[0].instruction.split(), [], [])
    return Journey([saying], columns, hfov_deg=recording.header.hfov_deg)
