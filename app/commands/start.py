import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from ...agent.real import DEPTH_MODEL
from ...recordings.errors import NavLensError
from .options import AGENT_HELP, DepthModel, Device, Hfov, Settings, parse_pairs


@contextmanager
def _uncollected() -> Iterator[None]:
    """Starting makes a million objects and no garbage. The server collects again once it is ready."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_uncollected()
def start(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Recordings, results, or folders of them.")
    ] = None,
    dataset: Annotated[
        Path | None,
        typer.Option(help="The episode file that other tools' results are of, or a folder of them."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 7860.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    public_url: Annotated[
        str, typer.Option(help="Where a reverse proxy serves it. A token is then asked for.")
    ] = "",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
    agent: Annotated[str, typer.Option(help=AGENT_HELP)] = "dygeovln",
    settings: Settings = None,
    stream: Annotated[
        str | None, typer.Option(help="Watch camera:0, an RTSP or MJPEG address, or a video.")
    ] = None,
    robot: Annotated[
        bool, typer.Option("--robot", help="Answer StreamVLN's and InternNav's robot clients with --agent.")
    ] = False,
    instruction: Annotated[str, typer.Option(help="The robot's first one.")] = "",
    depth_model: DepthModel = DEPTH_MODEL,
    hfov: Hfov = None,
    device: Device = None,
) -> None:
    """Start the app. This is what `navlens` does without a command."""
    for path in paths or []:
        if not path.exists():
            raise NavLensError(f"{path} is not a file, a folder or a command. See `navlens --help`.")

    if instruction and not robot:
        raise NavLensError("--instruction is for --robot. Otherwise, type it in the page.")
    if stream and robot:
        raise NavLensError("A robot sends its own pictures. Give either --stream or --robot.")

    from ...agent.loading import load_agent
    from ...episodes.robot import Robot
    from ...importers.footage.names import is_address
    from ..library import Library
    from ..sources import Sources

    # What is wrong is refused before the server takes seconds to start.
    if stream and not (is_address(stream) or Path(stream).is_file()):
        raise NavLensError(f"{stream} is no video, no camera:0, and no rtsp:// or http:// address.")
    overrides = parse_pairs(settings)
    if not robot and (agent != "dygeovln" or overrides):
        load_agent(agent, overrides)
    answering = Robot(agent, overrides, instruction, hfov) if robot else None
    library = Library(paths or [], dataset, Sources(agent, overrides, depth_model, hfov, stream, answering))
    for problem in library.problems:
        typer.echo(f"Warning: {problem}", err=True)

    from ..server import serve

    serve(library, host, port, not no_browser, public_url)
