from pathlib import Path
from typing import Annotated

import typer

from ...recordings.errors import NavLensError
from .options import Json, show
from .report import Dataset


def export(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A recording, or the results of a run.")],
    to: Annotated[Path, typer.Option(help="A new .html, .mp4, .gif, .rrd, .ply, .glb, .png or .pdf file.")],
    step: Annotated[int | None, typer.Option(help="A figure's step, or where the others end.")] = None,
    dataset: Dataset = None,
    as_json: Json = False,
) -> None:
    """Write a recording as a page, a film, a shape or a figure, or a run as a report."""
    from tqdm import tqdm

    from ...recordings.reader import is_recording, open_recording
    from ...viewers.exports import writing

    if path.suffix.lower() == ".mcap" or (path.is_file() and is_recording(path)):
        if dataset:
            raise NavLensError(f"--dataset is for a run, and {path} is one recording. Leave it out.")
        recording = open_recording(path)
        with tqdm(desc="Exporting", total=len(recording), unit=" steps", leave=False, disable=None) as bar:
            writing.export(recording, to, step, lambda _: bar.update())
        warnings = recording.warnings
    else:
        from ...episodes.reports import open_report
        from ..run_report import run_report

        if step is not None:
            raise NavLensError(f"--step is for one recording, and {path} is a run. Leave it out.")
        report = open_report(path, dataset)
        if to.suffix.lower() != ".html":
            raise NavLensError(
                f"{path} is a run, which exports as .html. For {to.suffix}, name one recording."
            )
        with writing.whole_file(to) as draft:
            draft.write_text(run_report(report), encoding="utf-8")
        warnings = report.warnings
    size = to.stat().st_size
    show(
        {"file": to.absolute(), "bytes": size, "warnings": warnings},
        [f"Wrote {to} ({size / 1e6:.1f} MB)"],
        as_json,
    )
