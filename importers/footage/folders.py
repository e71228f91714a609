"""A folder of numbered frames, with any depth, poses, intrinsics, instruction and actions beside them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

import numpy as np

from ...recordings.errors import NavLensError
from ...recordings.geometry import Intrinsics
from . import sidecars
from .frames import PICTURE_SUFFIXES, Footage, Options, Shot, of_files, open_picture

PICTURE_FOLDERS = ("rgb", "images", "color", "colour", "frames", "image", "imgs")
TEXT_SUFFIXES = ".txt", ".json", ".csv", ".tsv"
SEVEN_SCENES = Intrinsics.of(np.array([(585, 0, 320), (0, 585, 240), (0, 0, 1)]), (640, 480))
_NUMBER = re.compile(r"\d{6,}\.\d+|\d+")  # only a time stamp has a decimal point

Key = tuple[Decimal, ...]


def files(folder: Path, suffixes: Iterable[str] = PICTURE_SUFFIXES) -> list[Path]:
    found = (path for path in folder.iterdir() if path.suffix.lower() in suffixes) if folder.is_dir() else ()
    return sorted((path for path in found if not path.name.startswith(".")), key=natural)


def natural(path: Path) -> tuple[tuple[str, Decimal], ...]:
    """A key that sorts 2 before 10."""
    parts = re.findall(r"(\D*)(\d*)", str(path).lower())
    return tuple((text, Decimal(number or -1)) for text, number in parts)


def subfolder(folder: Path, names: Iterable[str]) -> Path | None:
    present = {path.name.lower(): path for path in folder.iterdir() if path.is_dir()}
    return next((present[name] for name in names if name in present), None)


def read_folder(home: Path, options: Options) -> Footage:
    footage, texts = Footage(home.name), files(home, TEXT_SUFFIXES)

    def sidecar(pattern: str) -> Path | None:
        found = [path for path in texts if re.search(pattern, path.stem.lower())]
        if len(found) > 1:
            footage.warnings.append(f"{found[0].name} was read, and not {found[1].name}.")
        return found[0] if found else None

    pictures, depths, pose_files = _numbered_files(home, texts, footage.warnings)
    pose_list, action_list = sidecar("^(poses|traj|trajectory)$"), sidecar("(^|[^a-z])action")
    poses = sidecars.read_poses(pose_list) if pose_list else []
    actions = sidecars.read_actions(action_list) if action_list else []
    keys = sorted({*pictures, *depths, *pose_files})
    if len(poses) != len(keys):
        keys = _with_gaps(keys, is_checked=bool(poses))
    if poses and len(poses) != len(keys):
        raise NavLensError(
            f"{pose_list} has {len(poses)} poses for {len(keys)} frames, so they cannot be paired. "
            "Give it one pose for each frame, in the frames' order."
        )
    if actions and action_list:
        keys = keys if poses else _for_actions(keys, len(actions), action_list)
        if len(actions) > len(keys):
            raise NavLensError(
                f"{action_list} has {len(actions)} actions for {len(keys)} frames. Give one for each frame."
            )
        if len(actions) < len(keys) - 1:
            footage.warnings.append(
                f"{action_list.name} has only {len(actions)} actions, which went to the first frames."
            )
    own_poses = {key: sidecars.read_poses(path)[0] for key, path in pose_files.items()}
    pose_of = own_poses or dict(zip(keys, poses, strict=False))
    action_of = dict(zip(keys, actions, strict=False))
    shots = [
        Shot(str(key[-1]), pictures.get(key), depths.get(key), pose_of.get(key), action_of.get(key))
        for key in keys
    ]
    if instruction := sidecar("inst(ru|ur)ction|^prompt$"):
        footage.instruction = sidecars.read_instruction(instruction)
    if matrix := sidecar("^k$|intrinsics?$"):
        footage.lens = Intrinsics.of(sidecars.read_camera_matrix(matrix), size_of(pictures.values()))
        if not footage.lens.is_centred:
            raise NavLensError(
                f"{matrix} is for pictures of another size. Scale it to these pictures' pixels."
            )
    elif all(re.fullmatch(r"frame-\d+\.color", path.stem) for path in pictures.values()):
        footage.lens = SEVEN_SCENES
    return of_files(footage, shots, options.depth_unit_m or 0.001)


def size_of(pictures: Iterable[Path]) -> tuple[int, int]:
    """That of the first that can be read."""
    for path in pictures:
        try:
            with open_picture(path) as image:
                return image.size
        except OSError:
            continue
    raise NavLensError("None of the pictures can be read. Check that they were copied whole.")


def _numbered_files(home: Path, texts: list[Path], warnings: list[str]) -> list[dict[Key, Path]]:
    """Pictures, depth maps and pose files, by the numbers in their names."""
    folder = subfolder(home, PICTURE_FOLDERS)
    beside = files(folder) if folder and files(folder) else files(home)
    depths = [path for path in beside if "depth" in path.stem.lower()]
    pictures = [path for path in beside if "depth" not in path.stem.lower()]
    if not pictures:
        raise NavLensError(f"{home} holds only depth maps. Name the folder that holds the colour frames too.")
    if folder := subfolder(home, ("depth", "depths")):
        depths = files(folder)
    poses = [path for path in texts if re.search(r"\d\Wpose$", path.stem.lower())]
    if folder := subfolder(home, ("pose", "poses")):
        poses = files(folder, (".txt",))
    series = _largest_series(pictures)
    if len(series) < min(2, len(pictures)) or not series:  # they are named, and not numbered
        return [{(Decimal(number),): path for number, path in enumerate(pictures)}, {}, {}]
    if others := sorted({*pictures} - {*series.values()}, key=natural):
        warnings.append(
            f"Left out, as named unlike the frames: {len(others)} pictures such as {others[0].name}."
        )
    return [series, *(_paired(_largest_series(each), series) for each in (depths, poses))]


def _paired(others: dict[Key, Path], pictures: dict[Key, Path]) -> dict[Key, Path]:
    """Files that are numbered unlike the pictures go with them in order, if there are as many."""
    if not others or len(others.keys() & pictures.keys()) * 2 >= min(len(others), len(pictures)):
        return others
    if len(others) != len(pictures):
        raise NavLensError(
            f"{next(iter(others.values()))} is numbered unlike the pictures, and there are {len(others)} "
            f"such files for {len(pictures)} of them. Give each the number of its picture."
        )
    return dict(zip(sorted(pictures), map(others.__getitem__, sorted(others)), strict=True))


def _largest_series(paths: list[Path]) -> dict[Key, Path]:
    """Of files whose names differ only in their numbers."""
    series: dict[str, dict[Key, Path]] = defaultdict(dict)
    for path in paths:
        if key := tuple(map(Decimal, _NUMBER.findall(path.stem))):
            series[_NUMBER.sub("#", path.stem.lower())].setdefault(key, path)
    return max(series.values(), key=len, default={})


def _with_gaps(keys: list[Key], is_checked: bool) -> list[Key]:
    """With the numbers that a regular stride says are missing, unless they would be most of them."""
    if len(keys) < 2 or len({key[:-1] for key in keys}) > 1 or any(key[-1] != int(key[-1]) for key in keys):
        return keys
    numbers = [int(key[-1]) for key in keys]
    gaps = Counter(after - before for before, after in pairwise(numbers))
    stride = min(gaps, key=lambda gap: (-gaps[gap], gap))
    is_regular = is_checked or not any(gap % stride for gap in gaps)
    if not is_regular or (numbers[-1] - numbers[0]) // stride >= 2 * len(keys):
        return keys
    filled = (range(a, b, stride)[: max(round((b - a) / stride), 1)] for a, b in pairwise(numbers))
    return [(*keys[0][:-1], Decimal(number)) for span in filled for number in span] + keys[-1:]


def _for_actions(keys: list[Key], count: int, path: Path) -> list[Key]:
    """With the frames that the actions say are missing at either end. Numbers begin at 0 or at 1."""
    stem, first, last = keys[0][:-1], keys[0][-1], keys[-1][-1]
    if last - first + 1 != len(keys) or last > count:
        return keys
    is_from_zero = first == 0 or (bool(stem) and path.stem.lower() == f"{stem[0]}_actions")  # 13_0.jpg
    if not is_from_zero and (first > 1 or count > last):
        raise NavLensError(
            f"{path} has {count} actions, and the frames run from {first} to {last}, so they cannot be "
            "paired. Restore the frames that are missing at either end."
        )
    start = 0 if is_from_zero else 1
    return [(*stem, Decimal(number)) for number in range(start, max(int(last) + 1, start + count))]
