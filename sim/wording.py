"""References put into sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np

from . import phrases
from .references import Reference, landmarks
from .routes import Leg, centre, floor_distance
from .scene import Item, Scene


@dataclass(frozen=True)
class Passage:
    """What there is to say about one leg."""

    here: str  # the room that it crosses
    category: str | None  # of its target; None for a doorway
    said: Reference
    passed: tuple[str, ...] = ()  # the landmarks on the way

    @classmethod
    def of(cls, scene: Scene, leg: Leg, said: Reference) -> Passage:
        passed = tuple(item.category for item in landmarks(scene, leg) if _is_passed(leg, item))
        category = leg.target.category if isinstance(leg.target, Item) else None
        return cls(scene.rooms[leg.room].name, category, said, passed)


class Speaker:
    def __init__(self, rng: Random, book: Any = phrases) -> None:
        """`book` has the tables of `phrases`."""
        self._rng, self._book = rng, book

    def directions(self, passages: Sequence[Passage], asides: dict[int, str] | None = None) -> str:
        """One passage a leg, with that leg's aside if it has one."""
        text = ""
        for number, passage in enumerate(passages):
            told = self.passage(passage, (asides or {}).get(number))
            text += self.between_legs() + told if number else told
        return text

    def passage(self, passage: Passage, aside: str | None) -> str:
        clauses = self._clauses(passage)
        if aside:
            clauses.insert(-1, aside)
        joints = [", "] * (len(clauses) - 2) + [self._rng.choice(self._book.WITHIN_LEG)] * (len(clauses) > 1)
        return "".join(joint + clause for joint, clause in zip(["", *joints], clauses, strict=True))

    def between_legs(self) -> str:
        return self._rng.choice(self._book.BETWEEN_LEGS)

    def request(self, category: str, said: Reference) -> str:
        """Only a goal, and no way there."""
        where = f" in the {self.word(said.room)}" if said.room else ""
        text = self.say(self._book.FIND, it=self.noun(category, said) + where)
        return "please " + text if self._rng.random() < 0.1 else text

    def warning(self, color: str, activity: str) -> str:
        """An aside about a person."""
        person = self.say(self._book.PERSON, color=self.word(color))
        return self.say(self._book.AVOID, it=f"{person} {self.say(self._book.ACTIVITY[activity])}")

    def _clauses(self, passage: Passage) -> list[str]:
        rng, said, here = self._rng, passage.said, self.word(passage.here)
        clauses, where = [], said.side
        if said.direction and (said.side or rng.random() < (0.9 if said.direction == "behind" else 0.55)):
            clauses.append(self.say(self._book.TURN[said.direction]))
        else:
            where = where or said.direction
        if said.side and rng.random() < 0.5:
            clauses.append(self.say(self._book.ALONG, here=here))
        if passage.passed and rng.random() < 0.3:
            clauses.append(self.say(self._book.PAST, it="the " + self.word(rng.choice(passage.passed))))

        if passage.category:
            return [*clauses, self.say(self._book.ARRIVE, it=self.noun(passage.category, said, where))]
        plain = not (said.order or said.relation) and rng.random() < 0.55
        if said.room and plain:
            return [*clauses, self.say(self._book.ENTER, it=self.noun(said.room, said, where))]
        if said.room:
            forms = self._book.THROUGH_INTO
        else:
            forms = self._book.LEAVE if plain and not where else self._book.THROUGH
        door = self.noun("door", said, where)
        return [*clauses, self.say(forms, it=door, here=here, room=self.word(said.room or ""))]

    def noun(self, name: str, said: Reference, where: str | None = None) -> str:
        words = ["the", *(self.word(word) for word in (said.order, said.color, name) if word)]
        if where:
            words.append(self.say(self._book.WHERE[where]))
        if said.relation:
            marks = " and ".join("the " + self.word(item.category) for item in said.relation.landmarks)
            words += ["that is"] * bool(where) + [self.word(said.relation.name), marks]
        return " ".join(words)

    def say(self, forms: Sequence[str], **parts: str) -> str:
        return self._rng.choice(forms).format(walk=self.word("walk"), stop=self.word("stop"), **parts)

    def word(self, word: str) -> str:
        return self._rng.choice((word, word, *self._book.SYNONYMS.get(word, ())))

    def finish(self, text: str) -> str:
        return re.sub(r"(^|\. )[a-z]", lambda start: start[0].upper(), text) + "."


def _is_passed(leg: Leg, item: Item) -> bool:
    """Whether the leg goes by the item, well clear of its two ends."""
    gaps = np.abs(leg.path - centre(item))[:, ::2] - np.asarray(item.size)[::2] / 2
    gaps_m = np.linalg.norm(np.maximum(gaps, 0), axis=1)
    closest = leg.path[gaps_m.argmin()]
    return float(gaps_m.min()) < 1.0 and min(floor_distance(closest, end) for end in leg.path[[0, -1]]) > 1.0
