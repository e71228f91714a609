"""Estimated depth and pose against the true ones, and a slice through the occupancy."""

import numpy as np
from PIL import Image, ImageDraw

from ..recordings.geometry import wrap
from . import occupancy, palette, pictures
from .focus import Focus
from .pictures import MAX_DEPTH_M
from .templates import render, sparkline
from .track import DRIFT

MAX_ERROR = 0.25
VIRIDIS = (68, 1, 84), (59, 82, 139), (33, 145, 140), (94, 201, 98), (253, 231, 37)
ERRORS = palette.LINE, palette.FAILURE, palette.ACTION
CELL_PX = 8


def depth_errors(depth_m: np.ndarray, true_m: np.ndarray) -> np.ndarray:
    """Relative, at the true map's size, and NaN where either has no depth."""
    estimate = np.asarray(Image.fromarray(depth_m).resize(true_m.shape[::-1], Image.Resampling.NEAREST))
    known = (estimate > 0) & (true_m > 0)
    return np.where(known, abs(estimate / np.where(known, true_m, 1) - 1), np.nan)


def errors_pane(focus: Focus, true_depth_m: np.ndarray | None, why_not: str) -> str:
    track, step, depth_m = focus.track, focus.step, focus.decision.depth_m
    maps, figures = {}, []
    if depth_m is not None and true_depth_m is not None:
        errors = depth_errors(depth_m, true_depth_m)
        maps = {
            "estimated": _shaded(depth_m / MAX_DEPTH_M, VIRIDIS),
            "true": _shaded(true_depth_m / MAX_DEPTH_M, VIRIDIS),
            "error": _shaded(errors / MAX_ERROR, ERRORS),
        }
        if np.isfinite(errors).any():
            figures.append(("Depth AbsRel", f"{np.nanmean(errors):.3f}", ""))
    drift_m = np.array([signals.get((DRIFT, "error"), np.nan) for signals in track.signals])
    if step.truth and (pose := track.estimated_pose(step)):
        walked_m = np.linalg.norm(np.diff(track.true_path(step.index), axis=0), axis=1).sum()
        figures.append(("Position error", f"{drift_m[step.index]:.2f}", "m"))
        figures.append(("Heading error", f"{abs(np.degrees(wrap(pose[1] - step.truth.heading))):.1f}", "°"))
        figures += [("Drift", f"{100 * drift_m[step.index] / max(walked_m, 1):.1f}", "%")] * int(
            walked_m >= 1
        )
    return render(
        "why.errors",
        maps=maps,
        why_not=why_not,
        max_depth_m=MAX_DEPTH_M,
        max_error=MAX_ERROR,
        figures=figures,
        history=sparkline({"position error": drift_m}, step.index, " m")
        if np.isfinite(drift_m).any()
        else "",
    )


def slice_pane(focus: Focus, cells: occupancy.Slice) -> str:
    colors = np.array([palette.UNKNOWN, palette.FREE, palette.OCCUPIED], np.uint8)
    image = Image.fromarray(colors[cells.states].repeat(CELL_PX, 0).repeat(CELL_PX, 1))
    if pose := focus.track.pose(focus.step):
        x, _, z = ((pose[0] - cells.corner) / occupancy.CELL_M + 0.5) * CELL_PX
        ImageDraw.Draw(image).circle((x, z), CELL_PX, palette.ESTIMATE, palette.SURFACE, 2)
    return render("why.slice", picture=pictures.data_url(image))


def _shaded(values: np.ndarray, stops: tuple[palette.Color, ...]) -> str:
    return pictures.data_url(ramp(values, stops))


def ramp(values: np.ndarray, stops: tuple[palette.Color, ...]) -> Image.Image:
    """Values from 0 to 1 along a ramp of colours."""
    at = np.linspace(0, 1, len(stops))
    rgb = np.dstack([np.interp(np.nan_to_num(values), at, channel) for channel in np.transpose(stops)])
    return Image.fromarray(rgb.astype(np.uint8).repeat(3, 0).repeat(3, 1))
