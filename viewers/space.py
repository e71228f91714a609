"""What the 3D view is given of a step, beyond its record."""

from dataclasses import dataclass

import numpy as np

from . import occupancy
from .pictures import FloorPlan
from .reconstruction import VOXEL_M


@dataclass(frozen=True, eq=False)
class Space:
    """The geometry of a step, in the world frame."""

    points: np.ndarray  # of the reconstruction
    colors: np.ndarray
    people: np.ndarray  # the points of this frame that the agent takes for a person
    plan: FloorPlan | None = None
    cells: occupancy.Slice | None = None
    true_points: np.ndarray | None = None  # of this frame
    global_points: np.ndarray | None = None  # of this frame, by DGFM's global head
    voxel_m: float = VOXEL_M  # of the reconstruction
