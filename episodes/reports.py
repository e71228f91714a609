"""From a path on disk to a report."""

from pathlib import Path

from ..analysis.summary import Report, summarise
from ..importers.endings import infer_endings
from ..importers.joining import join_dataset
from ..importers.results import open_run


def open_report(path: Path, dataset: Path | None = None) -> Report:
    """`dataset` is an episode file, or a folder to choose one from. Our own runs need none."""
    run = open_run(path)
    if run.format != "NavLens":
        join_dataset(run, dataset and dataset.expanduser())
        infer_endings(run)
    return summarise(run)
