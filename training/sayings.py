"""Instructions as people type them, with the facts of each leg. Making one needs no home."""

import re
import string
from random import Random
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ..agent.dygeovln.facts import DIRECTIONS, ORDERS, RELATIONS, SIDES, Facts
from ..sim import phrases, unseen_phrases
from ..sim.labels import COLORS, OBJECTS, ROOMS
from ..sim.references import Reference, Relation
from ..sim.scene import Item
from ..sim.wording import Passage, Speaker
from . import everyday, rewordings
from .errands import facts_of


class Saying(NamedTuple):
    words: list[str]
    word_legs: list[int]
    legs: list[Facts]


def _merged(usual: Any, more: Any, unseen: Any) -> Any:
    """Two tables as one, without what the benchmark of unseen wording uses."""
    if isinstance(usual, dict):
        return {
            key: _merged(usual.get(key, ()), more.get(key, ()), unseen.get(key, ())) for key in usual | more
        }
    return (*usual, *(form for form in more if form not in unseen))


TABLES = [name for name in vars(phrases) if name.isupper()]


def _book(usual: Any, more: Any) -> SimpleNamespace:
    return SimpleNamespace(
        **{x: _merged(*(getattr(b, x) for b in (usual, more, unseen_phrases))) for x in TABLES}
    )


BOOK = _book(phrases, everyday)
WIDE_BOOK = _book(BOOK, rewordings)


def sample_saying(rng: Random) -> Saying:
    is_loose = rng.random() < 0.8
    speaker = Speaker(rng, rng.choices((phrases, BOOK, WIDE_BOOK), (17, 35, 48))[0])
    kind = rng.choices((_directions, _requests, _moves), (52, 39, 9))[0]
    saying = say(kind(rng, speaker), speaker)
    return loosen(saying, rng) if is_loose else saying


def say(told: list[tuple[Facts, str]], speaker: Speaker) -> Saying:
    """Legs, each with its words, as one instruction."""
    words, word_legs, legs = [], [], []
    for number, (facts, text) in enumerate(told):
        text = " ".join(words) + speaker.between_legs() + text if number else text
        words, legs = text.split(), [*legs, facts]
        word_legs += [number] * (len(words) - len(word_legs))
    return Saying(speaker.finish(" ".join(words)).split(), word_legs, legs)


def _directions(rng: Random, speaker: Speaker) -> list[tuple[Facts, str]]:
    count, legs = rng.choice((1, 1, 2, 2, 2, 3, 3, 4, 4, 5)), []
    for number in range(count):
        category = rng.choice(OBJECTS) if number == count - 1 and rng.random() < 0.85 else None
        said = Reference(
            direction=_maybe(rng, 0.7, tuple(DIRECTIONS)),
            side=None if category else _maybe(rng, 0.2, SIDES),
            color=_maybe(rng, 0.4, COLORS) if category else None,
            room=None if category else _maybe(rng, 0.6, ROOMS),
            relation=_relation(rng) if rng.random() < 0.15 else None,
            order=_maybe(rng, 0.15, ORDERS),
        )
        if said.side and not said.direction:  # "on your left" alone is a direction
            said = Reference(rng.choice(DIRECTIONS), said.side, None, said.room, said.relation, said.order)
        passage = Passage(
            "hallway" if said.side else rng.choice(ROOMS), category, said, (rng.choice(OBJECTS),)
        )
        aside = (
            speaker.warning(rng.choice(COLORS), rng.choice(list(phrases.ACTIVITY)))
            if rng.random() < 0.18
            else None
        )
        if said.direction in ("left", "right") and rng.random() < 0.06:
            legs.append((Facts("forward"), speaker.say(everyday.FORWARD)))
        text = speaker.passage(passage, aside)
        if rng.random() < 0.4:
            text = re.sub(r"the (\w+) on the (left|right)(?=$|[,.])", r"the \2 \1", text)
        legs.append((facts_of(category, said), text))
    if rng.random() < 0.04 and legs[-1][0].kind == "door":
        legs += _moves(rng, speaker)[:1]
    return legs


def _requests(rng: Random, speaker: Speaker) -> list[tuple[Facts, str]]:
    legs = [_request(rng, speaker) for _ in range(rng.choice((1, 1, 1, 1, 2, 2, 3)))]
    if rng.random() < 0.1:
        kind, forms = rng.choice((("return", everyday.RETURN), ("origin", _SAYS_ORIGIN)))
        legs.append((Facts(kind), speaker.say(forms)))
    elif rng.random() < 0.04:
        legs += _moves(rng, speaker)[:1]
    return legs


