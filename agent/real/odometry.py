"""The camera's pose from colour and depth, by Open3D's dense odometry."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ...recordings.geometry import Lens, camera_matrix, camera_pose, project, transform, unproject
from ...recordings.libraries import load_open3d

WIDTH, MAX_DEPTH_M = 320, 8.0
ITERATIONS = 20, 10, 6, 3  # coarse to fine
KEYFRAME_OVERLAP = 0.8  # below this, the frame becomes the one that later frames are matched with
LEAST_OVERLAP, LEAST_AGREEMENT = 0.25, 0.6
LEAST_LIKENESS, SURE_LIKENESS, LEAST_SPREAD = 0.8, 0.9, 0.08
# Where to start again when the last motion does not fit: a walker's steps and turns, in the camera's frame.
_MOVES = [
    np.linalg.inv(camera_pose(np.zeros(3), 0)) @ camera_pose(np.array([0, 0, -ahead_m]), np.radians(left_deg))
    for ahead_m, left_deg in ((0, 0), (0.25, 0), (0.5, 0), (0, 15), (0, -15), (0.25, 30), (0.25, -30))
]
PATIENCE = 3  # frames in which the last keyframe may be found again


class _View(NamedTuple):
    rgbd: Any
    grey: np.ndarray
    depth_m: np.ndarray
    is_shapely: bool  # its surfaces face enough ways to hold a pose


class _Fit(NamedTuple):
    likeness: float = 0.0  # the correlation of brightness, where the two views meet
    overlap: float = 0.0  # the share of the view that they have in common
    motion: Sequence[Sequence[float]] = ()  # (4, 4) key from camera


class Odometry:
    """The first camera is the origin, and is taken to be level."""

    def __init__(self, lens: Lens) -> None:
        self._open3d = load_open3d("pose")
        self._lens = lens
        self._key: _View | None = None
        self._key_pose = self._pose = camera_pose(np.zeros(3), 0.0)
        self._velocity = np.eye(4)
        self._misses = 0

    def __call__(self, rgb: np.ndarray, depth_m: np.ndarray) -> np.ndarray | None:
        """(4, 4) agent from camera, or None if tracking is lost.

        After a loss that lasts, it goes on from the last known pose.
        """
        view = self._view(rgb, depth_m)
        if self._key is None:
            self._key = view
            return self._pose
        guess = np.linalg.inv(self._key_pose) @ self._pose
        fit = self._fit(view, self._key, guess @ self._velocity)
        if fit.likeness < SURE_LIKENESS:
            fit = max(fit, *(self._fit(view, self._key, guess @ move) for move in _MOVES))
        if fit.likeness >= LEAST_LIKENESS:
            pose, self._misses = self._key_pose @ np.array(fit.motion), 0
            self._velocity, self._pose = np.linalg.inv(self._pose) @ pose, pose
            if fit.overlap < KEYFRAME_OVERLAP:
                self._key, self._key_pose = view, pose
            return pose
        self._misses, self._velocity = self._misses + 1, np.eye(4)
        if self._misses >= PATIENCE:
            self._key, self._key_pose = view, self._pose
        return None

    def _view(self, rgb: np.ndarray, depth_m: np.ndarray) -> _View:
        geometry, tensor = self._open3d.t.geometry, self._open3d.core.Tensor
        size = WIDTH, max(round(WIDTH * rgb.shape[0] / rgb.shape[1] / 8), 1) * 8
        picture = Image.fromarray(rgb).resize(size, Image.Resampling.BILINEAR)
        depth_m = np.array(Image.fromarray(depth_m).resize(size, Image.Resampling.NEAREST))
        rgbd = geometry.RGBDImage(geometry.Image(tensor(np.array(picture))), geometry.Image(tensor(depth_m)))
        return _View(
            rgbd,
            np.asarray(picture.convert("L"), np.float32),
            depth_m,
            _spread(unproject(depth_m, self._lens)) > LEAST_SPREAD,
        )

    def _fit(self, view: _View, key: _View, start: np.ndarray) -> _Fit:
        """Shape alone holds if colour and depth are calibrated unlike, but slides in a corridor."""
        odometry, tensor = self._open3d.t.pipelines.odometry, self._open3d.core.Tensor
        height, width = view.depth_m.shape
        try:
            motion = odometry.rgbd_odometry_multi_scale(
                view.rgbd,
                key.rgbd,
                tensor(camera_matrix(self._lens, width, height)),
                tensor(start),
                1.0,
                MAX_DEPTH_M,
                [odometry.OdometryConvergenceCriteria(count) for count in ITERATIONS],
                odometry.Method.PointToPlane if view.is_shapely else odometry.Method.Hybrid,
                odometry.OdometryLossParams(depth_outlier_trunc=1.0),
            ).transformation.numpy()
        except RuntimeError:  # too little in common to solve for
            return _Fit()
        return self._judge(view, key, motion)

    def _judge(self, view: _View, key: _View, motion: np.ndarray) -> _Fit:
        """The solver also settles on wrong poses, at which depth or brightness disagree."""
        height, width = view.depth_m.shape
        known = view.depth_m[::4, ::4] > 0
        if not (known.any() and np.isfinite(motion).all()):
            return _Fit()
        points = transform(motion, unproject(view.depth_m, self._lens)[::4, ::4][known])
        at = project(np.eye(4), points, self._lens, width / height)
        in_view = np.isfinite(at[:, 0])
        x, y = (at[in_view] * (width, height)).astype(int).T
        there, here = key.depth_m[y, x], points[in_view, 2]
        agrees = abs(there - here) < 0.03 + 0.04 * here
        if agrees.sum() < max(LEAST_AGREEMENT * (there > 0).sum(), LEAST_OVERLAP * len(points), 50):
            return _Fit()
        ours, theirs = view.grey[::4, ::4][known][in_view][agrees], key.grey[y, x][agrees]
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        likeness = ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-6)
        return _Fit(float(likeness), float(agrees.sum() / len(points)), motion.tolist())


def _spread(points: np.ndarray) -> float:
    """The least share of the surface normals along any direction: 0 in a bare corridor, and 1/3 at most."""
    grid = np.where(points[::8, ::8, 2:] > 0, points[::8, ::8], np.nan)
    down, across = np.diff(grid, axis=0)[:, :-1], np.diff(grid, axis=1)[:-1]
    is_surface = np.maximum(abs(down), abs(across))[..., 2] < 0.1 * grid[:-1, :-1, 2]
    normals = np.cross(down[is_surface], across[is_surface])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    return float(np.linalg.eigvalsh(normals.T @ normals)[0] / max(len(normals), 1))
