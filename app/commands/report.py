from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ...recordings.errors import NavLensError
from .options import Json, show

if TYPE_CHECKING:
    from ...analysis.intervals import Figure
    from ...analysis.summary import Report

Dataset = Annotated[
    Path | None,
    typer.Option(help="The R2R-CE, RxR-CE or HA-R2R episode file, or a folder to choose it from."),
]
EXAMPLES = 3


def report(
    path: Annotated[
        Path, typer.Argument(metavar="PATH", help="An evaluation's folder, or a file of its results.")
    ],
    dataset: Dataset = None,
    csv: Annotated[
        Path | None, typer.Option(help="Also write a row for each episode to this new file.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Scores and failure groups of a run, ours or another tool's."""
    if csv and csv.exists():
        raise NavLensError(f"{csv} exists. Choose a new file for --csv.")

    from ...analysis.slices import slices
    from ...episodes.reports import open_report

    found = open_report(path, dataset)
    run, sliced = found.run, slices(found)
    lines = [f"{run.name} ({run.format}): {found.episodes or 'an unknown number of'} episodes"]
    lines += [f"Joined with {run.dataset}"] if run.dataset else []
    lines += report_lines(found)
    lines += ["Lowest success:"] if sliced and found.failures else []
    for title, parts in sliced.items() if found.failures else ():
        worst = (f"{part.label} {part.success.value:.0%} of {len(part.ids)}" for part in parts[:EXAMPLES])
        lines.append(f"  {title:20}{'; '.join(worst)}")
    if found.failures and not sliced and run.format != "NavLens":
        lines.append(
            "Name the episode file with --dataset for finer groups, and for slices by scene and words."
        )
    if csv:
        if not found.rows:
            raise NavLensError(f"{path} holds only averages, so there are no rows for --csv.")
        from ...analysis.notes import Notes
        from ...analysis.table import table, to_csv

        csv.write_bytes(to_csv(table(found, Notes(run.path).all())))
    summary = found.as_json() | {
        "format": run.format,
        "dataset": run.dataset,
        "departures": {key: row.departure for key, row in found.rows.items() if row.departure is not None},
        "slices": {
            title: [
                {"label": part.label, "episodes": len(part.ids), "sr": part.success.value} for part in parts
            ]
            for title, parts in sliced.items()
        },
    }
    show(summary, lines, as_json)


def report_lines(found: Report) -> list[str]:
    from ...analysis.failures import GROUPS
    from ...analysis.metrics import LABELS

    lines = []
    for name, label in LABELS.items():
        if name in found.metrics:
            lines.append(f"  {label:11}{_figure(found.metrics[name], found.episodes)}")
        if name in found.estimates:
            lines.append(f"  {label:11}{_figure(found.estimates[name], found.episodes)}  (our estimate)")
        if name in ("sr", "osr", "spl", "ne", "ndtw", "tl") and name not in found.metrics | found.estimates:
            lines.append(f"  {label:11} unknown")
    if total := sum(map(len, found.failures.values())):
        lines.append(f"{'Estimated failures' if found.estimated else 'Failures'}: {total}")
    for group, ids in found.failures.items():
        examples = ", ".join(ids[:EXAMPLES])
        lines.append(f"  {len(ids):5} {len(ids) / total:4.0%}  {GROUPS[group].label}, such as {examples}")
        lines.append(f"{'':14}{GROUPS[group].rule}")
    return lines


def _figure(figure: Figure, episodes: int) -> str:
    text = f"{figure.value:8.3f}"
    if figure.low is not None:
        text += f"  95% interval {figure.low:.3f} to {figure.high:.3f}"
    if figure.count not in (None, episodes):
        text += f"  over {figure.count} of {episodes} episodes"
    return text
