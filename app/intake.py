"""Imports footage that was uploaded, in the background, and shows it as it grows."""

import os
from collections.abc import Callable
from pathlib import Path

from ..episodes.surveying import Method
from ..recordings.errors import NavLensError
from ..recordings.folders import new_recording_path
from ..recordings.recording import Recording
from .background import Background, Job

IMPORT = "The import"


def start_import(
    path: Path,
    method: Method,
    hfov_deg: float | None,
    background: Background,
    show: Callable[[Recording], None],
    tell: Callable[[str], None],
) -> None:
    """Of several sequences, the first."""
    from ..episodes.importing import import_footage
    from ..importers.footage.finding import find_footage
    from ..importers.footage.frames import Options

    def work(job: Job) -> None:
        def progress(recording: Recording) -> None:
            if len(recording) == 1:
                show(recording)
            job.progress(len(recording) - 1)

        try:
            (name, read), *others = find_footage(path)
            footage = read(Options())
            footage.lens = footage.lens or hfov_deg
            recording = import_footage(footage, new_recording_path(name), method, progress=progress)
        except NavLensError as error:
            return tell(str(error).replace(f"{path.parent}{os.sep}", ""))
        rest = f"That was {name}, the first of {len(others) + 1} sequences. Drop the others one by one."
        notes = [each for each in recording.warnings if each != recording.header.geometry_note]
        tell(" ".join([rest] * bool(others) + notes))

    background.start(Job(IMPORT, is_asked_for=True), work)
