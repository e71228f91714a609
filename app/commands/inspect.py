from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .options import Json, show


def inspect(file: Annotated[Path, typer.Argument(help="A recording.")], as_json: Json = False) -> None:
    """Say what a recording holds."""
    import numpy as np

    from ...recordings.reader import open_recording
    from ...recordings.schema import is_kept

    recording = open_recording(file)
    header, size = recording.header, recording.image_size
    fates = recording.fates(-1) if len(recording) else np.empty(0, np.uint8)
    kept = int(is_kept(fates).sum())
    instructions, previous = [], ""
    for index in range(len(recording)):
        text = recording.without_image(index).instruction
        if text != previous:
            instructions.append({"step": index, "text": text})
        previous = text
    report = {
        "steps": len(recording),
        "complete": recording.complete,
        "stop_reason": recording.stop_reason,
        "image_size": size,
        "layers": recording.layers,
        "tokens": {"seen": len(fates), "kept": kept},
        "instructions": instructions,
        "header": asdict(header),
        "warnings": recording.warnings,
    }
    rows = [
        ("Steps", f"{len(recording)}, ended by {recording.stop_reason or 'nothing: the file is incomplete'}"),
        ("Scene", header.scene),
        ("Simulator", header.simulator),
        ("Agent", header.agent),
        *((f"Step {entry['step']}", entry["text"]) for entry in instructions),
        ("Images", size and f"{size[0]} x {size[1]}"),
        ("Layers", ", ".join(recording.layers)),
        ("Tokens", len(fates) and f"{kept:,} kept of {len(fates):,} seen"),
    ]
    show(report, [f"{label:10} {value}" for label, value in rows if value], as_json)
