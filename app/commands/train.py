import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, show


def train(
    out: Annotated[Path, typer.Option(help="The folder for the weights, which --agent then takes.")] = Path(
        "runs/dygeovln"
    ),
    work: Annotated[Path, typer.Option(help="The folder for data and finished stages.")] = Path(
        "runs/training"
    ),
    scale: Annotated[float, typer.Option(help="Multiplies the amount of data and of training.")] = 1.0,
    as_json: Json = False,
) -> None:
    """Train the small DyGeoVLN in generated homes."""
    from ...training import command

    with redirect_stdout(sys.stderr):
        report = command.train(out, work, scale)
    show(report, [f"{key}: {value}" for key, value in report.items()], as_json)
