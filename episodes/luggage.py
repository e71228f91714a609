"""Which files must go along with a checkpoint or a mesh, for it to load on another machine."""

import json
import os
import re
from pathlib import Path
from urllib.parse import quote

from ..sim.obj_text import tidy


def files_of(path: Path) -> list[Path]:
    """All lie under `path` if it is a checkpoint folder, and under its folder if it is a mesh."""
    if path.is_dir():
        return [file for file in path.iterdir() if file.suffix in (".json", ".safetensors")]
    nearby = [file for file in path.parent.rglob("*") if file.is_file()]
    named = _named(nearby, _references(path))
    materials = b"".join(tidy(file.read_bytes()) for file in named if file.suffix.lower() == ".mtl")
    navmesh = [file for file in nearby if file == path.with_suffix(".navmesh")]  # Habitat's
    return sorted({path, *named, *_named(nearby, materials), *navmesh})


def _references(mesh: Path) -> bytes:
    """The part of a mesh file that can name other files."""
    data = mesh.read_bytes()
    match mesh.suffix.lower():
        case ".obj":
            return b"".join(re.findall(rb"mtllib.*\n?", tidy(data)))
        case ".glb":
            return data[20 : 20 + int.from_bytes(data[12:16], "little")]
        case _:
            return data[: data.find(b"end_header")]


def _named(files: list[Path], text: bytes) -> list[Path]:
    def spellings(name: str) -> tuple[bytes, ...]:
        return os.fsencode(name), quote(os.fsencode(name)).encode(), json.dumps(name)[1:-1].encode()

    return [file for file in files if any(name in text for name in spellings(file.name))]
