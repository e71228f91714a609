"""Cameras and rigid transforms, in the conventions that `schema` states."""

from __future__ import annotations

import numpy as np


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


def focal_px(width: int, hfov_deg: float) -> float:
    return width / 2 / np.tan(np.radians(hfov_deg) / 2)


def pixel_rays(height: int, width: int, hfov_deg: float) -> np.ndarray:
    """(height, width, 3) rays through pixel centres, with z = 1: times planar depth, they are points."""
    focal = focal_px(width, hfov_deg)
    rays = np.ones((height, width, 3), np.float32)
    rays[..., 0] = (np.arange(width) + 0.5 - width / 2) / focal
    rays[..., 1] = (np.arange(height)[:, None] + 0.5 - height / 2) / focal
    return rays


def unproject(depth_m: np.ndarray, hfov_deg: float) -> np.ndarray:
    """(height, width, 3) the points of a planar depth map, in its camera's frame."""
    return pixel_rays(depth_m.shape[0], depth_m.shape[1], hfov_deg) * depth_m[..., None]


def project(pose: np.ndarray, points: np.ndarray, hfov_deg: float, aspect: float) -> np.ndarray:
    """(N, 2) where (N, 3) points fall in the picture of a camera at `pose`, from 0 to 1. NaN outside it."""
    local = transform(np.linalg.inv(pose), points)
    xy = 0.5 + local[:, :2] * focal_px(1, hfov_deg) * (1, aspect) / np.maximum(local[:, 2:], 1e-9)
    inside = (local[:, 2] > 0) & (xy >= 0).all(axis=1) & (xy < 1).all(axis=1)
    return np.where(inside[:, None], xy, np.nan)


def quaternion_xyzw(rotation: np.ndarray) -> np.ndarray:
    """The unit quaternion nearest to a (3, 3) rotation, as the top eigenvector of Davenport's matrix."""
    trace, skew = np.trace(rotation), rotation - rotation.T
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = rotation + rotation.T - trace * np.eye(3)
    matrix[3] = skew[2, 1], skew[0, 2], skew[1, 0], trace
    return np.linalg.eigh(matrix)[1][:, -1]
