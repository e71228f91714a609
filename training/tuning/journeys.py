"""A walk to learn from, and the store of the latest ones."""

from collections import deque
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..sayings import Saying

if TYPE_CHECKING:  # the workers that walk start sooner without torch
    from torch import Tensor

Steps = dict[str, np.ndarray]
"""One row a step, of: `rgb`, `arrived_by` (the action before it) and `actions` (the chunk to take from it).

Where they are known, also `depth_m`, `shares` (as `Labels.tokens`, in 255ths), and the guide's `Advice`.
"""


class Lens(NamedTuple):
    """What a student wants of each step."""

    image_size: tuple[int, int]  # width and height
    depth_size: tuple[int, int]
    chunk: int
    pictured: float = 1.0  # the share of journeys that have `rgb`


@dataclass(eq=False)
class Journey:
    sayings: list[Saying]  # its instruction, in several wordings. A recorded one has no legs
    steps: Steps
    questions: list[tuple[int, str, str]] = field(default_factory=list)  # a step, a question and its answer
    is_led: bool = True  # the expert walked it
    hfov_deg: float = 90.0
    encoded: dict[str, Tensor] = field(default_factory=dict)  # what a student keeps in place of the pictures

    def __len__(self) -> int:
        return len(self.steps["actions"])

    @property
    def bytes(self) -> int:
        return sum(each.nbytes for each in (*self.steps.values(), *self.encoded.values()))


class Replay:
    """The newest journeys that fit in so many bytes."""

    def __init__(self, most_bytes: float) -> None:
        self.journeys: deque[Journey] = deque()
        self._sizes: deque[int] = deque()
        self._room = most_bytes

    def add(self, journey: Journey) -> None:
        self.journeys.append(journey)
        self._sizes.append(journey.bytes)
        self._room -= journey.bytes
        while self._room < 0 and len(self.journeys) > 1:
            self.journeys.popleft()
            self._room += self._sizes.popleft()


def joined(parts: list[Steps]) -> Steps:
    """The columns that all of them have."""
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in shared}
