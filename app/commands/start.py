from pathlib import Path
from typing import Annotated

import typer

from ...recordings.errors import NavLensError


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
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Start the app. This is what `navlens` does without a command."""
    for path in paths or []:
        if not path.exists():
            raise NavLensError(f"{path} is not a file, a folder or a command. See `navlens --help`.")

    from ..library import Library

    library = Library(paths or [], dataset)  # refuses a wrong file before the server takes seconds to start
    for problem in library.problems:
        typer.echo(f"Warning: {problem}", err=True)

    from ..server import serve

    serve(library, host, port, not no_browser)
