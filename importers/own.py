"""The folder that `navlens eval` writes: its plan, and a result and a recording for each episode."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from ..recordings.errors import NavLensError
from ..recordings.runs import SHARES, Result, Run, naming
from .finding import OWN_EPISODES, OWN_PLAN
from .rows import MAX_MAGNITUDE

_RESULT = TypeAdapter(Result)
_PLAN = TypeAdapter(dict[str, Any])


def read_own(name: str, folder: Path) -> Run:
    results, damaged = [], []
    for file in sorted((folder / OWN_EPISODES).glob("*.json")):
        try:
            results.append(_checked(_RESULT.validate_json(file.read_bytes())))
        except OSError, ValueError, OverflowError:
            damaged.append(file.name)
    warnings = [f"Left out, as damaged: {', '.join(damaged)}."] if damaged else []
    try:
        plan = _PLAN.validate_json((folder / OWN_PLAN).read_bytes())
    except OSError, ValidationError:
        plan = {}
        warnings.append(f"{OWN_PLAN} is damaged, so the run's settings are unknown.")
    return replace(own_run(folder, plan, results, warnings), name=name)


def own_run(folder: Path, plan: dict[str, Any], results: Sequence[Result], warnings: list[str]) -> Run:
    """The episodes that were run, with a warning for those that could not be."""
    not_run: dict[str, list[str]] = {}
    for result in results:
        if not result.metrics:
            not_run.setdefault(" ".join(result.warnings) or "Not run.", []).append(result.id)
    warnings = [*warnings, *(naming(text, ids) for text, ids in not_run.items())]
    scored = [
        replace(result, recording=_recording(folder, result), video=None)
        for result in results
        if result.metrics
    ]
    if not scored:
        raise NavLensError(f"No episode in {folder} has been run. {' '.join(warnings)}".strip())
    if plan.get("dataset") and not plan.get("habitat"):
        warnings.insert(
            0,
            "These scores come from NavLens's own simulator, whose pictures and walkable floor differ from "
            "Habitat's. They cannot be compared with published R2R-CE or RxR-CE scores.",
        )
    suite = f"NavLens {plan.get('suite')} ({plan.get('split')})"
    conditions = {
        "benchmark": Path(str(plan["dataset"])).name if plan.get("dataset") else suite,
        "simulator": ", ".join(sorted({result.simulator for result in scored})),
        "success distance": f"{scored[0].success_m:g} m",
        "step limit": str(plan.get("max_steps") or "the benchmark's"),
        "actuation noise": "on" if plan.get("noisy") else "off",
        "seed": str(plan.get("seed")),
    }
    return Run(folder.name, folder, "NavLens", scored, conditions=conditions, warnings=warnings)


def _checked(result: Result) -> Result:
    """Raises ValueError unless its numbers are of a size and a count that an episode can have."""
    positions = [*result.path, *result.reference, *([] if result.goal is None else [result.goal])]
    scores = [*result.metrics.items(), *result.estimates.items()]
    numbers = chain(
        *positions, result.headings, result.distances_m, result.collisions, result.contacts,
        [result.steps or 0, result.success_m, result.shortest_m or 0], (x or 0 for _, x in scores),
    )  # fmt: skip
    if (
        not (abs(np.fromiter(numbers, float)) < MAX_MAGNITUDE).all()
        or {*map(len, positions)} - {3}
        or {len(result.headings), len(result.distances_m)} - {0, len(result.path)}
        or not all(0 <= (score or 0) <= 1.001 for name, score in scores if name in SHARES)
    ):
        raise ValueError(f"{result.id} is no episode's result")
    return result


def _recording(folder: Path, result: Result) -> str | None:
    """Only a file among the run's own is ever opened, whatever a result says."""
    file = folder / OWN_EPISODES / (result.recording or "").rpartition("/")[2]
    return str(file) if result.recording and file.is_file() else None
