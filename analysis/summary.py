"""Many episodes' scores as means, intervals and groups of failures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import NormalDist, fmean
from typing import Any

from .metrics import METRICS, RATES, Score

STUCK_STEPS = 10
# A failure belongs to the first of these that fits it.
FAILURE_GROUPS = {
    "reached_and_left": "came within the success distance, and ended outside it",
    "never_stopped": "ran out of steps within the success distance",
    "stuck": f"ran out of steps, blocked on {STUCK_STEPS}+ of its last {2 * STUCK_STEPS} forward moves",
    "out_of_steps": "ran out of steps elsewhere",
    "stopped_near": "stopped within twice the success distance",
    "stopped_far": "stopped farther away",
}


@dataclass(frozen=True)
class Result:
    """How one episode went."""

    id: str
    index: int
    scene: str
    instruction: str  # as the agent was given it
    simulator: str
    success_m: float
    metrics: Score = field(default_factory=dict)  # empty if it could not be run
    stop_reason: str | None = None
    steps: int = 0
    late_collisions: int = 0  # among its last 2 * STUCK_STEPS moves
    path: list[list[float]] = field(default_factory=list)
    recording: str | None = None
    warnings: list[str] = field(default_factory=list)


def wilson_interval(successes: int, count: int, confidence: float = 0.95) -> tuple[float, float]:
    z = NormalDist().inv_cdf((1 + confidence) / 2)
    centre = (successes + z**2 / 2) / (count + z**2)
    half = z * math.sqrt(successes * (count - successes) / count + z**2 / 4) / (count + z**2)
    return max(0.0, centre - half), min(1.0, centre + half)


def failure_group(result: Result) -> str | None:
    """One of `FAILURE_GROUPS`, or None for an episode that is not known to have failed."""
    if result.metrics.get("sr") != 0:
        return None
    final_m = result.metrics["ne"]
    final_m = math.inf if final_m is None else final_m
    if result.metrics["osr"]:
        return "never_stopped" if final_m < result.success_m else "reached_and_left"
    if result.stop_reason != "stop":
        return "stuck" if result.late_collisions >= STUCK_STEPS else "out_of_steps"
    return "stopped_near" if final_m < 2 * result.success_m else "stopped_far"


def summarise(results: Sequence[Result]) -> dict[str, Any]:
    """Plain means over the episodes that were run, with each metric's denominator."""
    scored = [result for result in results if result.metrics]
    values = {name: [v for r in scored if (v := r.metrics[name]) is not None] for name in METRICS}
    failures: dict[str, list[str]] = {}
    warned: dict[str, list[str]] = {}
    for result in results:
        if group := failure_group(result):
            failures.setdefault(group, []).append(result.id)
        for warning in result.warnings:
            warned.setdefault(warning, []).append(result.id)
    return {
        "episodes": len(scored),
        "metrics": {name: fmean(known) if known else None for name, known in values.items()},
        "counts": {name: len(known) for name, known in values.items()},
        "intervals": {
            name: wilson_interval(round(sum(values[name])), len(values[name]))
            for name in RATES
            if values[name]
        },
        "failures": dict(sorted(failures.items(), key=lambda item: -len(item[1]))),
        "warnings": [
            f"{warning} Episodes ({len(ids)}): {', '.join(ids)}." for warning, ids in warned.items()
        ],
    }
