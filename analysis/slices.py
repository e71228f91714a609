"""Success by scene, by length and by the words of the instruction."""

import math
import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import quantiles

from ..recordings.runs import Result
from .intervals import Figure, rate
from .summary import Report, Row

MAX_WORDS = 20
MIN_WORD_EPISODES = 5
MIN_WORD_SHARE = 0.02
_FILLERS = {
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "i", "in", "is", "it", "of", "on", "or",
    "s", "that", "the", "then", "there", "this", "to", "will", "with", "you", "your",
}  # fmt: skip
_PUNCTUATION = str.maketrans(dict.fromkeys(string.punctuation + "।’“”…", " "))


@dataclass(frozen=True)
class Slice:
    label: str
    ids: list[str]
    success: Figure


def slices(report: Report) -> dict[str, list[Slice]]:
    """Each kind of slice that the files allow, worst first.

    The worst has the lowest upper end to its interval, so that a few unlucky episodes do not lead the list.
    """
    rows = [row for row in report.rows.values() if row.failed is not None]
    worded = [(row, row.result.instruction) for row in rows if row.result.instruction]
    routes_m = [(row, route_m) for row in rows if (route_m := _route_m(row.result))]
    word_counts = [(row, len(text.split())) for row, text in worded]
    least = max(MIN_WORD_EPISODES, MIN_WORD_SHARE * len(worded))
    by_word = _worst_first(((word, row) for row, text in worded for word in _words(text)), least)
    found = {
        "Scene": _worst_first((row.result.scene, row) for row in rows if row.result.scene),
        "Path length": _worst_first(_quartiles(routes_m, "m")),
        "Instruction length": _worst_first(_quartiles(word_counts, "words")),
        "Instruction words": [each for each in by_word if len(each.ids) < len(worded)][:MAX_WORDS],
    }
    return {title: parts for title, parts in found.items() if parts}


def _route_m(result: Result) -> float:
    """RxR-CE states no geodesic distance, so there it is the reference path's length. 0 if unknown."""
    return result.shortest_m or sum(map(math.dist, result.reference, result.reference[1:], strict=False))


def _words(text: str) -> set[str]:
    return set(text.lower().translate(_PUNCTUATION).split()) - _FILLERS


def _quartiles(sized: Sequence[tuple[Row, float]], unit: str) -> list[tuple[str, Row]]:
    if len(sized) < 2:
        return []
    sizes = [size for _, size in sized]
    edges = sorted({round(edge) for edge in quantiles(sizes, method="inclusive")})
    if len(edges) == 1 and max(sizes) >= edges[0] + 1:  # most are of one size: set the larger ones apart
        edges.append(edges[0] + 1)
    between = (f"{low} to under {high} {unit}" for low, high in zip(edges, edges[1:], strict=False))
    labels = [f"under {edges[0]} {unit}", *between, f"{edges[-1]} {unit} or more"]
    return [(labels[bisect_right(edges, size)], row) for row, size in sized]


def _worst_first(pairs: Iterable[tuple[str, Row]], least: float = 1) -> list[Slice]:
    members = defaultdict(list)
    for label, row in pairs:
        members[label].append(row)
    parts = [
        Slice(label, [row.result.id for row in rows], rate(sum(not row.failed for row in rows), len(rows)))
        for label, rows in members.items()
        if len(rows) >= least
    ]
    return sorted(parts, key=lambda part: (part.success.high, part.label))
