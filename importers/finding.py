"""Finds the runs and the episode files under a folder, by their names and their first few lines."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..recordings.errors import NavLensError
from .fields import SCORES, columns, is_header
from .files import find_header, read_text
from .rows import TABLE_SUFFIXES

OWN_PLAN, OWN_EPISODES = "plan.json", "episodes"
HEAD_BYTES = 2**15
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".json.gz", ".jsonl.gz")
# The files of one run share the name of their layout and whatever the group `run` matches.
LAYOUTS = {
    "VLN-CE": re.compile(
        r"stats_(ep_)?ckpt_(?P<run>(?P<ckpt>[^_]+)_.+?)(_r(?P<part>\d+)_w(?P<parts>\d+))?(_info)?\.json"
    ),
    "NaVid": re.compile(r"stats_(?P<run>)\d+\.json"),
    "NaVILA": re.compile(r"(?P<run>(val|test|train)\w*_(?P<parts>\d+))-(?P<part>\d+)\.json"),
    "StreamVLN": re.compile(r"(?P<run>)(result|progress)\.json"),
}  # fmt: skip
_SKIPPED = ("node_modules", "__pycache__", "site-packages")
_PATH_FIELD = re.compile(r'"(path|positions|trajectory)"\s*:\s*\[\s*\[\s*-?\d')
_POSITIONS = re.compile(r'\s*\{\s*("[^"]*"\s*:\s*\[\s*\]\s*,\s*)*"[^"]*"\s*:\s*\[\s*\[([^][,]+,){2}[^][,]+\]')


@dataclass(frozen=True)
class Source:
    """The files of one run."""

    name: str
    path: Path  # opens this run and no other
    layout: str = ""  # "NavLens", a key of LAYOUTS, or empty for a file on its own
    files: tuple[Path, ...] = ()


def find_runs(root: Path) -> list[Source]:
    """Every run under a folder. A file stands for the run that it is a part of."""
    root = Path(os.path.abspath(root.expanduser()))
    if root.is_file():
        return _run_of(root)
    return [source for folder, names in walk(root) for source in _runs_in(folder, names, root.parent)]


def find_datasets(root: Path) -> list[Path]:
    """The episode files under a folder, or the file itself."""
    if root.is_file():
        return [root]
    suffixes = ".json", ".json.gz"
    files = (folder / name for folder, names in walk(root) for name in names if name.endswith(suffixes))
    return [file for file in files if not _layout(file.name) and _is_dataset(_head(file))]


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, in order, and without hidden ones."""
    for folder, folders, names in os.walk(root):
        skipped = (*_SKIPPED, OWN_EPISODES) if OWN_PLAN in names else _SKIPPED
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in skipped)
        yield Path(folder), sorted(name for name in names if not name.startswith("."))


def _run_of(file: Path) -> list[Source]:
    for folder in file.parents[:2]:
        if _is_own(folder) and file.suffix == ".json" and file.parent in (folder, folder / OWN_EPISODES):
            return [Source(folder.name, folder, "NavLens")]
    if _layout(file.name):
        names = sorted(filter(_layout, os.listdir(file.parent)))
        return [source for source in _runs_in(file.parent, names, None) if file in source.files]
    if file.suffix.lower() in TABLE_SUFFIXES or file.name.lower().endswith(JSON_SUFFIXES) or _is_run(file):
        return [Source(file.name, file, files=(file,))]
    return []


def _runs_in(folder: Path, names: list[str], top: Path | None) -> list[Source]:
    home = folder.parent if folder.name == "log" and folder.parent != top else folder
    title = home.relative_to(top).as_posix() if top else home.name
    sources = [Source(title, folder, "NavLens")] if _is_own(folder) else []
    grouped = defaultdict(list)
    for name in names:
        if layout := _layout(name):
            grouped[layout].append(folder / name)
        elif name.lower().endswith(JSON_SUFFIXES + TABLE_SUFFIXES) and not sources and _is_run(folder / name):
            grouped["", name].append(folder / name)
    for (layout, run), files in grouped.items():
        name = f"{title}/{run or files[0].name}" if len(grouped) > 1 else title
        alone = sum(other in ("NaVid", "NaVILA") for other, _ in grouped) == 1
        sources.append(Source(name, _steady(layout, files, alone), layout, tuple(files)))
    return sources


def _steady(layout: str, files: list[Path], alone: bool) -> Path:
    """A path that stays the same while the run grows, because notes are kept under it."""
    if layout == "NaVid" or (layout == "NaVILA" and alone):
        return files[0].parent
    return next((file for file in files if file.name.startswith("stats_ep_")), files[0])


def _layout(name: str) -> tuple[str, str] | None:
    matches = ((layout, pattern.fullmatch(name)) for layout, pattern in LAYOUTS.items())
    return next(((layout, match["run"]) for layout, match in matches if match), None)


def _is_own(folder: Path) -> bool:
    return (folder / OWN_PLAN).is_file() and (folder / OWN_EPISODES).is_dir()


def _head(file: Path) -> str:
    try:
        return read_text(file, HEAD_BYTES) if file.is_file() else ""
    except NavLensError:
        return ""


def _is_dataset(head: str) -> bool:
    return '"start_rotation"' in head and '"episodes"' in head or '"instruction_vocab"' in head


def _is_run(file: Path) -> bool:
    head = _head(file)
    if file.suffix.lower() in TABLE_SUFFIXES:
        found = find_header(head, is_header)
        return found is not None and "departure_step" not in found[2]  # our export is no second run
    if _is_dataset(head) or not head.lstrip().startswith(("{", "[")):
        return False
    keys = tuple(dict.fromkeys(re.findall(r'"([A-Za-z][\w ()%]{0,30})"\s*:', head)))
    ours = columns(keys)
    return (
        any(name in ours for name in SCORES if name not in ("cr", "tl", "collisions"))
        or ("id" in ours and _PATH_FIELD.search(head) is not None)
        or {"position", "heading", "stop"} <= set(keys)
        or _POSITIONS.match(head) is not None
    )
