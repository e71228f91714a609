"""Two runs, paired by episode."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from scipy.special import bdtr, stdtr

from ..recordings.runs import RATES, Result, naming, scene_name
from .intervals import Figure, Z, mean, standard_error
from .metrics import LABELS
from .summary import Report

SAME_START_M = 1.0


@dataclass(frozen=True)
class Difference:
    a: float
    b: float
    change: Figure  # B less A, over the episodes where both are known
    p_value: float | None
    estimated: bool


@dataclass(frozen=True)
class Comparison:
    a: Report
    b: Report
    shared: list[str]
    fixed: list[str]  # only B gets these right
    broken: list[str]  # only A does
    differences: dict[str, Difference]
    unfair: list[str]  # why a difference may not be the agents' doing
    warnings: list[str]  # those, and the rest

    def as_json(self) -> dict[str, Any]:
        return {
            "shared": len(self.shared),
            "fixed": self.fixed,
            "broken": self.broken,
            "differences": {name: asdict(each) for name, each in self.differences.items()},
            "fair": not self.unfair,
            "warnings": self.warnings,
        }


def compare(a: Report, b: Report) -> Comparison:
    same_id = [(row.result, b.rows[key].result) for key, row in a.rows.items() if key in b.rows]
    pairs = [pair for pair in same_id if _same_task(*pair)]
    outcomes = [(x.id, a.rows[x.id].failed, b.rows[x.id].failed) for x, _ in pairs]
    differences = {name: found for name in LABELS if (found := _difference(name, pairs))}
    unfair = _unfair(a, b, len(same_id), pairs)
    warnings = list(unfair)
    if pairs and len(pairs) < max(len(a.rows), len(b.rows)):
        warnings.append(
            f"A has {len(a.rows)} episodes and B has {len(b.rows)}. "
            f"They are compared on the {len(pairs)} that they share."
        )
    if unknown := [key for key, x, y in outcomes if x is None or y is None]:
        text = "Success is unknown in A or B, so these are neither fixed nor broken."
        warnings.append(naming(text, unknown))
    return Comparison(
        a,
        b,
        shared=[key for key, _, _ in outcomes],
        fixed=[key for key, x, y in outcomes if (x, y) == (True, False)],
        broken=[key for key, x, y in outcomes if (x, y) == (False, True)],
        differences=differences,
        unfair=unfair,
        warnings=[*warnings, *(f"A: {text}" for text in a.warnings), *(f"B: {text}" for text in b.warnings)],
    )


def _same_task(a: Result, b: Result) -> bool:
    """Ids start again in every split and every seed, so an id alone does not make two episodes the same."""
    if a.scene and b.scene and scene_name(a.scene) != scene_name(b.scene):
        return False
    return not (a.path and b.path) or math.dist(a.path[0], b.path[0]) < SAME_START_M


def _unfair(a: Report, b: Report, same_id: int, pairs: list[tuple[Result, Result]]) -> list[str]:
    reasons = [
        f"{side} holds only averages, so no episode can be paired."
        for side, report in (("A", a), ("B", b))
        if not report.rows
    ]
    if a.rows and b.rows and not same_id:
        reasons.append("The runs have no episode id in common.")
    if len(pairs) < same_id:
        reasons.append(
            f"{same_id - len(pairs)} ids name another scene or start in each run, and are left out. "
            "The runs seem to be of different splits, seeds or data sets."
        )
    reasons += [
        f"The {name} differs: {value} in A, {b.run.conditions[name]} in B."
        for name, value in a.run.conditions.items()
        if b.run.conditions.get(name, value) != value
    ]
    texts = [(x.instruction.split(), y.instruction.split()) for x, y in pairs]
    if reworded := sum(bool(x and y and x != y) for x, y in texts):
        reasons.append(
            f"{reworded} of the {len(pairs)} shared episodes have another instruction in each run."
        )
    if a.estimated != b.estimated:
        reasons.append(
            f"Success is a straight-line estimate in {'A' if a.estimated else 'B'} alone, "
            "which flatters that run."
        )
    return reasons


def _difference(name: str, pairs: list[tuple[Result, Result]]) -> Difference | None:
    values = [(x, y) for a, b in pairs if (x := a.best(name)) is not None and (y := b.best(name)) is not None]
    if not values:
        return None
    changes = [y - x for x, y in values]
    change, p_value = _paired_rate(changes) if name in RATES else _paired_mean(changes)
    a, b = (math.fsum(side) / len(values) for side in zip(*values, strict=True))
    estimated = any(name in result.estimates for pair in pairs for result in pair)
    return Difference(a, b, change, p_value, estimated)


def _paired_rate(changes: list[float]) -> tuple[Figure, float]:
    """Bonett and Price's interval for paired proportions, and McNemar's exact test."""
    count, up, down = len(changes), changes.count(1), changes.count(-1)
    rise, fall = (up + 1) / (count + 2), (down + 1) / (count + 2)
    half = Z * math.sqrt((rise + fall - (rise - fall) ** 2) / (count + 2))
    change = Figure((up - down) / count, max(-1, rise - fall - half), min(1, rise - fall + half), count)
    return change, min(1.0, 2 * float(bdtr(min(up, down), up + down, 0.5)))


def _paired_mean(changes: list[float]) -> tuple[Figure, float | None]:
    """Student's paired interval and test."""
    change = mean(changes)
    if len(changes) < 2:
        return change, None
    if not (error := standard_error(changes)):
        return change, None if change.value else 1.0
    return change, 2 * float(stdtr(len(changes) - 1, -abs(change.value) / error))