def _request(rng: Random, speaker: Speaker) -> tuple[Facts, str]:
    forms = BOOK.FIND + BOOK.ARRIVE * (rng.random() < 0.3)
    roll, category = rng.random(), rng.choice(OBJECTS)
    if roll < 0.2:
        room = rng.choice(ROOMS)
        return Facts("door", room=room), speaker.say(BOOK.FIND, it=speaker.noun(room, Reference()))
    if roll < 0.29:
        said = Reference(color=_maybe(rng, 0.15, COLORS))
        return Facts("unknown"), speaker.say(forms, it=speaker.noun(rng.choice(everyday.UNKNOWN), said))
    if roll < 0.32:
        category = rng.choice(list(everyday.NEEDS))
        return Facts("object", category), speaker.say(BOOK.FIND, it=rng.choice(everyday.NEEDS[category]))
    relation = _relation(rng) if rng.random() < 0.12 else None
    said = Reference(color=_maybe(rng, 0.3, COLORS), room=_maybe(rng, 0.25, ROOMS), relation=relation)
    if said.room and rng.random() < 0.25:  # "the kitchen sink"
        it = speaker.noun(f"{speaker.word(said.room)} {speaker.word(category)}", said)
        return facts_of(category, said), speaker.say(forms, it=it)
    return facts_of(category, said), speaker.request(category, said)


def _moves(rng: Random, speaker: Speaker) -> list[tuple[Facts, str]]:
    roll = rng.random()
    if roll < 0.3:
        turn = speaker.say(BOOK.TURN["behind"]) + " and " if rng.random() < 0.12 else ""
        return [(Facts("origin"), turn + speaker.say(everyday.ORIGIN))]
    if roll < 0.37:
        return [(Facts("stay"), speaker.say(everyday.STAY))]
    legs = []
    for direction in rng.choices(DIRECTIONS, k=rng.choice((1, 1, 1, 2, 2, 3))):
        if direction == "ahead":
            legs.append((Facts("forward"), speaker.say(BOOK.TURN[direction] + everyday.FORWARD)))
        else:
            legs.append((Facts("turn", direction=direction), speaker.say(BOOK.TURN[direction])))
    return legs


_SAYS_ORIGIN = tuple(
    form for form in everyday.ORIGIN if re.search("start|beg[ai]n|origin|first|initial", form)
)


def _maybe(rng: Random, chance: float, values: tuple[str, ...]) -> str | None:
    return rng.choice(values) if rng.random() < chance else None


def _relation(rng: Random) -> Relation:
    name = rng.choices(RELATIONS, (3, 1, 1, 1))[0]
    marks = rng.sample(OBJECTS, 2 if name == "between" else 1)
    return Relation(name, tuple(Item(mark, "", 0, np.zeros(3), np.zeros(3)) for mark in marks))


def loosen(saying: Saying, rng: Random) -> Saying:
    """Add chatter and adverbs, drop articles and stops, and misspell. The text encoder ignores case."""
    pairs = list(zip(saying.words, saying.word_legs, strict=True))
    pairs[-1] = (pairs[-1][0].rstrip("."), pairs[-1][1])
    if rng.random() < 0.3:
        pairs = [(word, 0) for word in rng.choice(everyday.OPENERS).split()] + pairs
    if rng.random() < 0.22:
        pairs[-1] = (pairs[-1][0] + rng.choice(("", "", ",", ".")), pairs[-1][1])
        pairs += [(word, pairs[-1][1]) for word in rng.choice(everyday.CLOSERS).split()]
    pairs[-1] = (pairs[-1][0] + rng.choice(("", "", "", ".", "!", "?", "!!", "...")), pairs[-1][1])
    article = rng.choices(("the", "", "a", "that", "my"), (12, 4, 2, 1, 1))[0]
    typos, stops = rng.choice((0, 0, 0.06, 0.25)), rng.random() < 0.85
    kept = []
    for word, leg in pairs:
        word = article if word.lower() == "the" and rng.random() < 0.85 else word
        word = word if stops else word.strip(".,;")
        kept += [(rng.choice(rewordings.ADVERBS), leg)] * (rng.random() < 0.012)
        kept += [(_misspell(word, rng) if len(word) > 2 and rng.random() < typos else word, leg)] * bool(word)
    return Saying([word for word, _ in kept], [leg for _, leg in kept], saying.legs)


def _misspell(word: str, rng: Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    slips = (
        word[:at] + word[at + 1 :],
        word[:at] + word[at] + word[at:],
        word[:at] + word[at + 1] + word[at] + word[at + 2 :],
        word[:at] + rng.choice("aeiou" if word[at] in "aeiou" else string.ascii_lowercase) + word[at + 1 :],
        word[:-1],
        word + word[-1],
    )
    return rng.choice(slips)
