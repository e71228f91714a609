"""The training trajectories of StreamVLN and of InternData-N1's VLN-CE part."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, NonNegativeInt, TypeAdapter, ValidationError

from ...recordings.errors import NavLensError
from ..files import json_values
from . import sidecars
from .folders import files
from .frames import Footage, Options, Read, Shot, inside, of_files

HFOV_DEG = 79.0  # both were rendered with it
EPISODES_A_CHUNK = 1000
MAX_VALUES = 5_000_000  # in an episode's Parquet file


class _Annotation(BaseModel):
    video: str
    instructions: list[str] | str = ""
    actions: list[int]


class _Episode(BaseModel):
    episode_index: NonNegativeInt
    tasks: list[str] | str = ""


def streamvln_episodes(annotations: Path) -> Iterator[tuple[str, Read]]:
    try:
        rows = TypeAdapter(list[_Annotation]).validate_python(sidecars.read_json(annotations))
    except ValidationError as error:
        raise _unlike(annotations, "StreamVLN", error) from error
    return ((Path(row.video).name, partial(_read_streamvln, annotations, row)) for row in rows)


def interndata_episodes(index: Path) -> Iterator[tuple[str, Read]]:
    try:
        rows = [_Episode.model_validate(row) for _, row in json_values(index, [])]
    except ValidationError as error:
        raise _unlike(index, "InternData-N1", error) from error
    home = index.parents[1]
    return ((f"{home.name}_{row.episode_index:06d}", partial(_read_interndata, home, row)) for row in rows)


def _read_streamvln(annotations: Path, row: _Annotation, _: Options) -> Footage:
    """Frames count from 1."""
    folder = inside(annotations.parent, row.video)
    pictures = {int(path.stem): path for path in files(folder / "rgb") if path.stem.isdecimal()}
    if not pictures:
        raise NavLensError(f"{folder / 'rgb'} holds no frames. Unpack the images beside {annotations.name}.")
    first, actions = min(1, *pictures), sidecars.taken_actions(row.actions, annotations)
    shots = [Shot(str(i), pictures.get(i), action=action) for i, action in enumerate(actions, first)]
    return of_files(Footage(folder.name, instruction=_first(row.instructions), lens=HFOV_DEG), shots, 0.001)


def _read_interndata(home: Path, row: _Episode, options: Options) -> Footage:
    """Of its cameras, the one that looks down least."""
    chunk, episode = f"chunk-{row.episode_index // EPISODES_A_CHUNK:03d}", f"episode_{row.episode_index:06d}"
    path, videos = home / "data" / chunk / f"{episode}.parquet", home / "videos" / chunk
    table = _read_parquet(path)
    names = (folder.name for folder in videos.glob("observation.images.rgb.*"))
    cameras = [found for name in names if (found := re.search(r"(\d+)cm_(\d+)deg$", name))]
    if not cameras or "action" not in table:
        raise NavLensError(
            f"{home} is not laid out as InternData-N1's VLN-CE part, with actions in {path.name} and frames "
            f"in videos/{chunk}/observation.images.rgb.125cm_0deg. Import a folder of its frames instead."
        )
    camera = min(cameras, key=lambda found: (int(found[2]), -int(found[1])))
    try:
        actions = sidecars.taken_actions(np.ravel(table["action"]).tolist(), path)
        poses = [sidecars.as_pose(pose, path) for pose in np.array(table.get(f"pose.{camera[0]}", ()), float)]
    except (ValueError, TypeError) as error:
        raise NavLensError(
            f"{path} must hold an action and a 4x4 pose in each row. Copy it again."
        ) from error
    rgb, depth = (videos / f"observation.images.{kind}.{camera[0]}" for kind in ("rgb", "depth"))
    shots = [
        Shot(
            str(index),
            rgb / f"{episode}_{index}.jpg",
            depth / f"{episode}_{index}.png" if depth.is_dir() else None,
            poses[index] if index < len(poses) else None,
            action,
        )
        for index, action in enumerate(actions)
    ]
    footage = Footage(f"{home.name}_{row.episode_index:06d}", instruction=_first(row.tasks), lens=HFOV_DEG)
    footage.camera_height_m = int(camera[1]) / 100
    return of_files(footage, shots, options.depth_unit_m or 0.001)


def _read_parquet(path: Path) -> dict[str, Any]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, page_checksum_verification=True) as file:
            layout = file.metadata
            parts = product(range(layout.num_row_groups), range(layout.num_columns))
            if sum(layout.row_group(group).column(column).num_values for group, column in parts) > MAX_VALUES:
                raise NavLensError(f"{path} holds over {MAX_VALUES:,} values. Give it one episode's rows.")
            return file.read(use_threads=False).to_pydict()
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise NavLensError(
            f"Cannot read {path}, which holds the episode's actions. Copy it again."
        ) from error


def _first(instructions: list[str] | str) -> str:
    text = instructions if isinstance(instructions, str) else "".join(instructions[:1])
    return " ".join(text.split("<INSTRUCTION_SEP>")[0].split())


def _unlike(path: Path, layout: str, error: ValidationError) -> NavLensError:
    problem = error.errors()[0]
    place = ".".join(map(str, problem["loc"]))
    return NavLensError(
        f"{path} is not as {layout} writes it ({place}: {problem['msg']}). Name a frame folder."
    )
