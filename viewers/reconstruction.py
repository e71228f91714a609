"""A coloured point cloud that grows from estimated depth and pose, and can be wound back to any step."""

import time

import numpy as np
from PIL import Image
from scipy import ndimage

from ..recordings.geometry import focal_px, pixel_rays, transform
from .track import Track, voxel_keys

VOXEL_M = 0.05
MAX_RANGE_M = 5.5  # estimated depth is too rough to draw beyond this
CEILING_ABOVE_CAMERA_M = 0.45
MAX_BEND = 0.1  # of inverse depth between neighbours; more than this straddles an edge
SAME_SURFACE = 1.15  # depths within this ratio
MUCH_CLOSER = 0.8
WIDTH = 128  # of the grid that a frame is sampled on
_POINT = np.dtype([("xyz", "f4", 3), ("rgb", "u1", 3), ("seen_from_m", "f4"), ("born", "i4")], align=True)


class Reconstruction:
    """Each surface is drawn from the frame that saw it closest, as depth errors grow with range.

    A point lives from the step that added it to the step that saw its place from much closer, or saw
    through it: that also clears the trail that a walking person would leave.
    """

    def __init__(self, track: Track) -> None:
        self._track = track
        self._hfov_deg = track.recording.header.hfov_deg
        self._alive = np.empty(0, _POINT)
        self._retired: list[np.ndarray] = []  # the points that each step ended

    @property
    def steps(self) -> int:
        """How many have been taken in."""
        return len(self._retired)

    def grow(self, index: int, budget_s: float = np.inf) -> None:
        """Take in the steps up to `index`, or as many as fit in the time."""
        deadline = time.monotonic() + budget_s
        while self.steps <= index and time.monotonic() < deadline:
            step = self._track.recording[self.steps]
            camera, depth = self._track.estimated_camera(step), step.decision and step.decision.depth_m
            if camera is None or depth is None:
                self._retired.append(np.empty(0, _POINT))
            else:
                self._retired.append(self._add(depth, step.rgb, camera.astype(np.float32)))

    def at(self, index: int) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3) world points and their uint8 colours, as they stood at a step."""
        groups = self._alive, *self._retired[index + 1 :]
        points = np.concatenate([group.compress(group["born"] <= index) for group in groups])
        return points["xyz"], points["rgb"]

    def _add(self, depth_m: np.ndarray, rgb: np.ndarray | None, world_from_camera: np.ndarray) -> np.ndarray:
        """Take in one frame. Returns the points that it ended."""
        size = WIDTH, max(1, round(WIDTH * depth_m.shape[0] / depth_m.shape[1]))
        depth, nearest, smooth = _resample(depth_m, size)
        usable = smooth & (depth < MAX_RANGE_M)

        ids, z, pixels = self._in_view(world_from_camera, size)
        on_surface = usable[pixels] & (z < depth[pixels] * SAME_SURFACE) & (z > depth[pixels] / SAME_SURFACE)
        outdone = on_surface & (depth[pixels] < self._alive["seen_from_m"][ids] * MUCH_CLOSER)
        ended = outdone | (z < nearest[pixels] / SAME_SURFACE)
        covered = np.zeros_like(usable)
        covered[tuple(axis[on_surface & ~outdone] for axis in pixels)] = True
        usable &= np.logical_not(ndimage.grey_closing(covered, 3))

        xyz = transform(world_from_camera, pixel_rays(size[1], size[0], self._hfov_deg) * depth[..., None])
        usable &= xyz[..., 1] < world_from_camera[1, 3] + CEILING_ABOVE_CAMERA_M
        image = Image.new("RGB", size, "lightgrey") if rgb is None else Image.fromarray(rgb)
        seen = np.empty(usable.sum(), _POINT)
        seen["xyz"], seen["seen_from_m"], seen["born"] = xyz[usable], depth[usable], self.steps
        seen["rgb"] = np.asarray(image.resize(size, Image.Resampling.BOX))[usable]
        keys, first = np.unique(voxel_keys(seen["xyz"], VOXEL_M), return_index=True)
        new = first[~np.isin(keys, voxel_keys(self._alive["xyz"][ids[~ended]], VOXEL_M))]

        before, stays = self._alive, np.ones(len(self._alive), bool)
        stays[ids[ended]] = False
        self._alive = np.concatenate([before.compress(stays), seen.take(new)])
        return before.compress(~stays)

    def _in_view(
        self, world_from_camera: np.ndarray, size: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The living points that fall in a camera's picture: indices, depths, and rows and columns."""
        x, y, z = world_from_camera[:3, :3].T @ (self._alive["xyz"] - world_from_camera[:3, 3]).T
        scale = np.float32(focal_px(size[0], self._hfov_deg)) / np.maximum(z, 0.1)
        u, v = x * scale + size[0] / 2, y * scale + size[1] / 2
        ids = np.flatnonzero((z > 0.1) & (u >= 0) & (u < size[0]) & (v >= 0) & (v < size[1]))
        return ids, z[ids], (v[ids].astype(int), u[ids].astype(int))


def _resample(depth_m: np.ndarray, size: tuple[int, int]) -> list[np.ndarray]:
    """Depth at `size`, the nearest depth around each pixel, and which pixels are clear of edges."""
    depth = np.nan_to_num(depth_m, posinf=0.0).clip(0).astype(np.float32)
    nearest = ndimage.minimum_filter(depth, 3)
    # Inverse depth is linear across a plane, so a floor seen at a grazing angle has no curvature and stays.
    inverse = 1 / depth.clip(0.05)
    bend = np.abs(ndimage.laplace(inverse, mode="nearest")) / inverse
    smooth = (nearest > 0) & (bend < MAX_BEND)

    def resize(values: np.ndarray, how: Image.Resampling) -> np.ndarray:
        return np.asarray(Image.fromarray(values.astype(np.float32)).resize(size, how))

    return [
        1 / resize(inverse, Image.Resampling.BILINEAR),
        resize(nearest, Image.Resampling.NEAREST),
        resize(smooth, Image.Resampling.BILINEAR) > 0.99,
    ]
