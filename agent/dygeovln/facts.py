"""What an instruction can say about one of its legs: the named axes of a word, as the decoder reads it."""

from typing import NamedTuple

import numpy as np

from .concepts import Concepts

KINDS = (
    "door",  # through a doorway; with only a room named, into such a room wherever it is
    "object",
    "unknown",  # a thing that the agent has no concept of
    "origin",  # back to where the walk began
    "return",  # back to where this instruction began
    "turn",
    "forward",
    "stay",
)
DIRECTIONS = ("ahead", "left", "right", "behind")
SIDES = ("left", "right", "end")
ORDERS = ("nearest", "second", "farthest")
RELATIONS = ("next to", "left of", "right of", "between")


class Facts(NamedTuple):
    """None is unsaid."""

    kind: str
    category: str | None = None
    color: str | None = None
    room: str | None = None
    direction: str | None = None  # from the start of the leg
    side: str | None = None  # of a hallway
    order: str | None = None
    relation: str | None = None
    landmark: str | None = None  # the category that the relation is to


def choices(concepts: Concepts) -> list[tuple[str | None, ...]]:
    """The values of each of the `Facts`, with None last."""
    things = concepts.categories
    named = (KINDS, things, concepts.colors, concepts.rooms, DIRECTIONS, SIDES, ORDERS, RELATIONS, things)
    return [(*values, None) for values in named]


def to_indexes(facts: Facts, concepts: Concepts) -> np.ndarray:
    return np.array([values.index(fact) for fact, values in zip(facts, choices(concepts), strict=True)])
