"""The 3D view as a picture, drawn with NumPy, so that an export needs no browser and no OpenGL."""

import numpy as np
from PIL import Image, ImageDraw

from .. import framing, palette
from ..focus import Focus
from ..reconstruction import CEILING_ABOVE_CAMERA_M, Reconstruction
from ..track import finite
from ..viser_tokens import most_attended

LEGEND = {
    "kept token": palette.KEPT,
    "attention": palette.ATTENTION,
    "goal": palette.GOAL,
    "estimated path": palette.ESTIMATE,
    "true path": palette.TRUTH,
    "person": palette.PERSON,
}


def under_ceiling(focus: Focus) -> np.ndarray:
    """Which tokens lie below the cut, on the floor that the walk began on."""
    return focus.points[:, 1] < focus.track.floor[1] + focus.track.camera_height_m + CEILING_ABOVE_CAMERA_M


class Snapshots:
    """From one place, which takes in the whole walk up to `last`."""

    def __init__(self, last: Focus, size: tuple[int, int], background: palette.Color) -> None:
        track, index = last.track, last.step.index
        self._cloud, self._size, self._background = Reconstruction(track), size, background
        self._cloud.grow(index)
        paths = np.vstack([track.true_path(index), track.estimated_path(index)])
        middle = paths.mean(axis=0) if len(paths) else np.zeros(3)
        around = np.vstack([self._cloud.at(index)[0], paths])
        is_deep = len(around) and np.ptp(around[:, 2]) > np.ptp(around[:, 0])
        self._axes = (
            framing.AXES[:, ::-1] * (1, 1, -1) if is_deep else framing.AXES
        )  # the long side lies across
        self._eye, target = framing.frame(middle, around, size[0] / size[1], self._axes, np.inf)
        self._focal = size[1] / 2 / np.tan(framing.FOV / 2)
        self._px_per_m = self._focal / np.linalg.norm(self._eye - target)

    def draw(self, focus: Focus) -> tuple[Image.Image, list[str]]:
        """The picture, and which of `LEGEND` are in it."""
        track, step = focus.track, focus.step
        image = self._splat(*self._cloud.at(step.index))
        pen, shown, unit = ImageDraw.Draw(image), [], self._size[1] / 480

        def dots(name: str, points: np.ndarray, radius: float, filled: bool = True) -> None:
            shown.extend([name] * bool(len(points := finite(points))))
            for at in self._place(points)[0].tolist():
                pen.circle(at, radius * unit, LEGEND[name] if filled else None, LEGEND[name], round(3 * unit))

        if focus.decision.tokens is not None:
            dots("kept token", focus.points[focus.kept & ~focus.in_window & under_ceiling(focus)], 1.1)
            dots("attention", focus.points[most_attended(focus)[0][:12]], 3.5)
            goal = focus.decision.goal_token
            dots("goal", focus.points[[] if goal is None else [goal]], 11, filled=False)
        paths = {"true path": track.true_path(step.index), "estimated path": track.estimated_path(step.index)}
        for width, (name, path) in zip((5, 2), paths.items(), strict=True):
            if len(path):
                pen.line(self._place(path)[0].ravel().tolist(), LEGEND[name], round(width * unit), "curve")
            dots(name, path[-1:], 2 * width)
        if step.truth and step.truth.people is not None:
            dots("person", step.truth.people[:, :3], 8)
        return image, shown

    def _place(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N, 2) pixels, and how far each point is."""
        local = (points - self._eye) @ self._axes.T
        far = np.maximum(-local[:, 2], 1e-3)
        return np.divide(self._size, 2) + local[:, :2] * (1, -1) * self._focal / far[:, None], far

    def _splat(self, points: np.ndarray, colors: np.ndarray) -> Image.Image:
        (width, height), side = self._size, int(self._cloud.voxel_m * self._px_per_m * 1.2) + 1
        at, far = self._place(points)
        at = (at - side / 2).astype(int)
        order = np.argsort(-far)
        order = order[((at[order] >= 0) & (at[order] < (width - side, height - side))).all(axis=1)]
        square = (np.arange(side)[:, None] * width + np.arange(side)).ravel()
        owner = np.full(width * height, -1)  # the nearest point comes last
        np.maximum.at(
            owner, np.add.outer(at[order] @ (1, width), square).astype(int), np.arange(len(order))[:, None]
        )
        pixels = np.vstack([colors[order], self._background]).astype(np.uint8)[owner]
        return Image.fromarray(pixels.reshape(height, width, 3))
