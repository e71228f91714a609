"""Overlays on camera frames, drawn on demand."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw

from ..recordings.geometry import project
from . import palette
from .focus import Focus
from .track import finite

CAMERA_WIDTH = 480
STRONG_ATTENTION = 0.45  # outlined, as a tint alone is lost on warm colours


def jpeg(image: Image.Image, small: bool = False) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=75 if small else 88, subsampling=2 if small else 0)
    return buffer.getvalue()


def data_url(image: Image.Image, small: bool = False) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image, small)).decode()


class FloorPlan:
    """A scene from above, on the page's colour in place of whatever surrounds it and fills its corner."""

    def __init__(self, image: np.ndarray, origin_xz: tuple[float, float], metres_per_pixel: float) -> None:
        self._outside = (image == image[0, 0]).all(axis=2, keepdims=True)
        self._image = image
        self.bounds = *origin_xz, image.shape[1] * metres_per_pixel, image.shape[0] * metres_per_pixel
        self.url = data_url(Image.fromarray(np.where(self._outside, palette.SURFACE, image).astype(np.uint8)))

    def faded(self) -> np.ndarray:
        """Dark and grey, so that nobody takes it for the reconstruction above it."""
        grey = self._image.mean(axis=2, keepdims=True) * ~self._outside
        return (palette.SURFACE + 0.2 * grey).astype(np.uint8)


def camera(focus: Focus, width: int = CAMERA_WIDTH) -> Image.Image | None:
    """The camera frame, with attention on its patches, the goal token and the selection."""
    step, selection = focus.step, focus.selection
    if step.rgb is None:
        return None
    image = enlarged(step.rgb, width)
    if (pixel := focus.decision.goal_pixel) and not focus.track.recording.header.weights_sha256:
        _ring(image, np.divide(pixel, step.rgb.shape[1::-1]), palette.GOAL)  # ours has a goal token instead
    if focus.decision.tokens is None:
        return image
    if "patch-attention" in focus.look.layers and focus.decision.attention is not None:
        strengths = palette.strengths(focus.patches(focus.weights))
        image = tinted(image, palette.attention_colors(strengths), strengths)
        outline(image, strengths > STRONG_ATTENTION, palette.ATTENTION)
        if (goal := focus.decision.goal_token) is not None and goal // focus.frame_size == step.index:
            row, column = np.divmod(goal % focus.frame_size, strengths.shape[1])
            _ring(image, (np.array([column, row]) + 0.5) / strengths.shape[::-1], palette.GOAL)
    outline(image, focus.patches(np.isin(np.arange(len(focus.kept)), selection.ids)), palette.SELECTED)
    pose, token = focus.track.camera(step), selection.token
    if token is not None and token // focus.frame_size != step.index and pose is not None:
        lens = focus.track.recording.header.lens
        for at in finite(project(pose, focus.points[[token]], lens, image.width / image.height)):
            _ring(image, at, palette.SELECTED, corners=4)  # where a token of an earlier frame lies now
    return image


def source_frame(focus: Focus, rgb: np.ndarray, token: int) -> Image.Image:
    """A token's frame, with its patch marked."""
    image, frame = enlarged(rgb, 240), token // focus.frame_size
    outline(image, focus.patches(np.arange(len(focus.kept)) == token, frame), palette.SELECTED)
    return image


def token_crop(rgb: np.ndarray, grid: tuple[int, ...], patch: int) -> Image.Image:
    """A thumbnail of a patch and its neighbours."""
    row, column = divmod(patch, grid[1])
    height, width = rgb.shape[0] / grid[0], rgb.shape[1] / grid[1]
    left, top = max(column - 1, 0) * width, max(row - 1, 0) * height
    box = left, top, min((column + 2) * width, rgb.shape[1]), min((row + 2) * height, rgb.shape[0])
    return Image.fromarray(rgb).resize((44, 44), box=box)


def enlarged(rgb: np.ndarray | None, width: int = CAMERA_WIDTH) -> Image.Image:
    image = Image.new("RGB", (4, 3), "grey") if rgb is None else Image.fromarray(rgb)
    return image.resize((width, max(1, round(width * image.height / image.width))), Image.Resampling.BICUBIC)


def tinted(image: Image.Image, colors: np.ndarray, strengths: np.ndarray) -> Image.Image:
    """A little darker, and with a grid of colours over it, each as opaque as it is strong."""
    tint = np.dstack([colors, (strengths.clip(0, 1) * 160).astype(np.uint8)])
    overlay = Image.fromarray(tint).resize(image.size, Image.Resampling.NEAREST)
    image = image.point(lambda value: value * 0.85)
    image.paste(overlay, mask=overlay)
    return image


def outline(image: Image.Image, patches: np.ndarray, color: palette.Color) -> None:
    """Draw a line just inside the edge of the chosen patches."""
    chosen = np.pad(np.asarray(Image.fromarray(patches).resize(image.size, Image.Resampling.NEAREST)), 3)
    interior = chosen[:-6, 3:-3] & chosen[6:, 3:-3] & chosen[3:-3, :-6] & chosen[3:-3, 6:]
    image.paste(color, mask=Image.fromarray(chosen[3:-3, 3:-3] & ~interior))


def _ring(image: Image.Image, at: np.ndarray, color: palette.Color, corners: int = 24) -> None:
    x, y = at * image.size
    ImageDraw.Draw(image).regular_polygon((x, y, image.width / 20), corners, 45, outline=color, width=3)
