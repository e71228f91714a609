"""The files that the page may open: those that it was started on, its own recordings, and uploads."""

import hashlib
import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path

from ..importers.finding import find_runs
from ..recordings.errors import NavLensError
from ..recordings.folders import recordings_folder
from ..recordings.reader import open_recording
from ..recordings.recording import Recording
from ..sim.loading import MESH_SUFFIXES, home_seed, load_scene
from ..sim.plan import floor_plan
from ..sim.tasks import suggestions
from ..viewers.pictures import FloorPlan
from .shelf import Shelf
from .sources import Sources

DEMOS = sorted((Path(str(files("navlens.assets"))) / "demos").glob("*.mcap"))
DEMO = DEMOS[0]  # on screen at the start
# For each demo: a title, a cover step, and any cause.
GALLERY = json.loads((DEMO.parent / "gallery.json").read_bytes())
MAX_UPLOAD_MB = 500


class Library:
    """A path holds recordings, runs or floor graphs. `dataset` is an episode file, or a folder of them."""

    def __init__(
        self, paths: list[Path], dataset: Path | None = None, sources: Sources | None = None
    ) -> None:
        self.sources = sources or Sources()
        self.received: Path | None = None  # the latest recording that a `Recorder` began to send
        self.on_air: Path | None = None  # the latest of those and of all tabs' live runs, for watchers
        self.paths = [path.expanduser().resolve() for path in paths]
        self.dataset = dataset and dataset.expanduser().resolve()
        self.problems: list[str] = []  # with the paths that cannot be used, if others can
        for path in filter(None, [*self.paths, self.dataset]):
            if not path.exists():
                raise NavLensError(f"{path} does not exist. Name a recording, a run's results, or a folder.")
        self._roots: list[Path] = []  # of recordings
        runs = []
        for path in self.paths:
            try:
                runs += self._sort(path)
            except NavLensError as error:
                self.problems.append(str(error))
        if self.paths and not (runs or self._roots):
            raise NavLensError(" ".join(self.problems) or "Name a run's results beside the floor graphs.")
        self.shelf = Shelf(runs, self.dataset)
        self.demo = read(DEMO)

    @property
    def first_tab(self) -> str:
        if self.sources.robot or self.sources.stream:
            return "live"
        return "runs" if self.shelf.sources else "episode" if self.paths else "live"

    def first_suggestions(self, count: int) -> list[str]:
        """For a page that opens in the demo's home, so that they need not be asked for."""
        if self.first_tab != "live" or self.sources.robot or self.sources.stream:
            return []
        scene = load_scene(self.demo.header.scene, "auto")
        return suggestions(scene, scene.start_position, scene.start_heading, count)

    def _sort(self, path: Path) -> list[Path]:
        """Put a path to use, and return it if it holds runs."""
        runs = [path] if find_runs(path) else []
        if path.is_file() and not runs:
            read(path)
            self._roots.append(path)
        elif any(path.rglob("*.mcap")):
            self._roots.append(path)
        elif not (runs or any(path.rglob("*_connectivity.json"))):
            raise NavLensError(
                f"{path} holds no recording and no results. Name a folder with .mcap files in it, or the "
                "one that an evaluation wrote."
            )
        return runs

    def given(self) -> dict[Path, str]:
        """The recordings that the app was started on, with their names."""
        found = {}
        for root in self._roots:
            for path in sorted(root.rglob("*.mcap")) if root.is_dir() else [root]:
                if path.resolve().is_relative_to(root):  # a link may lead elsewhere
                    found[path] = str(path.relative_to(root.parent))
        counts = Counter(found.values())
        return {path: name if counts[name] == 1 else str(path) for path, name in found.items()}

    def recordings(self) -> dict[Path, str]:
        """Every recording on offer, with its name: those given, our own from the newest, then the demos."""
        own = sorted(recordings_folder().glob("*.mcap"), key=lambda path: path.name, reverse=True)
        demos = {path: _demo_name(path) for path in DEMOS}
        return self.given() | {path: path.name for path in own} | demos

    def holds(self, spec: str) -> bool:
        """Whether a scene or a checkpoint is ours to load. A recording's header could name any file."""
        folders = [*self.paths, recordings_folder().resolve()]
        return home_seed(spec) is not None or any(
            Path(spec).resolve().is_relative_to(each) for each in folders
        )

    def floor_plan(self, scene: str, up: str, floor_y: float) -> FloorPlan | None:
        """The storey at that height, where the scene is ours to load and loads."""
        if self.holds(scene):
            with suppress(NavLensError):
                plan = floor_plan(load_scene(scene, up), round(floor_y, 1))
                return FloorPlan(plan.image, plan.origin_xz, plan.metres_per_pixel)
        return None


def _demo_name(path: Path) -> str:
    """The number in a name such as 2-object-search.mcap only sets the order."""
    return "Demo: " + re.sub(r"^\d+-", "", path.stem).replace("-", " ")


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
