"""The camera's pose from colour and depth, by Open3D's dense odometry."""

from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ...recordings.errors import NavLensError
from ...recordings.geometry import Lens, camera_matrix, camera_pose, project, transform, unproject

WIDTH, MAX_DEPTH_M = 320, 8.0
ITERATIONS = 20, 10, 6, 3  # coarse to fine
KEYFRAME_OVERLAP = 0.8  # below this, the frame becomes the one that later frames are matched with
LEAST_OVERLAP, LEAST_AGREEMENT, LEAST_LIKENESS = 0.25, 0.6, 0.7
PATIENCE = 3  # frames in which the last keyframe may be found again


class _View(NamedTuple):
    rgbd: Any
    grey: np.ndarray
    depth_m: np.ndarray


class Odometry:
    """The first camera is the origin, and is taken to be level."""

    def __init__(self, lens: Lens) -> None:
        try:
            import open3d
        except (ImportError, OSError) as error:
            raise NavLensError(
                f"There are no poses, as Open3D did not load ({error}). Install it, and on Linux its "
                "libraries: apt-get install libegl1 libgl1 libusb-1.0-0"
            ) from error
        self._open3d: Any = open3d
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
        for start in (guess @ self._velocity, guess):
            if found := self._match(view, self._key, start):
                pose, self._misses = self._key_pose @ found[0], 0
                self._velocity, self._pose = np.linalg.inv(self._pose) @ pose, pose
                if found[1] < KEYFRAME_OVERLAP:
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
        return _View(rgbd, np.asarray(picture.convert("L"), np.float32), depth_m)

    def _match(self, view: _View, key: _View, start: np.ndarray) -> tuple[np.ndarray, float] | None:
        """Key from camera, and the share of the view that the two have in common."""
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
                odometry.Method.Hybrid,
                odometry.OdometryLossParams(depth_outlier_trunc=0.3),
            ).transformation.numpy()
        except RuntimeError:  # too little in common to solve for
            return None
        overlap = self._overlap(view, key, motion)
        return (motion, overlap) if overlap >= LEAST_OVERLAP else None

    def _overlap(self, view: _View, key: _View, motion: np.ndarray) -> float:
        """0 unless depth and brightness agree, as the solver also settles on wrong poses."""
        height, width = view.depth_m.shape
        known = view.depth_m[::4, ::4] > 0
        if not (known.any() and np.isfinite(motion).all()):
            return 0.0
        points = transform(motion, unproject(view.depth_m, self._lens)[::4, ::4][known])
        at = project(np.eye(4), points, self._lens, width / height)
        in_view = np.isfinite(at[:, 0])
        x, y = (at[in_view] * (width, height)).astype(int).T
        there, here = key.depth_m[y, x], points[in_view, 2]
        agrees = abs(there - here) < 0.03 + 0.04 * here
        if agrees.sum() < max(LEAST_AGREEMENT * (there > 0).sum(), 50):
            return 0.0
        ours, theirs = view.grey[::4, ::4][known][in_view][agrees], key.grey[y, x][agrees]
        ours, theirs = ours - ours.mean(), theirs - theirs.mean()
        likeness = ours @ theirs / (np.linalg.norm(ours) * np.linalg.norm(theirs) + 1e-6)
        return float(agrees.sum() / len(points)) if likeness >= LEAST_LIKENESS else 0.0
