"""Other tools' files as results. They differ in names and in nesting, so one reader takes them all."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.runs import RATES, SHARES, Result, scene_name
from .fields import SCORES, columns, episode_id, is_header, number, printable, stop_reason
from .files import json_values, table_rows

TABLE_SUFFIXES = (".csv", ".tsv")
MAX_POSITIONS = 100_000
MAX_MAGNITUDE = 1e6  # of a coordinate or a score
_TOTALS = ("mean", "average", "avg", "total", "totals", "sum", "all", "overall", "summary", "median", "std")
_WRAPPERS = ("episodes", "results", "predictions")


@dataclass
class Sheet:
    """What one file holds."""

    results: list[Result] = field(default_factory=list)
    averages: dict[str, float] = field(default_factory=dict)
    count: int | None = None  # of the episodes behind the averages
    keys: set[str] = field(default_factory=set)  # its own names for fields, which tell its tool
    warnings: list[str] = field(default_factory=list)


def read_sheet(path: Path) -> Sheet:
    sheet, left_out = Sheet(), []
    for place, key, row in _rows(path, sheet.warnings):
        names = columns(tuple(row))
        sheet.keys.update(names.values())
        fields = {ours: row[theirs] for ours, theirs in names.items()}
        if "success" in fields:  # beside it, HA-VLN's SR also demands that there was no collision
            fields["arrived" if "sr" in fields else "sr"] = fields.pop("success")
        identity = episode_id(fields.get("id") if key is None else key)
        has_no_id = key is None and "id" not in fields
        if has_no_id and (place == "line 1" or "count" in fields) and _scores(fields):
            _take_averages(sheet, fields)
        elif not identity or identity.lower() in _TOTALS:
            left_out.append(f"{place} ({identity or 'no id'})")
        elif _scores(fields) or "path" in fields or "collisions_detail" in fields:
            sheet.results.append(_result(identity, fields))
        else:
            left_out.append(f"{place} (no score or path)")
    if left_out:
        sheet.warnings.append(f"Left out of {path.name}, as not an episode's result: {', '.join(left_out)}.")
    _check_scores(path, sheet)
    if not (sheet.averages or any(each.metrics or each.path or each.steps for each in sheet.results)):
        raise NavLensError(
            f"{path} holds no episode's scores or [x, y, z] positions. "
            "Name an evaluation's results, or their folder."
        )
    return sheet


def _rows(path: Path, warnings: list[str]) -> Iterator[tuple[str, str | None, dict[str, Any]]]:
    """Each row with its place in the file, and with the id that it is filed under, if it is."""
    if path.suffix.lower() in TABLE_SUFFIXES:
        yield from ((f"line {line}", None, row) for line, row in table_rows(path, is_header, warnings))
        return
    for line, value in json_values(path, warnings):
        if isinstance(value, dict):
            value = next((value[key] for key in _WRAPPERS if isinstance(value.get(key), list | dict)), value)
        if isinstance(value, list):
            for index, row in enumerate(value, 1):
                yield f"entry {index}", None, row if isinstance(row, dict) else {}
        elif isinstance(value, dict) and _is_filed_by_id(value):
            for key, row in value.items():
                row = {"path": row} if isinstance(row, list) else row
                yield f"entry {printable(key)}", key, row if isinstance(row, dict) else {}
        else:
            yield f"line {line}", None, value if isinstance(value, dict) else {}


def _is_filed_by_id(value: dict[str, Any]) -> bool:
    nested = sum(isinstance(entry, dict | list) for entry in value.values())
    return 2 * nested >= len(value) and (len(value) > 50 or "id" not in columns(tuple(value)))


def _scores(fields: dict[str, Any]) -> dict[str, float]:
    return {name: number(fields[name]) for name in (*SCORES, "arrived") if name in fields}


def _take_averages(sheet: Sheet, fields: dict[str, Any]) -> None:
    stated = _scores(fields) | {"steps": number(fields.get("steps"))}
    scale = 100 if any(1.001 < stated.get(name, 0) <= 100 for name in SHARES) else 1
    sheet.averages = {
        name: value / (scale if name in SHARES else 1)
        for name, value in stated.items()
        if math.isfinite(value)
    }
    sheet.count = _count(fields.get("count"))


def _count(value: Any) -> int | None:
    count = number(value)
    return round(count) if 0 <= count < MAX_MAGNITUDE else None


def _result(identity: str, fields: dict[str, Any]) -> Result:
    result = Result(identity, steps=_count(fields.get("steps")), route=episode_id(fields.get("route", "")))
    result.metrics.update(_scores(fields))
    if "steps" in fields and result.steps is None:
        result.warnings.append("The number of steps is no count, and left out of its mean.")
    if isinstance(scene := fields.get("scene"), str | int):
        result.scene = scene_name(printable(str(scene).strip()))
    if isinstance(instruction := fields.get("instruction"), str):
        result.instruction = printable(" ".join(instruction.split()))
    if fields.get("stop_reason"):
        result.stop_reason = stop_reason(fields["stop_reason"])
    if 0 < (shortest_m := number(fields.get("shortest_m"))) < MAX_MAGNITUDE:
        result.shortest_m = shortest_m
    if isinstance(fields.get("path"), list):
        _take_path(result, fields["path"])
    detail = fields.get("collisions_detail")
    if isinstance(detail, dict) and isinstance(detail.get("steps"), list):
        result.collisions = [step for step, collided in enumerate(detail["steps"]) if collided]
        result.metrics.setdefault("collisions", len(result.collisions))
    return result


def _take_path(result: Result, entries: list[Any]) -> None:
    """Positions, or the R2R leaderboard's states: the start, and then one for each action."""
    states = entries if all(isinstance(entry, dict) for entry in entries) else []
    positions: Any = [state.get("position") for state in states] or entries
    try:
        points = np.array(positions)
        if points.dtype != float:  # whole numbers, or numbers in quotes
            points = points.astype(float)
            positions = points.tolist()
    except TypeError, ValueError, OverflowError:
        points = np.empty(0)
    if points.shape[1:] != (3,) or len(points) > MAX_POSITIONS or not (abs(points) < MAX_MAGNITUDE).all():
        result.warnings.append(
            f"The path is left out: it is not 1 to {MAX_POSITIONS:,} finite [x, y, z] positions."
        )
        return
    result.path = positions
    if states:
        result.steps = len(states) - 1
        headings = [number(state.get("heading")) for state in states]
        result.headings = headings if math.isfinite(sum(headings)) else ()
        if "stop" in states[-1]:
            result.stop_reason = "stop" if number(states[-1]["stop"]) == 1 else "max_steps"


def _check_scores(path: Path, sheet: Sheet) -> None:
    """Turn percentages into shares, and what cannot be a score into None."""
    for name in sorted({name for result in sheet.results for name in result.metrics}):
        values = [result.metrics.get(name, math.nan) or 0.0 for result in sheet.results]
        scale = 1
        if name in SHARES and _are_percentages(values):
            scale = 100
            sheet.warnings.append(
                f"{name.upper()} runs up to 100 in {path.name}, and is read as a percentage."
            )
        most = 1.001 if name in SHARES else MAX_MAGNITUDE
        for result, value in zip(sheet.results, values, strict=True):
            value /= scale
            if value in (0, 1) or (name not in RATES and 0 <= value <= most):
                result.metrics[name] = value
            elif name in result.metrics or result.metrics:
                result.metrics[name] = None
                result.unreachable |= name == "ne" and value == math.inf
                result.warnings.append(f"{name.upper()} is {_fault(value)}, and left out of its mean.")


def _are_percentages(values: list[float]) -> bool:
    return sum(1.001 < value <= 100 for value in values) > sum(0 < value <= 1.001 for value in values)


def _fault(value: float) -> str:
    if math.isnan(value):
        return "missing or NaN"
    return "infinite" if math.isinf(value) else "out of range"
