"""What the Runs and Compare tabs show of whole runs: text as HTML, charts, and the rows of a table.

A chart comes with a `picks` list for each of its traces: for each bar, its name and the rows that it counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..analysis.comparison import Comparison
from ..analysis.failures import GROUPS
from ..analysis.notes import Note
from ..analysis.slices import slices
from ..analysis.summary import Report, Row
from ..recordings.runs import scene_name
from ..viewers import charts
from .wording import metric_headings, outcome, render

TABLE_METRICS = ("ne", "spl", "ndtw", "tl", "steps")
MAX_SLICES = 100
DISTANCE_BINS = 16


def of_run(report: Report, notes: Mapping[str, Note]) -> dict[str, Any]:
    """The rows come group by group, each with its most typical episode first, and then the rest."""
    ids = list(dict.fromkeys([*(key for group in report.failures.values() for key in group), *report.rows]))
    rows, pick = [report.rows[key] for key in ids], _Picker(ids)
    found: dict[str, Any] = {}
    if report.failures:
        found["groups"] = {
            "figure": charts.group_bars([len(group) for group in report.failures.values()]),
            "picks": [[pick(GROUPS[name].label, group) for name, group in report.failures.items()]],
        }
    if distances := _distances(rows, pick):
        found["distances"] = distances
    # Neither one slice of the whole run nor a slice for each episode says more than the table.
    parts = {
        title: part[:MAX_SLICES]
        for title, part in slices(report).items()
        if 1 < max(len(each.ids) for each in part) < len(rows)
    }
    overall = sum(row.failed is False for row in rows) / max(sum(row.failed is not None for row in rows), 1)
    for title, part in parts.items():
        rates = np.array([(each.success.value, each.success.low, each.success.high) for each in part])
        labels = [scene_name(each.label) if title == "Scene" else each.label for each in part]
        found[title] = {
            "figure": charts.slice_bars(labels, rates, [len(each.ids) for each in part], overall),
            "picks": [
                [pick(f"{title}: {label}", each.ids) for label, each in zip(labels, part, strict=True)]
            ],
        }
    metrics = [name for name in TABLE_METRICS if name in report.metrics | report.estimates]
    return {
        "html": render("run", report=report, slices=parts, distances=bool(distances)),
        "charts": found,
        "metrics": metric_headings(report, metrics),
        "rows": [
            _cells(row, notes.get(row.result.id)) | {name: row.result.best(name) for name in metrics}
            for row in rows
        ],
    }


def of_comparison(comparison: Comparison) -> dict[str, Any]:
    a, b = comparison.a.rows, comparison.b.rows
    pick = _Picker(comparison.shared)
    both_fail = [key for key in comparison.shared if a[key].failed and b[key].failed]
    lists = {"Fixed": comparison.fixed, "Broken": comparison.broken, "Both fail": both_fail}
    lists["All"] = comparison.shared

    changes: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, (keys, rows) in enumerate(((comparison.fixed, a), (comparison.broken, b))):
        for key in keys:
            changes[outcome(rows[key])][side].append(key)
    labels = sorted(changes, key=lambda label: -sum(map(len, changes[label])))
    found = {}
    if labels:
        fixed, broken = ([len(changes[label][side]) for label in labels] for side in (0, 1))
        found["changes"] = {
            "figure": charts.change_bars(labels, fixed, broken),
            "picks": [
                [pick(f"{title}: {label}", changes[label][side]) for label in labels]
                for side, title in enumerate(("Fixed", "Broken"))
            ],
        }
    return {
        "html": render("comparison", comparison=comparison, lists=lists),
        "charts": found,
        "lists": {title: pick(title, keys) for title, keys in lists.items()},
        "rows": [
            {"id": key, "a": outcome(a[key]), "b": outcome(b[key])}
            | {"failedA": a[key].failed, "failedB": b[key].failed}
            for key in comparison.shared
        ],
    }


class _Picker:
    """Names a set of episodes by their places in the table, which is shorter than by their ids."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._places = {key: place for place, key in enumerate(ids)}

    def __call__(self, label: str, ids: Iterable[str]) -> dict[str, Any]:
        return {"label": label, "rows": [self._places[key] for key in ids]}


def _cells(row: Row, note: Note | None) -> dict[str, Any]:
    result, note = row.result, note or Note()
    return {
        "id": result.id,
        "failed": row.failed,
        "outcome": outcome(row),
        "scene": scene_name(result.scene),
        "instruction": result.instruction,
        "tags": ", ".join(note.tags),
        "note": note.text,
    }


def _distances(rows: list[Row], pick: _Picker) -> dict[str, Any] | None:
    known = [
        (row, ne) for row in rows if row.failed is not None and (ne := row.result.best("ne")) is not None
    ]
    if not known:
        return None
    # An edge falls on the success distance. The bins are narrow unless the last would take a quarter.
    width_m = known[0][0].result.success_m
    if np.quantile([ne for _, ne in known], 0.75) < (DISTANCE_BINS - 1) * width_m / 3:
        width_m /= 3
    bins: list[tuple[list[str], list[str]]] = [([], []) for _ in range(DISTANCE_BINS)]
    for row, ne in known:
        bins[min(max(int(ne / width_m), 0), DISTANCE_BINS - 1)][bool(row.failed)].append(row.result.id)
    edges = [f"{place * width_m:.3g}" for place in range(DISTANCE_BINS)]
    spans = [*(f"{low}–{high}" for low, high in zip(edges, edges[1:], strict=False)), f"{edges[-1]}+"]
    picks = [
        pick(f"Ended {span} m away", [*won, *lost]) for span, (won, lost) in zip(spans, bins, strict=True)
    ]
    successes, failures = ([len(each[side]) for each in bins] for side in (0, 1))
    figure = charts.distance_bars(spans, [*edges[:-1], spans[-1]], successes, failures)
    return {"figure": figure, "picks": [picks, picks]}
