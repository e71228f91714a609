"""A report as one flat row for each episode, and rows as a CSV file that is safe in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence

from .notes import Note
from .summary import Report

Cell = str | float | None


def table(report: Report, notes: Mapping[str, Note] | None = None) -> list[dict[str, Cell]]:
    rows = []
    for key, row in report.rows.items():
        result, note = row.result, (notes or {}).get(key, Note())
        rows.append(
            {"episode_id": key, "scene": result.scene, "group": row.group, "departure_step": row.departure}
            | {name: result.scored(name) for name in report.metrics}
            | {f"estimated_{name}": result.estimates.get(name) for name in report.estimates}
            | {
                "stop_reason": result.stop_reason,
                "instruction": result.instruction,
                "tags": ", ".join(note.tags),
                "note": note.text,
                "warnings": " ".join(result.warnings),
            }
        )
    return rows


def to_csv(rows: Sequence[Mapping[str, Cell]]) -> bytes:
    """UTF-8 with the mark that Excel needs. Text is quoted, and an apostrophe defuses any formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_defused, cells) for cells in [*rows[:1], *(row.values() for row in rows)])
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _defused(cell: Cell) -> Cell:
    risky = isinstance(cell, str) and (
        cell.lstrip().startswith(tuple("=+-@＝＋－＠")) or cell.startswith(("\t", "\r"))
    )
    return f"'{cell}" if risky else cell
