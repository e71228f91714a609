"""The small files beside frames: instructions, actions, and tables of numbers."""

import csv
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ...recordings import axes, given
from ...recordings.errors import NavLensError
from ...recordings.geometry import is_camera_matrix
from ..files import MAX_TITLE_LINES, read_text

BEFORE_THE_START = -1  # begins a list in which each action led to its frame
_ACTION_COLUMN = re.compile(r"\W*(gt.)?actions?(.id)?\W*", re.IGNORECASE)
_FRAME_COLUMN = re.compile(r"\W*(frame|step|index|file|image)", re.IGNORECASE)


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise NavLensError(f"{path} is not valid JSON ({str(error)[:100]}). Repair or remove it.") from error


def read_instruction(path: Path) -> str:
    value = read_json(path) if path.suffix.lower() == ".json" else read_text(path)
    while isinstance(value, dict | list) and value:
        value = value[0] if isinstance(value, list) else _field(value, "instruction|text")
    if not isinstance(value, str):
        raise NavLensError(f'{path} holds no instruction. Write it as {{"instruction": "Walk to the sofa"}}.')
    return " ".join(given.text(value).split())


def read_actions(path: Path) -> list[int]:
    """The action taken from each frame."""
    if path.suffix.lower() == ".json":
        values = read_json(path)
        return taken_actions(_field(values, "action") if isinstance(values, dict) else values, path)
    with _refusing(path):
        return _actions_in(read_text(path).splitlines(), path)


def _actions_in(lines: list[str], path: Path) -> list[int]:
    for number, line in enumerate(lines[:MAX_TITLE_LINES]):
        for delimiter in (each for each in ";\t," if each in line):
            rows = csv.reader(lines[number:], delimiter=delimiter)
            names = next(rows)
            column = next((i for i, name in enumerate(names) if _ACTION_COLUMN.fullmatch(name)), None)
            if column is not None:
                rows = [row for row in rows if "".join(row).strip()]
                _check_order(names, rows, path)
                return taken_actions([cell.strip().replace(",", ".") for cell in _column(rows, column)], path)
    rows = [cells for line in lines if (cells := _cells(line.partition("#")[0]))]
    start = next((i for i, cells in enumerate(rows) if _is_action(cells[0])), len(rows))
    is_unnamed = path.suffix.lower() != ".txt" and start and "action" not in "".join(rows[start - 1]).lower()
    if is_unnamed or (len(rows) - start > 1 and max(map(len, rows[start:])) > 1):
        raise NavLensError(
            f'{path} has several columns, or another one. Name the right one "action" in a header.'
        )
    return taken_actions([cell for cells in rows[start:] for cell in cells], path)


def taken_actions(values: Any, path: Path) -> list[int]:
    """A list that begins with -1 says which action led to each frame, and leaves out the final stop."""
    if not isinstance(values, list) or not values:
        raise NavLensError(f"{path} holds no list of actions. Write them as 1, 1, 2, 0.")
    values = [_number_or_name(value) for value in values]
    try:
        return [*map(given.action, [*values[1:], 0] if values[0] == BEFORE_THE_START else values)]
    except NavLensError as error:
        raise NavLensError(f"In {path}: {error}") from error


def table(path: Path) -> list[list[str]]:
    """The cells of each row that begins with a number, without comments or the titles above them."""
    rows = []
    with _refusing(path):
        for number, line in enumerate(read_text(path).splitlines(), 1):
            cells = _cells(line.partition("#")[0])
            if cells and isinstance(_number_or_name(cells[0]), float):
                rows.append(cells)
            elif cells and rows:
                raise NavLensError(
                    f"Line {number} of {path} does not begin with a number. Repair or remove it."
                )
    return rows


def numbers(path: Path) -> np.ndarray:
    """(rows, columns)."""
    try:
        return np.array(table(path), float, ndmin=2)
    except ValueError:
        raise NavLensError(f"{path} must hold only numbers, and equally many in each row.") from None


def read_camera_matrix(path: Path) -> np.ndarray:
    values = numbers(path)
    if values.size == 4:
        fx, fy, cx, cy = values.flat
        values = np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)])
    matrix = values.reshape(-1, 4 if values.size == 16 else 3)[:3, :3] if values.size in (9, 16) else None
    if matrix is None or not is_camera_matrix(matrix):
        raise NavLensError(f"{path} must hold the 3x3 camera matrix in pixels, or fx, fy, cx and cy.")
    return matrix


def read_poses(path: Path) -> list[np.ndarray | None]:
    """World from camera. A pose of NaN or infinity, as a tracker writes when it is lost, is None."""
    rows = numbers(path)
    if rows.shape[1] == 4 and (len(rows) == 3 or len(rows) % 4 == 0):
        rows = rows.reshape(-1, min(rows.size, 16))
    if rows.shape[1] not in (7, 8, 12, 16):
        raise NavLensError(f"{path} must hold 4x4 matrices, or rows of x y z qx qy qz qw.")
    return [as_pose(row, path) for row in rows]


def as_pose(row: Sequence[float] | np.ndarray, path: Path) -> np.ndarray | None:
    row, pose = np.ravel(row), np.eye(4)
    if not np.isfinite(row).all() or not row[-7:].any():
        return None
    if len(row) < 12:
        pose = axes.rigid(row[-7:-4], row[-4:])
    else:
        pose.flat[: len(row)] = row
    if not axes.is_rigid(pose):
        raise NavLensError(
            f"{path} holds a pose that is no rigid transform. Write camera-to-world, row by row."
        )
    return pose


@contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (csv.Error, ValueError) as error:  # the second for a number of thousands of digits
        raise NavLensError(f"{path} has a cell that is far too long. Repair or remove it.") from error


def _check_order(names: list[str], rows: list[list[str]], path: Path) -> None:
    """A column that numbers the frames must rise evenly, as actions go to the frames in order."""
    for column in (i for i, name in enumerate(names) if _FRAME_COLUMN.match(name)):
        found = [re.findall(r"\d+", re.sub(r"[.,]0+(e.*)?$", "", cell)) for cell in _column(rows, column)]
        gaps = {int(after[-1]) - int(before[-1]) for before, after in pairwise(found) if before and after}
        if len(gaps) > 1 or min(gaps, default=1) < 0:
            raise NavLensError(
                f"The column {names[column].strip()} of {path} skips a frame or is out of order. "
                "Give each frame one row, in the frames' order."
            )


def _column(rows: list[list[str]], index: int) -> list[str]:
    """Empty in a row that is too short."""
    return [row[index] if index < len(row) else "" for row in rows]


def _cells(line: str) -> list[str]:
    """Where semicolons or tabs separate, a comma between digits is a decimal point."""
    if re.search(r"[;\t]", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    spaced = re.sub(r"[\s,;\[\]]+", " ", line.replace("'", '"')).strip()
    return [cell for cell in next(csv.reader([spaced], delimiter=" "), []) if cell]


def _number_or_name(value: Any) -> Any:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return value


def _is_action(cell: str) -> bool:
    return bool(re.fullmatch(r"-?[\d.]+|stop|(move_)?forward|(turn_)?(left|right)|look_\w+", cell.lower()))


def _field(values: dict[str, Any], pattern: str) -> Any:
    named = sorted((key for key in values if re.search(pattern, key.lower())), key=len)
    return next((values[key] for key in named if not re.search("id$|tokens$", key.lower())), None)
