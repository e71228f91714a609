"""A coloured point cloud that grows from estimated depth and pose, and can be wound back to any step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from ..recordings.geometry import heading_of, in_pixels, pixel_rays, transform
from ..recordings.schema import Step
from .track import Track, voxel_keys

VOXEL_M = 0.05
MAX_RANGE_M = 5.5  # estimated depth is too rough to draw beyond this
CEILING_ABOVE_CAMERA_M = 0.45
MAX_BEND = 0.1  # of inverse depth between neighbours; more than this straddles an edge
SAME_SURFACE = 1.15  # depths within this ratio
MUCH_CLOSER = 0.8
SAME_PLACE_M, SAME_WAY = 0.5, np.radians(30)
WIDTH = 128  # of the grid that a frame is sampled on
CAPTURED_DETAIL = 2  # a depth camera earns voxels and a grid this many times finer
_POINT = np.dtype(
    [
        ("xyz", "f4", 3),
        ("rgb", "u1", 3),
        ("is_person", "?"),
        ("seen_from_m", "f4"),
        ("confidence", "f4"),
        ("born", "i4"),
    ]
)


class Frame(NamedTuple):
    world_from_camera: np.ndarray
    points: np.ndarray  # (height, width) of _POINT
    nearest: np.ndarray  # the least depth around each
    usable: np.ndarray


class Reconstruction:
    """Each surface is drawn from the frame that saw it closest, as depth errors grow with range.

    A point lives from the step that added it to the step that saw its place from much closer, or saw
    through it. What the agent takes for a person is left out, as it moves.
    """

    def __init__(self, track: Track) -> None:
        self._track = track
        header = track.recording.header
        self._lens = header.lens
        detail = CAPTURED_DETAIL if header.depth_source == "recorded" and not header.simulator else 1
        self.voxel_m, self._width = VOXEL_M / detail, WIDTH * detail
        self._alive = np.empty(0, _POINT)
        self._views: set[tuple[float, ...]] = set()
        self._camera: np.ndarray | None = None  # of the step before
        self._retired: list[np.ndarray] = []  # the points that each step ended

    @property
    def steps(self) -> int:
        """How many have been taken in."""
        return len(self._retired)

    def grow(self, index: int, is_wanted: Callable[[], bool] = lambda: True) -> None:
        """Take in the steps up to `index`, for as long as that `is_wanted`."""
        while self.steps <= index and is_wanted():
            frame = None if self._repeats(self.steps) else self.frame(self._track.recording[self.steps])
            self._retired.append(np.empty(0, _POINT) if frame is None else self._add(frame))

    def at(self, index: int, confidence: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """(N, 3) world points and their uint8 colours, as they stood at a step."""
        groups = self._alive, *filter(len, self._retired[index + 1 :])
        points = np.concatenate([group.compress(group["born"] <= index) for group in groups])
        points = points.compress(points["confidence"] >= confidence)
        return points["xyz"], points["rgb"]

    def history(self) -> tuple[np.ndarray, np.ndarray]:
        """Every point so far, and the step that ended it. For those that live, that is the next one."""
        groups = *self._retired, self._alive
        return np.concatenate(groups), np.repeat(np.arange(len(groups)), [*map(len, groups)])

    def of_frame(self, step: Step, confidence: float = 0.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One frame's own points, their colours, and which of them lie on a person."""
        frame = self.frame(step)
        if frame is None:
            points = np.empty(0, _POINT)
        else:
            is_low = frame.points["xyz"][..., 1] < frame.world_from_camera[1, 3] + CEILING_ABOVE_CAMERA_M
            points = frame.points.ravel().compress((frame.usable & is_low).ravel())
        points = points.compress(points["confidence"] >= confidence)
        return points["xyz"], points["rgb"], points["is_person"]

    def frame(self, step: Step) -> Frame | None:
        """A step's pixels as points, if it has depth and a pose."""
        camera, decision = self._track.camera(step), step.decision
        if camera is None or decision is None or (depth_m := decision.depth_m) is None:
            return None
        camera, size = (
            camera.astype(np.float32),
            (self._width, max(1, round(self._width * depth_m.shape[0] / depth_m.shape[1]))),
        )
        depth, nearest, smooth, bend = _resample(depth_m, size)
        image = Image.new("RGB", size, "lightgrey") if step.rgb is None else Image.fromarray(step.rgb)
        points = np.zeros(depth.shape, _POINT)
        points["xyz"] = transform(camera, pixel_rays(size[1], size[0], self._lens) * depth[..., None])
        points["rgb"] = np.asarray(image.resize(size, Image.Resampling.BOX))
        points["seen_from_m"], points["born"] = depth, step.index
        points["confidence"] = (1 - bend / MAX_BEND).clip(0) * (1 - (depth / MAX_RANGE_M) ** 2).clip(0)
        labels = self._track.recording.header.token_labels
        if "person" in labels and decision.tokens is not None and decision.tokens.labels is not None:
            is_person = Image.fromarray(decision.tokens.labels == labels.index("person"))
            points["is_person"] = np.asarray(is_person.resize(size, Image.Resampling.NEAREST))
        return Frame(camera, points, nearest, smooth & (depth < MAX_RANGE_M))

    def _repeats(self, index: int) -> bool:
        """Whether a simulated walk passes through a view again. Standing still is no repeat."""
        recording, before = self._track.recording, self._camera
        camera = self._camera = self._track.camera(recording.without_image(index))
        if camera is None or not recording.header.simulator:
            return False
        view = *np.round(camera[:3, 3] / SAME_PLACE_M), round(heading_of(camera[:3, 2]) / SAME_WAY)
        is_known = view in self._views
        self._views.add(view)
        return is_known and before is not None and not np.allclose(camera, before, atol=0.05)

    def _add(self, frame: Frame) -> np.ndarray:
        """Take in one frame. Returns the points that it ended."""
        world_from_camera, points, nearest, usable = frame
        depth, usable = points["seen_from_m"], usable & ~points["is_person"]
        ids, z, pixels = self._in_view(world_from_camera, depth.shape[::-1])
        on_surface = usable[pixels] & (z < depth[pixels] * SAME_SURFACE) & (z > depth[pixels] / SAME_SURFACE)
        outdone = on_surface & (depth[pixels] < self._alive["seen_from_m"][ids] * MUCH_CLOSER)
        ended = outdone | (z < nearest[pixels] / SAME_SURFACE)
        covered = np.zeros_like(usable)
        covered[tuple(axis[on_surface & ~outdone] for axis in pixels)] = True
        usable &= np.logical_not(ndimage.grey_closing(covered, 3))

        usable &= points["xyz"][..., 1] < world_from_camera[1, 3] + CEILING_ABOVE_CAMERA_M
        seen = points.ravel().compress(usable.ravel())
        keys, first = np.unique(voxel_keys(seen["xyz"], self.voxel_m), return_index=True)
        held = np.sort(voxel_keys(self._alive["xyz"][ids[~ended]], self.voxel_m))
        new = first[
            held.searchsorted(keys) == held.searchsorted(keys, "right")
        ]  # np.isin is ten times slower

        before, stays = self._alive, np.ones(len(self._alive), bool)
        stays[ids[ended]] = False
        self._alive = np.concatenate([before.compress(stays), seen.take(new)])
        return before.compress(~stays)

    def _in_view(
        self, world_from_camera: np.ndarray, size: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray, tuple[np.ndarray, np.ndarray]]:
        """The living points that fall in a camera's picture: indices, depths, and rows and columns."""
        x, y, z = world_from_camera[:3, :3].T @ (self._alive["xyz"] - world_from_camera[:3, 3]).T
        fx, fy, cx, cy = map(float, in_pixels(self._lens, *size))
        u, v = x * fx / np.maximum(z, 0.1) + cx, y * fy / np.maximum(z, 0.1) + cy
        ids = np.flatnonzero((z > 0.1) & (u >= 0) & (u < size[0]) & (v >= 0) & (v < size[1]))
        return ids, z[ids], (v[ids].astype(int), u[ids].astype(int))


def _resample(depth_m: np.ndarray, size: tuple[int, int]) -> list[np.ndarray]:
    """Depth at `size`, the nearest depth around each pixel, which pixels are clear of edges, and how bent."""
    depth = np.nan_to_num(depth_m, posinf=0.0).clip(0).astype(np.float32)
    depth = np.where(depth > 0, depth, ndimage.grey_closing(depth, 5))  # a sensor leaves pinholes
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
        resize(bend, Image.Resampling.BILINEAR),
    ]
