"""A row of speed.py: other features on 50 steps and on 500, from the command line and from Python."""

# pyright: reportMissingImports=false

import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any

from long_walk import recorded
from navlens.agent.settings import Settings
from navlens.app.cli import main
from navlens.episodes.lab import Lab
from navlens.recordings.reader import open_recording
from speed_agent import milliseconds

SIZES = 50, 500
EXPORTS = "html", "mp4", "gif", "rrd", "ply", "glb", "png"
COMMANDS = {
    "inspect": "inspect {file}",
    "import": "import {frames} --depth-model none --out {out}.mcap",
    "fork": "fork {file} --step {last} --action stop --out {out}.mcap",
    **{kind: f"export {{file}} --to {{out}}.{kind}" for kind in EXPORTS},
}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    return milliseconds(partial(work, *arguments)) / 1000


def features(work: Path) -> dict[str, Any]:
    """Seconds. Each command also runs as a process, on the smaller size, which shows what starting costs."""

    def timed(run: Callable[[list[str]], object], command: str, steps: int) -> float:
        with tempfile.TemporaryDirectory(dir=work) as out:
            names = {
                "file": recorded(work, steps),
                "frames": frames(work, steps),
                "last": steps - 1,
                "out": Path(out, "a"),
            }
            return seconds(run, [word.format(**names) for word in command.split()])

    figures = {}
    for name, command in COMMANDS.items():
        command_s = timed(alone, command, SIZES[0])
        timed(here, command, SIZES[0])  # this imports what it needs
        figures[name] = {"command": command_s} | {steps: timed(here, command, steps) for steps in SIZES}
    labs = {steps: Lab(open_recording(recorded(work, steps)), Settings()) for steps in SIZES}
    return figures | {"lab": {n: seconds(lab.census, n - 1) for n, lab in labs.items()}}


def alone(arguments: list[str]) -> None:
    subprocess.run([Path(sys.executable).with_name("navlens"), *arguments], check=True, capture_output=True)


def here(arguments: list[str]) -> None:
    with suppress(SystemExit), redirect_stdout(sys.stderr):  # `alone` has shown that it succeeds
        main(arguments)


def frames(work: Path, steps: int) -> Path:
    folder = work / f"frames-{steps}"
    if not folder.exists():
        folder.mkdir()
        recording = open_recording(recorded(work, steps))
        for index in range(steps):
            (folder / f"{index:04d}.jpg").write_bytes(recording.jpeg(index))
    return folder
