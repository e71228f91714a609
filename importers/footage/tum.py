"""A TUM RGB-D sequence: lists of time-stamped pictures, depth maps and poses."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...recordings.errors import NavLensError
from ...recordings.geometry import Intrinsics
from . import sidecars
from .frames import Footage, Options, Shot, inside, of_files

DEPTH_UNIT_M = 1 / 5000
SAME_MOMENT_S = 0.05
# fx, fy, cx and cy at 640x480, by a part of the sequence's name. The last is the data set's default.
CAMERAS = {
    "freiburg1": (517.3, 516.5, 318.6, 255.3),
    "freiburg2": (520.9, 521.0, 325.1, 249.7),
    "freiburg3": (535.4, 539.2, 320.1, 247.6),
    "": (525.0, 525.0, 319.5, 239.5),
}


def read_tum(home: Path, options: Options) -> Footage:
    pictures, depths = _listed(home, "rgb.txt"), _listed(home, "depth.txt")
    if not pictures:
        raise NavLensError(f"{home / 'rgb.txt'} lists no pictures. Give each a row: time stamp, then path.")
    truth = home / "groundtruth.txt"
    rows = sidecars.numbers(truth) if truth.exists() else np.empty((0, 8))
    if rows.size and rows.shape[1] != 8:
        raise NavLensError(f"{truth} must have rows of: time stamp, x y z, qx qy qz qw.")
    stamps, depth_files = sorted(pictures), [*depths.values()]
    shots = [
        Shot(
            pictures[stamp].stem,
            pictures[stamp],
            None if depth is None else depth_files[depth],
            None if pose is None else sidecars.as_pose(rows[pose], truth),
        )
        for stamp, depth, pose in zip(
            stamps, nearest(stamps, [*depths]), nearest(stamps, rows.ravel()[::8].tolist()), strict=True
        )
    ]
    fx, fy, cx, cy = next(camera for part, camera in CAMERAS.items() if part in home.name.lower())
    lens = Intrinsics.of(np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)]), (640, 480))
    return of_files(Footage(home.name, lens=lens), shots, options.depth_unit_m or DEPTH_UNIT_M)


def nearest(
    wanted: Sequence[float], stamps: Sequence[float], within_s: float = SAME_MOMENT_S
) -> list[int | None]:
    """For each wanted moment, the index of the stamp that is nearest to it, if that is near enough."""
    if not stamps:
        return [None] * len(wanted)
    order = np.argsort(stamps)
    ordered = np.take(stamps, order)
    closest = np.searchsorted((ordered[1:] + ordered[:-1]) / 2, wanted)
    is_near = abs(ordered[closest] - wanted) <= within_s
    return [int(index) if near else None for index, near in zip(order[closest], is_near, strict=True)]


def _listed(home: Path, name: str) -> dict[float, Path]:
    rows = sidecars.table(home / name) if (home / name).exists() else []
    return {float(cells[0]): inside(home, cells[1]) for cells in rows if len(cells) > 1}
