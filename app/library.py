"""The files that the page may open: those that it was started on, its own recordings, and uploads."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

from ..recordings.errors import NavLensError
from ..recordings.folders import recordings_folder
from ..recordings.reader import open_recording
from ..recordings.recording import Recording
from ..sim.loading import MESH_SUFFIXES, home_seed

DEMO = Path(str(files("navlens.assets"))) / "demo.mcap"
MAX_UPLOAD_MB = 500
COMPANION_SUFFIXES = (".mtl", ".png", ".jpg", ".jpeg")


class Library:
    def __init__(self, paths: list[Path]) -> None:
        self.paths = [path.expanduser().resolve() for path in paths]
        self.demo = read(DEMO)
        for path in self.paths:
            if not path.exists():
                raise NavLensError(f"{path} does not exist. Name a recording, or a folder of them.")
            if path.is_file():
                read(path)
            elif not any(path.rglob("*.mcap")):
                raise NavLensError(f"{path} holds no recording. Name a folder with .mcap files in it.")

    def given(self) -> dict[Path, str]:
        """The recordings that the app was started on, with their names."""
        found = {}
        for root in self.paths:
            for path in sorted(root.rglob("*.mcap")) if root.is_dir() else [root]:
                if path.resolve().is_relative_to(root):  # a link may lead elsewhere
                    found[path] = str(path.relative_to(root.parent))
        return found

    def recordings(self) -> dict[Path, str]:
        """Every recording on offer, with its name: those given, our own from the newest, then the demo."""
        own = sorted(recordings_folder().glob("*.mcap"), key=lambda path: path.name, reverse=True)
        return self.given() | {path: path.name for path in own} | {DEMO: "Demo"}

    def holds_scene(self, spec: str) -> bool:
        """Whether a scene is ours to load. A recording's header could name any file on this machine."""
        folders = [*self.paths, recordings_folder().resolve()]
        return home_seed(spec) is not None or any(
            Path(spec).resolve().is_relative_to(each) for each in folders
        )


def read(path: Path) -> Recording:
    recording = open_recording(path)
    if not len(recording):
        raise NavLensError(f"{path.name} holds no whole step, so there is nothing to show.")
    return recording


@contextmanager
def kept_scene(uploads: list[Path]) -> Iterator[Path]:
    """Copy a mesh and its materials to where replays will find them again, unless the block refuses it."""
    meshes = [path for path in uploads if path.suffix.lower() in MESH_SUFFIXES]
    if len(meshes) != 1:
        raise NavLensError(
            "Upload one GLB, OBJ or PLY file. Select an OBJ together with its MTL and textures."
        )
    if sum(path.stat().st_size for path in uploads) > MAX_UPLOAD_MB * 2**20:
        raise NavLensError(
            f"A scene may take {MAX_UPLOAD_MB} MB. Open a larger one with `navlens run --scene`."
        )
    digest = hashlib.sha256()
    for path in sorted(uploads, key=lambda path: path.name):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    folder = recordings_folder().resolve() / "scenes" / digest.hexdigest()[:16]
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for path in uploads:
        shutil.copyfile(path, folder / path.name)
    try:
        yield folder / meshes[0].name
    except NavLensError as error:
        if is_new:
            shutil.rmtree(folder)
        raise NavLensError(str(error).replace(f"{folder}{os.sep}", "")) from error
