"""Overlays on camera frames, drawn on demand."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from ..recordings.geometry import camera_pose, project
from ..recordings.schema import Header, Trajectories
from . import palette
from .focus import Focus
from .track import finite

CAMERA_WIDTH = 480
INSET = 0.5  # of the camera's width
MAX_DEPTH_M = 6.0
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
    step, decision, selection = focus.step, focus.decision, focus.selection
    header = focus.track.recording.header
    if step.rgb is None:
        return None
    image = enlarged(step.rgb, width)
    if decision.tokens and decision.attention and "patch-attention" in focus.look.layers:
        image = _with_attention(image, focus)
    if decision.trajectories:
        _draw_trajectories(image, decision.trajectories, header)
    if decision.goal_pixel and (decision.trajectories or not header.is_small_dygeovln):  # or its goal token
        _ring(image, np.divide(decision.goal_pixel, step.rgb.shape[1::-1]), palette.GOAL)
    if decision.tokens is None:
        return image
    outline(image, focus.patches(focus.selected), palette.SELECTED)
    pose, token = focus.track.camera(step), selection.token
    if token is not None and token // focus.frame_size != step.index and pose is not None:
        for at in finite(project(pose, focus.points[[token]], header.lens, image.width / image.height)):
            _ring(image, at, palette.SELECTED, corners=4)  # where a token of an earlier frame lies now
    return image


def _with_attention(image: Image.Image, focus: Focus) -> Image.Image:
    """A queued action was decided on an earlier frame, which is then set into this one's corner."""
    seen, goal = focus.decided_on, focus.decision.goal_token
    weights = focus.patches(focus.weights, seen.index)
    if seen.index != focus.step.index:
        inset = attended(enlarged(seen.rgb, round(INSET * image.width)), weights)
        image.paste(ImageOps.expand(inset, 2, palette.SURFACE), (image.width - inset.width - 2, -2))
        return image
    image = attended(image, weights)
    if goal is not None and goal // focus.frame_size == seen.index and not focus.decision.trajectories:
        row, column = np.divmod(goal % focus.frame_size, weights.shape[1])
        _ring(image, (np.array([column, row]) + 0.5) / weights.shape[::-1], palette.GOAL)
    return image


def attended(image: Image.Image, weights: np.ndarray) -> Image.Image:
    """With attention on its (rows, columns) patches."""
    strengths = palette.strengths(weights)
    image = tinted(image, palette.attention_colors(strengths), strengths)
    outline(image, strengths > STRONG_ATTENTION, palette.ATTENTION)
    return image


def attended_depth(focus: Focus) -> Image.Image | None:
    """The depth that an agent with depth tokens decided on, in grey under their attention."""
    weights = focus.decision.attention and focus.decision.attention.depth_weights
    if weights is None or "patch-attention" not in focus.look.layers:
        return None
    if (depth_m := (focus.decided_on.decision or focus.decision).depth_m) is None:
        return None
    grey = (255 * (depth_m / MAX_DEPTH_M).clip(0, 1)).astype(np.uint8)
    return attended(enlarged(np.dstack([grey] * 3), 2 * CAMERA_WIDTH // 3), weights)


def _draw_trajectories(image: Image.Image, trajectories: Trajectories, header: Header) -> None:
    """On the floor. They begin under the camera, and so come in at the picture's lower edge."""
    pen, eye = ImageDraw.Draw(image, "RGBA"), camera_pose(np.array([0, header.camera_height_m, 0]), 0.0)
    samples = trajectories.on_floor(np.zeros(3), 0.0)
    chosen = samples[trajectories.chosen]
    strokes = [(path, (*palette.ACTION, 110), 1) for path in samples]
    for path, color, width in [*strokes, (chosen, palette.SURFACE, 7), (chosen, palette.ACTION, 3)]:
        fine = np.linspace(path[:-1], path[1:], 8, axis=1).reshape(-1, 3)
        pixels = finite(project(eye, fine, header.lens, image.width / image.height)) * image.size
        pen.line(pixels.ravel().tolist(), color, width, "curve")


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
