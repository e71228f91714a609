"""R2R-CE, RxR-CE and HA-R2R episode files, with the ground-truth paths that lie beside them."""

import math
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, RootModel, ValidationError

from ..recordings.errors import NavLensError
from .files import read_text
from .rows import MAX_MAGNITUDE

MAX_STEPS = 500
# The fields of the simulator's `Body`, from each benchmark's task configuration.
BODIES: dict[str, dict[str, Any]] = {
    "R2R-CE": {
        "step_m": 0.25, "turn_deg": 15, "radius_m": 0.1, "height_m": 1.5, "camera_height_m": 1.25,
        "hfov_deg": 90, "sliding": True, "image_size": (224, 224),
    },
    "RxR-CE": {
        "step_m": 0.25, "turn_deg": 30, "radius_m": 0.18, "height_m": 0.88, "camera_height_m": 0.88,
        "hfov_deg": 79, "sliding": False, "image_size": (640, 480),
    },
}  # fmt: skip

Coordinate = Annotated[float, Field(gt=-MAX_MAGNITUDE, lt=MAX_MAGNITUDE)]
Position = tuple[Coordinate, Coordinate, Coordinate]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Instruction(_Model):
    instruction_text: str
    language: str | None = None  # only RxR-CE states one
    instruction_id: str | None = None  # by which its leaderboard knows the episode


class Goal(_Model):
    position: Position


class _Info(_Model):
    geodesic_distance: float | None = Field(None, allow_inf_nan=True)


class DatasetEpisode(_Model):
    episode_id: str
    scene_id: str
    start_position: Position
    start_rotation: tuple[Coordinate, Coordinate, Coordinate, Coordinate]  # x, y, z, w
    instruction: Instruction
    goals: list[Goal] | None = None  # a test split has none
    reference_path: list[Position] | None = None  # the viewpoints that the instruction was written for
    trajectory_id: str | None = None
    info: _Info | None = None

    @property
    def shortest_m(self) -> float | None:
        stated = self.info and self.info.geodesic_distance
        return stated if stated and 0 < stated < MAX_MAGNITUDE else None

    @property
    def start_heading(self) -> float:
        x, y, z, w = self.start_rotation
        return math.atan2(2 * (w * y + x * z), w * w + z * z - x * x - y * y)


class _Episodes(_Model):
    episodes: Annotated[list[DatasetEpisode], Field(min_length=1, fail_fast=True)]


class _Walk(_Model):
    locations: Annotated[list[Position], Field(min_length=1, fail_fast=True)]


@dataclass(frozen=True)
class Dataset:
    name: str  # a key of BODIES
    episodes: list[DatasetEpisode]
    true_paths: dict[str, list[Position]]  # by episode id; empty without a ground-truth file


def read_dataset(path: Path) -> Dataset:
    episodes = parse(path, _Episodes, "an R2R-CE or RxR-CE episode file, such as val_unseen.json.gz").episodes
    repeated, count = Counter(episode.episode_id for episode in episodes).most_common(1)[0]
    if count > 1:
        raise NavLensError(f"{path} has {count} episodes with the id {repeated}. Give each an id of its own.")
    truth = ground_truth_path(path)
    walks = parse(truth, RootModel[dict[str, _Walk]], "a ground-truth file").root if truth.exists() else {}
    name = "RxR-CE" if episodes[0].instruction.language else "R2R-CE"
    return Dataset(name, episodes, {key: walk.locations for key, walk in walks.items()})


def ground_truth_path(path: Path) -> Path:
    """Beside the episode file. R2R-CE ships it only in the _preprocessed twin of the data set's folder."""
    stem, dot, suffixes = path.name.partition(".json")
    beside = path.with_name(f"{stem}_gt{dot}{suffixes}")
    twin = Path(f"{path.absolute().parent.parent}_preprocessed", path.absolute().parent.name, beside.name)
    return twin if twin.exists() and not beside.exists() else beside


def find_scene(folder: Path, scene_id: str, prefer_obj: bool = False) -> Path | None:
    """The file for an id such as mp3d/X/X.glb, from the folder that holds mp3d, or X, or X.glb.

    With `prefer_obj`, Matterport3D's own X/matterport_mesh/*/*.obj comes first: its textures are plain JPEG.
    """
    parts = [part for part in scene_id.split("/") if part not in ("", "..")]
    candidates = [folder.joinpath(*parts[first:]) for first in range(len(parts))]
    if prefer_obj:
        scans = [file.parent for file in candidates if file.parent.name == file.stem]
        candidates[:0] = [obj for scan in scans for obj in sorted(scan.glob("matterport_mesh/*/*.obj"))]
    return next((candidate for candidate in candidates if candidate.is_file()), None)


def parse[Parsed: BaseModel](path: Path, model: type[Parsed], expected: str) -> Parsed:
    try:
        return model.model_validate_json(read_text(path))
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "the top"
        raise NavLensError(f"{path} is not {expected}. At {where}: {problem['msg']}.") from error
