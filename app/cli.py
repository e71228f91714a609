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


def program() -> typer.Typer:
    app = typer.Typer(
        help="See why a vision-language navigation agent did what it did.\n\n"
        "Without a command, it starts the app: navlens [PATH]... [--port N] [--host H] [--no-browser]",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for name, command in COMMANDS.items():
        app.command(name)(command)
    return app


def with_command(arguments: list[str]) -> list[str]:
    is_named = bool(arguments) and arguments[0] in (*COMMANDS, "-h", "--help")
    return arguments if is_named else ["start", *arguments]


def main(arguments: list[str] | None = None) -> None:
    try:
        program()(with_command(sys.argv[1:] if arguments is None else arguments), prog_name="navlens")
    except (NavLensError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
