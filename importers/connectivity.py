"""Matterport3D connectivity graphs, as floor plans for scenes whose meshes are not at hand."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field, RootModel

from ..recordings.errors import NavLensError
from ..recordings.runs import FloorGraph, scene_name
from .finding import walk
from .vlnce import Coordinate, parse

CAMERA_HEIGHT_M = 1.39  # the median, for the viewpoints that state none


class _Viewpoint(BaseModel):
    pose: list[Coordinate] = Field(min_length=16, max_length=16)  # row-major, Z up, at the camera
    included: bool = True
    unobstructed: list[bool]
    height: Coordinate | None = None


def find_graph(scene: str, folders: Iterable[Path | None]) -> FloorGraph | None:
    """Looks under each folder, and in a folder named *connectivity* beside it or above it."""
    name = f"{scene_name(scene)}_connectivity.json"
    for given in (each.absolute() for each in folders if each):
        beside = (each / name for up in given.parents[:6] for each in sorted(up.glob("*connectivity*")))
        under = (folder / name for folder, names in walk(given) if name in names)
        if file := next(under, None) or next((each for each in beside if each.is_file()), None):
            return read_graph(file)
    return None


def read_graph(path: Path) -> FloorGraph:
    viewpoints = parse(path, RootModel[list[_Viewpoint]], "a Matterport3D connectivity graph").root
    kept = [index for index, each in enumerate(viewpoints) if each.included]
    if not kept or any(len(each.unobstructed) != len(viewpoints) for each in viewpoints):
        raise NavLensError(f"{path} is not a whole connectivity graph. Download it again.")
    points = np.array(
        [(v.pose[3], v.pose[11] - (v.height or CAMERA_HEIGHT_M), -v.pose[7]) for v in viewpoints]
    )
    linked = np.array([each.unobstructed for each in viewpoints])[np.ix_(kept, kept)]
    return FloorGraph(points[kept], np.argwhere(np.triu(linked | linked.T, 1)))
