import os
import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...agent import PRECISION_VARIABLE
from .options import Device, Json, Settings, parse_pairs, show


class Precision(StrEnum):
    AUTO = "auto"
    BF16 = "bf16"
    FP32 = "fp32"


def train(
    agent: Annotated[
        str, typer.Option(help="dygeovln, navid4d, or control: the trajectory head.")
    ] = "dygeovln",
    out: Annotated[
        Path | None, typer.Option(help="The folder for the weights: runs/AGENT by default.")
    ] = None,
    work: Annotated[
        Path | None, typer.Option(help="The folder for finished stages: runs/training/AGENT.")
    ] = None,
    scale: Annotated[float, typer.Option(help="Multiplies the amount of data and of training.")] = 1.0,
    settings: Settings = None,
    data: Annotated[Path | None, typer.Option(exists=True, help="Recordings to learn from.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Episodes in an update, on each process.")] = None,
    precision: Annotated[Precision, typer.Option(help="auto is bf16 where it is faster.")] = Precision.AUTO,
    device: Device = None,
    as_json: Json = False,
) -> None:
    """Train an agent in generated homes, or on recordings. An interrupted training resumes."""
    overrides = parse_pairs(settings)

    from ...training import command

    os.environ[PRECISION_VARIABLE] = precision.value
    request = command.Request(agent, scale, overrides, str(data.resolve()) if data else None, batch)
    with redirect_stdout(sys.stderr):
        report = command.train(request, out or Path("runs", agent), work or Path("runs", "training", agent))
    if os.environ.get("RANK", "0") == "0":
        show(report, [f"{key}: {value}" for key, value in report.items()], as_json)
