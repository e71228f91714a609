"""The `navlens` program. Each command imports what it needs when it runs, so that all of them start fast."""

import sys

import typer

from ..recordings.errors import NavLensError
from .commands import (
    collect,
    compare,
    doctor,
    evaluate,
    export,
    footage,
    fork,
    inspect,
    report,
    run,
    scene,
    start,
    train,
)

COMMANDS = {
    "start": start.start,
    "scene": scene.scene,
    "run": run.run,
    "eval": evaluate.evaluate,
    "report": report.report,
    "compare": compare.compare,
    "inspect": inspect.inspect,
    "fork": fork.fork,
    "import": footage.import_footage,
    "export": export.export,
    "collect": collect.collect,
    "train": train.train,
    "doctor": doctor.doctor,
}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in (*COMMANDS, "-h", "--help"):
        arguments = ["start", *arguments]
    program = typer.Typer(
        help="See why a vision-language navigation agent did what it did.\n\n"
        "Without a command, it starts the app: navlens [PATH]... [--port N] [--host H] [--no-browser]",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        program.command(name)(command)
    try:
        program(arguments, prog_name="navlens")
    except (NavLensError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
