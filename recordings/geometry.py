"""Cameras and rigid transforms, in the conventions that `schema` states."""

from __future__ import annotations

from typing import NamedTuple, Sequence, Union

import numpy as np


class Intrinsics(NamedTuple):
    """In widths and heights of the picture, from its corner, so that they hold at any resolution."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def of(cls, matrix: np.ndarray, size: Sequence[int]) -> Intrinsics:
        """From OpenCV's (3, 3) matrix for a picture of that width and height."""
        (fx, _, cx), (_, fy, cy), _ = np.asarray(matrix, float).tolist()
        return cls(fx / size[0], fy / size[1], (cx + 0.5) / size[0], (cy + 0.5) / size[1])

    @property
    def is_centred(self) -> bool:
        """Roughly, as a real lens is. Otherwise the matrix was for a picture of another size."""
        return 0.3 < self.cx < 0.7 and 0.3 < self.cy < 0.7

    @property
    def hfov_deg(self) -> float:
        return float(np.degrees(2 * np.arctan(0.5 / self.fx)))


Lens = Union[float, Intrinsics]  # a number is the horizontal field of view of a centred camera, in degrees


def forward(heading: float) -> np.ndarray:
    """The unit vector along a heading."""
    return np.array([-np.sin(heading), 0.0, -np.cos(heading)])


def heading_of(direction: np.ndarray) -> np.ndarray:
    """The headings of (..., 3) vectors."""
    return np.arctan2(-direction[..., 0], -direction[..., 2])


def wrap(angle: float | np.ndarray) -> np.ndarray:
    """Angles in [-pi, pi)."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def camera_pose(eye: np.ndarray, heading: float) -> np.ndarray:
    """The (4, 4) transform out of a level OpenCV camera at `eye`."""
    sin, cos = np.sin(heading), np.cos(heading)
    return np.array([[cos, 0, -sin, eye[0]], [0, -1, 0, eye[1]], [-sin, 0, -cos, eye[2]], [0, 0, 0, 1.0]])


def transform(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a (4, 4) transform to (..., 3) points."""
    return points @ pose[:3, :3].T + pose[:3, 3]


def focal_px(width: float, hfov_deg: float) -> float:
    return width / 2 / np.tan(np.radians(hfov_deg) / 2)


def in_pixels(lens: Lens, width: float, height: float) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy in a picture of that size, from its corner."""
    if isinstance(lens, Intrinsics):
        return lens.fx * width, lens.fy * height, lens.cx * width, lens.cy * height
    return focal_px(width, lens), focal_px(width, lens), width / 2, height / 2


def camera_matrix(lens: Lens, width: int, height: int) -> np.ndarray:
    """OpenCV's (3, 3) matrix, in which the first pixel's centre is 0."""
    fx, fy, cx, cy = in_pixels(lens, width, height)
    return np.array([(fx, 0, cx - 0.5), (0, fy, cy - 0.5), (0, 0, 1)])


def is_camera_matrix(matrix: np.ndarray) -> bool:
    """Whether a (3, 3) matrix is OpenCV's, in pixels: not transposed, normalised or left blank."""
    return bool(np.isfinite(matrix).all() and min(matrix.diagonal()[:2]) > 2 and not matrix[2, :2].any())


def pixel_rays(height: int, width: int, lens: Lens) -> np.ndarray:
    """(height, width, 3) rays through pixel centres, with z = 1: times planar depth, they are points."""
    fx, fy, cx, cy = in_pixels(lens, width, height)
    rays = np.ones((height, width, 3), np.float32)
    rays[..., 0] = (np.arange(width) + 0.5 - cx) / fx
    rays[..., 1] = (np.arange(height)[:, None] + 0.5 - cy) / fy
    return rays


def unproject(depth_m: np.ndarray, lens: Lens) -> np.ndarray:
    """(height, width, 3) the points of a planar depth map, in its camera's frame."""
    return pixel_rays(depth_m.shape[0], depth_m.shape[1], lens) * depth_m[..., None]


def patch_points(depth_m: np.ndarray, grid: Sequence[int], lens: Lens) -> np.ndarray:
    """(rows, columns, 3) in the camera's frame: each patch's centre at its median depth, or else NaN."""
    (height, width), (rows, columns), side = depth_m.shape, grid, 5
    y, x = ((np.arange(n * side) + 0.5) * size / (n * side) for n, size in ((rows, height), (columns, width)))
    samples = depth_m[y.astype(int)[:, None], x.astype(int)].reshape(rows, side, columns, side)
    samples = samples.swapaxes(1, 2).reshape(rows, columns, -1)
    ordered = np.sort(np.where(samples > 0, samples, np.nan))  # NaN goes last
    median = np.take_along_axis(ordered, (samples > 0).sum(-1, keepdims=True) // 2, -1)
    fx, fy, cx, cy = in_pixels(lens, width, height)
    return pixel_rays(rows, columns, Intrinsics(fx / width, fy / height, cx / width, cy / height)) * median


def project(pose: np.ndarray, points: np.ndarray, lens: Lens, aspect: float) -> np.ndarray:
    """(N, 2) where (N, 3) points fall in the picture of a camera at `pose`, from 0 to 1. NaN outside it."""
    local = transform(np.linalg.inv(pose), points)
    fx, fy, cx, cy = in_pixels(lens, aspect, 1)
    xy = (local[:, :2] * (fx, fy) / np.maximum(local[:, 2:], 1e-9) + (cx, cy)) / (aspect, 1)
    inside = (local[:, 2] > 0) & (xy >= 0).all(axis=1) & (xy < 1).all(axis=1)
    return np.where(inside[:, None], xy, np.nan)


def quaternion_xyzw(rotation: np.ndarray) -> np.ndarray:
    """The unit quaternion nearest to a (3, 3) rotation, as the top eigenvector of Davenport's matrix."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = rotation + rotation.T - trace * np.eye(3)
    matrix[3] = skew[2, 1], skew[0, 2], skew[1, 0], trace
    return np.linalg.eigh(matrix)[1][:, -1]
