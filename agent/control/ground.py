"""What a depth image shows of the ground ahead, from above. Points are metres forward and left."""

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates

from ...recordings.geometry import focal_px, unproject

CELLS, CELL_M = 40, 0.15  # forward from the camera, and as much across
FARTHEST_M = 5.0  # a goal beyond this is brought nearer
LOW_M, HIGH_M = 0.14, 1.5  # what lies between is an obstacle
STAND_OFF_M = 0.4  # from a goal that is not on the floor


def ground_map(depth_m: np.ndarray, hfov_deg: float, camera_height_m: float) -> np.ndarray:
    """(3, CELLS, CELLS): where there is an obstacle, where floor, and metres to the nearest obstacle."""
    right, down, ahead = unproject(depth_m, hfov_deg)[depth_m > 0].T
    cells = np.floor(in_cells(np.stack([ahead, -right], 1)) + 0.5).astype(int)
    height_m = camera_height_m - down
    is_inside, grid = ((cells >= 0) & (cells < CELLS)).all(1), np.zeros((3, CELLS, CELLS), np.float32)
    grid[0][tuple(cells[is_inside & (height_m > LOW_M) & (height_m < HIGH_M)].T)] = 1
    grid[1][tuple(cells[is_inside & (height_m <= LOW_M)].T)] = 1
    grid[2] = np.minimum(np.asarray(distance_transform_edt(grid[0] == 0)) * CELL_M, 1) if grid[0].any() else 1
    return grid


def in_cells(points: np.ndarray) -> np.ndarray:
    """(..., 2) points as indexes into a map, where a cell's centre is a whole number."""
    return points / CELL_M + (-0.5, CELLS / 2 - 0.5)


def clearance_m(grid: np.ndarray, points: np.ndarray) -> np.ndarray:
    return map_coordinates(grid[2], np.moveaxis(in_cells(points), -1, 0), order=1, mode="nearest")


def goal_point(depth_m: np.ndarray, at: np.ndarray, hfov_deg: float, camera_height_m: float) -> np.ndarray:
    """Where to go for a pixel `at` x and y, from 0 to 1. The camera's height places one on the floor."""
    size = np.array(depth_m.shape[::-1])
    right, down = (at - 0.5) * size / focal_px(size[0], hfov_deg)
    nearness = 1 / np.where(depth_m > 0, depth_m, np.inf)  # which is linear across a plane
    pixel = (at * size - 0.5)[::-1, None]
    ahead_m = 1 / max(map_coordinates(nearness, pixel, order=1, mode="nearest")[0], 0.05)
    is_floor = down > 0 and camera_height_m - down * ahead_m < 2 * LOW_M
    slant = np.hypot(1, right)
    range_m = camera_height_m / down * slant if is_floor else max(ahead_m * slant - STAND_OFF_M, 0.1)
    return np.array([1, -right]) / slant * min(range_m, FARTHEST_M)
