"""A run as means, intervals and groups of failures. The command line and the page share it."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from statistics import median
from typing import Any

from ..recordings.runs import Result, Run, naming
from .estimates import measure
from .failures import GROUPS, diagnose
from .intervals import Figure, figure
from .metrics import LABELS, METRICS

AGREEMENT = 1e-4  # other tools average in single precision


@dataclass(frozen=True)
class Row:
    result: Result
    failed: bool | None  # None if its success is unknown
    group: str | None  # a key of GROUPS, for a failure
    departure: int | None  # the step at which a failure with a path went wrong


@dataclass(frozen=True)
class Report:
    run: Run
    rows: dict[str, Row]  # by id, in natural order
    metrics: dict[str, Figure]  # only those that are known
    estimates: dict[str, Figure]
    failures: dict[str, list[str]]  # the largest group first, and in each its most typical episode
    warnings: list[str]

    @property
    def episodes(self) -> int:
        return len(self.rows) or self.run.published_count or 0

    @property
    def estimated(self) -> bool:
        """Whether success, and so what counts as a failure, is our estimate."""
        return "sr" in self.estimates

    def as_json(self) -> dict[str, Any]:
        known = self.metrics.items()
        return {
            "episodes": self.episodes,
            "metrics": dict.fromkeys(METRICS) | {name: each.value for name, each in known},
            "counts": dict.fromkeys(METRICS, 0) | {name: each.count for name, each in known},
            "intervals": {name: [each.low, each.high] for name, each in known if each.low is not None},
            "estimates": {name: each.value for name, each in self.estimates.items()},
            "published": self.run.published,
            "failures": self.failures,
            "failures_estimated": self.estimated,
            "rules": {group: GROUPS[group].rule for group in self.failures},
            "warnings": self.warnings,
        }


def summarise(run: Run) -> Report:
    """Plain means over the episodes for which each metric is known."""
    results = sorted(measure(run.results), key=lambda result: _natural(result.id))
    run = replace(run, results=results)
    rows = {result.id: _row(result) for result in results}
    metrics, estimates = {}, {}
    for name in LABELS:
        if values := [value for result in results if (value := result.scored(name)) is not None]:
            metrics[name] = figure(name, values)
        elif name in run.published:
            metrics[name] = Figure(run.published[name], count=run.published_count)
        if values := [result.estimates[name] for result in results if name in result.estimates]:
            estimates[name] = figure(name, values)
    grouped = defaultdict(list)
    for row in rows.values():
        if row.group:
            grouped[row.group].append(row.result)
    failures = {
        group: _typical_first(grouped[group]) for group in sorted(grouped, key=lambda g: -len(grouped[g]))
    }
    return Report(run, rows, metrics, estimates, failures, _warnings(run, metrics, estimates))


def _row(result: Result) -> Row:
    success = result.best("sr")
    return Row(result, None if success is None else not success, *diagnose(result))


def _natural(text: str) -> list[str | tuple[int, str]]:
    parts = re.split(r"([0-9]+)", text)
    return [(len(part), part) if index % 2 else part for index, part in enumerate(parts)]


def _typical_first(results: list[Result]) -> list[str]:
    """Those that can be watched, and then those nearest the group's median error and length."""
    oddness = [0.0] * len(results)
    for name in ("ne", "tl", "steps"):
        values = [result.best(name) for result in results]
        if middle := median([value for value in values if value is not None] or [0]):
            oddness = [odd + abs((v or 0) - middle) / middle for odd, v in zip(oddness, values, strict=True)]
    ranks = {r.id: (not (r.video or r.recording), odd) for r, odd in zip(results, oddness, strict=True)}
    return sorted(ranks, key=ranks.__getitem__)


def _warnings(run: Run, metrics: dict[str, Figure], estimates: dict[str, Figure]) -> list[str]:
    warnings = list(run.warnings)
    if "sr" in estimates:
        warnings.append(
            "The files hold paths and no scores, so success and the failure groups are estimates from "
            "straight-line distance to the goal. The official, geodesic distance is never shorter: "
            "the true SR is at most the estimate."
        )
    differing = [
        f"{LABELS[name]} {stated:.4f} (the episodes give {metrics[name].value:.4f})"
        for name, stated in run.published.items()
        if abs(stated - metrics[name].value) > AGREEMENT
    ]
    if run.results and run.published_count not in (None, len(run.results)):
        differing.insert(0, f"{run.published_count} episodes ({len(run.results)} are here)")
    if differing:
        warnings.append(f"The run's own summary is not used. It states {'; '.join(differing)}.")
    warned = defaultdict(list)
    for result in run.results:
        for warning in result.warnings:
            warned[warning].append(result.id)
    return warnings + [naming(warning, ids) for warning, ids in warned.items()]
