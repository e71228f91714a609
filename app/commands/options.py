"""The options that several commands share, and the way that every command prints."""

import json
import os
from enum import StrEnum
from typing import Annotated, Any

import typer

from ...agent import DEVICE_VARIABLE
from ...recordings.errors import NavLensError


class UpAxis(StrEnum):
    AUTO = "auto"
    Y = "y"
    Z = "z"


class DeviceKind(StrEnum):
    CPU = "cpu"
    CUDA = "cuda"
    MPS = "mps"


def _use_device(kind: DeviceKind | None) -> DeviceKind | None:
    if kind:
        os.environ[DEVICE_VARIABLE] = kind.value
    return kind


Device = Annotated[
    DeviceKind | None,
    typer.Option(case_sensitive=False, callback=_use_device, help="Where models run: cpu by default."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
Workers = Annotated[int | None, typer.Option(min=1, help="Processes: one a core by default.")]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Work on this Ray cluster: HOST:PORT.")]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The same seed gives the same result.")]
Up = Annotated[UpAxis, typer.Option(case_sensitive=False, help="Which axis of a mesh file points up.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Override an agent setting. Repeatable."),
]
Habitat = Annotated[
    str | None, typer.Option(metavar="PYTHON", help="Simulate with the habitat-sim of this interpreter.")
]
DepthModel = Annotated[
    str,
    typer.Option(show_default=False, help="A metric Depth Anything for footage: a name, a folder or none."),
]
Hfov = Annotated[
    float | None, typer.Option(min=5, max=170, help="The real camera's horizontal field of view, in degrees.")
]
AGENT_HELP = "dygeovln, navid4d, random, a checkpoint folder, hf:MODEL, module:Class, or a server's URL."
SCENE_HELP = "home:SEED, or a GLB, OBJ or PLY file."


def parse_pairs(pairs: list[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise NavLensError(f"--set takes KEY=VALUE, such as --set window=8, and got {pair!r}.")
        settings[key.strip()] = value.strip()
    return settings


def show(report: dict[str, Any], lines: list[str], as_json: bool) -> None:
    """Print a report as strict JSON or as these lines. Its warnings also go to standard error."""
    for warning in report.get("warnings", []):
        typer.echo(f"Warning: {warning}", err=True)
    if as_json:
        loose = json.dumps(report, default=lambda x: x.tolist() if hasattr(x, "tolist") else str(x))
        strict = json.loads(loose, parse_constant=lambda _: None)  # NaN and infinity become null
        typer.echo(json.dumps(strict))
    else:
        typer.echo("\n".join(lines))
