"""References put into sentences."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from . import phrases
from .references import Reference, landmarks
from .routes import Leg, centre, floor_distance
from .scene import Item, Scene


@dataclass(frozen=True)
class Instruction:
    text: str
    word_legs: tuple[int, ...]  # the leg that each word is about; -1 for all of them


class Speaker:
    def __init__(self, scene: Scene, rng: Random) -> None:
        self._scene, self._rng = scene, rng

    def directions(
        self, legs: Sequence[Leg], references: Sequence[Reference], asides: dict[int, str] | None = None
    ) -> Instruction:
        """One passage a leg, opened by that leg's aside if it has one."""
        text, word_legs = "", []
        for number, (leg, said) in enumerate(zip(legs, references, strict=True)):
            clauses = self._leg(leg, said)
            if asides and number in asides:
                clauses.insert(-1, asides[number])
            joints = [", "] * (len(clauses) - 2) + [self._rng.choice(phrases.WITHIN_LEG)] * (len(clauses) > 1)
            text += self._rng.choice(phrases.BETWEEN_LEGS) if number else ""
            text += "".join(joint + clause for joint, clause in zip(["", *joints], clauses, strict=True))
            word_legs += [number] * (len(text.split()) - len(word_legs))
        return Instruction(self._finish(text), tuple(word_legs))

    def request(self, goal: str, said: Reference) -> Instruction:
        """Only a goal: a category or a room."""
        where = f" in the {self._word(said.room)}" if said.room else ""
        text = self._say(phrases.FIND, it=self._noun(goal, said) + where)
        text = self._finish("please " + text if self._rng.random() < 0.1 else text)
        return Instruction(text, (-1,) * len(text.split()))

    def warning(self, color: str, activity: str) -> str:
        """An aside about a person."""
        person = self._say(phrases.PERSON, color=self._word(color))
        return self._say(phrases.AVOID, it=f"{person} {self._say(phrases.ACTIVITY[activity])}")

    def _leg(self, leg: Leg, said: Reference) -> list[str]:
        rng, here = self._rng, self._word(self._scene.rooms[leg.room].name)
        clauses, where = [], said.side
        if said.direction and (said.side or rng.random() < (0.9 if said.direction == "behind" else 0.55)):
            clauses.append(self._say(phrases.TURN[said.direction]))
        else:
            where = where or said.direction
        if said.side and rng.random() < 0.5:
            clauses.append(self._say(phrases.ALONG, here=here))
        passed = [item for item in landmarks(self._scene, leg) if _is_passed(leg, item)]
        if passed and rng.random() < 0.3:
            clauses.append(self._say(phrases.PAST, it="the " + self._word(rng.choice(passed).category)))

        if isinstance(leg.target, Item):
            return [*clauses, self._say(phrases.ARRIVE, it=self._noun(leg.target.category, said, where))]
        plain = not (said.order or said.relation) and rng.random() < 0.55
        if said.room and plain:
            return [*clauses, self._say(phrases.ENTER, it=self._noun(said.room, said, where))]
        forms = (
            phrases.THROUGH_INTO if said.room else phrases.LEAVE if plain and not where else phrases.THROUGH
        )
        door = self._noun("door", said, where)
        return [*clauses, self._say(forms, it=door, here=here, room=self._word(said.room or ""))]

    def _noun(self, name: str, said: Reference, where: str | None = None) -> str:
        words = ["the", *(self._word(word) for word in (said.order, said.color, name) if word)]
        if where:
            words.append(self._say(phrases.WHERE[where]))
        if said.relation:
            marks = " and ".join("the " + self._word(item.category) for item in said.relation.landmarks)
            words += ["that is"] * bool(where) + [self._word(said.relation.name), marks]
        return " ".join(words)

    def _say(self, forms: Sequence[str], **parts: str) -> str:
        return self._rng.choice(forms).format(walk=self._word("walk"), stop=self._word("stop"), **parts)

    def _word(self, word: str) -> str:
        return self._rng.choice((word, word, *phrases.SYNONYMS.get(word, ())))

    def _finish(self, text: str) -> str:
        return re.sub(r"(^|\. )[a-z]", lambda start: start[0].upper(), text) + "."


def _is_passed(leg: Leg, item: Item) -> bool:
    """Whether the leg goes by the item, well clear of its two ends."""
    gaps = np.abs(leg.path - centre(item))[:, ::2] - np.asarray(item.size)[::2] / 2
    gaps_m = np.linalg.norm(np.maximum(gaps, 0), axis=1)
    closest = leg.path[gaps_m.argmin()]
    return gaps_m.min() < 1.0 and min(floor_distance(closest, end) for end in leg.path[[0, -1]]) > 1.0
