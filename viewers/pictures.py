"""Overlays on camera frames, drawn on demand."""

import base64
import io

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ..recordings.recording import Recording
from ..recordings.schema import Fate, Step, is_kept
from . import palette

CAMERA_WIDTH = 480
STRONG_ATTENTION = 0.55  # outlined, as a tint alone is lost on warm colours
PAST_FRAMES = 5
TILE, GAP, LABEL = (192, 144), 12, 26
STRIP_SIZE = PAST_FRAMES * (TILE[0] + GAP) - GAP, TILE[1] + LABEL


def jpeg(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=88, subsampling=0)
    return buffer.getvalue()


def data_url(image: Image.Image) -> str:
    return "data:image/jpeg;base64," + base64.b64encode(jpeg(image)).decode()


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


def patch_attention(step: Step) -> np.ndarray | None:
    """(rows, columns) attention weights on this step's own frame."""
    decision = step.decision
    if decision is None or decision.attention is None or decision.tokens is None:
        return None
    weights = np.zeros(decision.tokens.norms.shape)
    frames, patches = np.divmod(decision.attention.token_ids, weights.size)
    own = frames == step.index
    weights.flat[patches[own]] = decision.attention.token_weights[own]
    return weights


def camera(step: Step, with_attention: bool = True) -> Image.Image | None:
    """The camera frame, each patch tinted by how far its attention exceeds the frame's weakest."""
    if step.rgb is None:
        return None
    size = CAMERA_WIDTH, max(1, round(CAMERA_WIDTH * step.rgb.shape[0] / step.rgb.shape[1]))
    image = Image.fromarray(step.rgb).resize(size, Image.Resampling.BICUBIC)
    weights = patch_attention(step) if with_attention else None
    if weights is not None:
        strengths = palette.strengths(weights)
        strengths -= strengths.min()  # even attention would only drown the picture
        tint = np.dstack([palette.attention_colors(strengths), (strengths**1.5 * 170).astype(np.uint8)])
        overlay = Image.fromarray(tint).resize(size, Image.Resampling.NEAREST)
        image = image.point(lambda value: value * 0.85)
        image.paste(overlay, mask=overlay)
        _outline(image, strengths > STRONG_ATTENTION, palette.ATTENTION)
        _mark_goal(image, step.index, weights.shape, step)
    return image


def past_frames(recording: Recording, index: int) -> Image.Image | None:
    """A strip of earlier frames: patches still in the context at `index` are lit, pruned ones grey."""
    step = recording[index]
    if step.decision is None or step.decision.tokens is None:
        return None
    grid = step.decision.tokens.norms.shape
    fates = recording.fates(index).reshape(-1, *grid)
    strip = Image.new("RGB", STRIP_SIZE, palette.SURFACE)
    draw, font = ImageDraw.Draw(strip), ImageFont.load_default(15)
    in_window = (fates == Fate.WINDOW).any(axis=(1, 2))
    for slot, frame in enumerate(choose_frames(index, int((~in_window).sum()))):
        kept, left = is_kept(fates[frame]), slot * (TILE[0] + GAP)
        tile = _lit_patches(recording[frame].rgb, kept)
        _mark_goal(tile, frame, grid, step)
        strip.paste(tile, (left, 0))
        note = "in window" if in_window[frame] else f"{kept.sum()} of {kept.size} kept"
        draw.text((left + 2, TILE[1] + 5), f"step {frame}", (200, 205, 215), font)
        draw.text((left + TILE[0] - 2, TILE[1] + 5), note, palette.KEPT, font, anchor="ra")
    return strip


def choose_frames(index: int, past_window: int) -> list[int]:
    """The newest frame to leave the window, after older ones at a stride that seldom changes."""
    if past_window <= PAST_FRAMES:
        return list(range(min(index + 1, PAST_FRAMES)))
    newest = past_window - 1
    span = newest if newest < 16 else newest - newest % 8
    return [slot * span // (PAST_FRAMES - 1) for slot in range(PAST_FRAMES - 1)] + [newest]


def token_crop(rgb: np.ndarray, grid: tuple[int, ...], patch: int) -> Image.Image:
    """A thumbnail of a patch and its neighbours."""
    row, column = divmod(patch, grid[1])
    height, width = rgb.shape[0] / grid[0], rgb.shape[1] / grid[1]
    left, top = max(column - 1, 0) * width, max(row - 1, 0) * height
    box = left, top, min((column + 2) * width, rgb.shape[1]), min((row + 2) * height, rgb.shape[0])
    return Image.fromarray(rgb).resize((44, 44), box=box)


def _lit_patches(rgb: np.ndarray | None, kept: np.ndarray) -> Image.Image:
    image = Image.new("RGB", TILE, "grey") if rgb is None else Image.fromarray(rgb).resize(TILE)
    tile = image.convert("L").point(lambda value: 16 + value * 0.42).convert("RGB")
    tile.paste(image, mask=Image.fromarray(kept).resize(TILE, Image.Resampling.NEAREST))
    _outline(tile, kept, palette.KEPT)
    return tile


def _outline(image: Image.Image, patches: np.ndarray, color: palette.Color) -> None:
    """Draw a line just inside the edge of the chosen patches."""
    chosen = np.pad(np.asarray(Image.fromarray(patches).resize(image.size, Image.Resampling.NEAREST)), 2)
    interior = chosen[:-4, 2:-2] & chosen[4:, 2:-2] & chosen[2:-2, :-4] & chosen[2:-2, 4:]
    image.paste(color, mask=Image.fromarray(chosen[2:-2, 2:-2] & ~interior))


def _mark_goal(image: Image.Image, frame: int, grid: tuple[int, ...], step: Step) -> None:
    """Ring the goal token of `step`, if it comes from this frame."""
    goal = step.decision and step.decision.goal_token
    if goal is None or goal // (grid[0] * grid[1]) != frame:
        return
    row, column = divmod(goal % (grid[0] * grid[1]), grid[1])
    centre = (column + 0.5) * image.width / grid[1], (row + 0.5) * image.height / grid[0]
    ImageDraw.Draw(image).circle(centre, image.width / grid[1] * 0.8, outline=palette.GOAL, width=3)
