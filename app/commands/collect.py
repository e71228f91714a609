from pathlib import Path
from typing import Annotated

import typer

from .options import Json, Ray, Seed, Workers, show


def collect(
    out: Annotated[Path, typer.Option(help="The folder for the data set. Name it again to resume.")],
    trajectories: Annotated[int, typer.Option(min=1, help="How many walks to follow.")] = 100,
    seed: Seed = 0,
    workers: Workers = None,
    ray: Ray = None,
    as_json: Json = False,
) -> None:
    """Build a dynamic geometry data set: a camera that follows a walking person."""
    from ...training import collect as collection

    report = collection.collect(out, trajectories, seed, workers, ray)
    show(report, [f"{key}: {value}" for key, value in report.items()], as_json)
