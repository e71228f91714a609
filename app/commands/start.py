from pathlib import Path
from typing import Annotated

import typer

from ...recordings.errors import NavLensError


def start(
    paths: Annotated[list[Path] | None, typer.Argument(help="Recordings, or folders of them.")] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 7860.")
    ] = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open a browser.")] = False,
) -> None:
    """Start the app. This is what `navlens` does without a command."""
    from ...recordings.reader import open_recording

    for path in paths or []:
        if not path.exists():
            raise NavLensError(f"{path} is not a file, a folder or a command. See `navlens --help`.")
        if not path.is_dir():
            open_recording(path)  # refuse a wrong file before the server takes seconds to start

    from ..server import serve

    serve(paths or [], host, port, not no_browser)
