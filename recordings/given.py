"""Checks and copies what a user hands over, so that a mistake is named at the call that made it."""

from __future__ import annotations

import math
import warnings
from typing import Any, Mapping

import numpy as np

from .axes import is_rigid
from .errors import NavLensError
from .schema import Action

MAX_PIXELS = 4096 * 4096 // 2
DEPTH_UNITS_M = {"m": 1.0, "cm": 0.01, "mm": 0.001}
PLAUSIBLE_DEPTH_M = 0.05, 60.0  # of a picture's median


def array(name: str, value: Any, *shapes: tuple[int | None, ...]) -> np.ndarray:
    """A copy of an array, a tensor, a picture or a list, in one of these shapes. None is any size."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = (value.float() if value.is_floating_point() else value).numpy()  # NumPy has no bfloat16
    try:
        copy = np.array(value, order="C")
    except (ValueError, TypeError, RuntimeError):
        copy = np.array(None)
    if copy.dtype.kind not in "biuf":
        raise NavLensError(f"{name} must hold numbers, and this {type(value).__name__} does not.")
    if not copy.size or copy.size > 4 * MAX_PIXELS:
        raise NavLensError(f"{name} has the shape {copy.shape}, which is empty or too large. Resize it.")
    if copy.shape in shapes:
        return copy
    for candidate in (copy, copy[0]) if copy.shape[:1] == (1,) else (copy,):  # a batch of one
        for shape in shapes:
            if len(shape) == candidate.ndim and all(a in (None, b) for a, b in zip(shape, candidate.shape)):
                return candidate
    wanted = " or ".join(str(shape).replace("None", "any") for shape in shapes)
    raise NavLensError(f"{name} has the shape {copy.shape}, and must have {wanted}.")


def finite(name: str, value: Any, *shapes: tuple[int | None, ...]) -> np.ndarray:
    """For few values, which Python checks faster than a NumPy that has gone cold since the last step."""
    values = array(name, value, *shapes)
    _check_finite(name, values.ravel().tolist())
    return values


def _check_finite(name: str, values: list[float]) -> None:
    if not math.isfinite(sum(values)):
        raise NavLensError(f"{name} holds NaN or infinity. Leave it out at a step that has none.")


def number(name: str, value: Any) -> float:
    is_plain = isinstance(value, (int, float)) and abs(value) < 1e300  # which spares a call of NumPy
    return float(value if is_plain else finite(name, value, ()))


def weights(name: str, value: Any, *shapes: tuple[int | None, ...]) -> np.ndarray:
    values = array(name, value, *shapes)
    flat = values.ravel().tolist() if values.size <= 1024 else [values.min(), values.max()]
    _check_finite(name, flat)
    if min(flat) < 0:
        raise NavLensError(f"{name} has negative values, so it looks like logits. Apply softmax first.")
    return values


def choice(name: str, value: Any, choices: Mapping[str, Any]) -> str:
    if str(value).lower() not in choices:
        raise NavLensError(f"{name} must be one of {', '.join(map(repr, choices))}, and is {value!r}.")
    return str(value).lower()


def picture(value: Any) -> np.ndarray:
    """(H, W, 3) uint8, or floats from 0 to 1."""
    if hasattr(value, "convert"):
        value = value.convert("RGB")
    rgb = array("rgb", value, (None, None, 3), (None, None, 4), (3, None, None))
    rgb = rgb[..., :3] if rgb.shape[2] in (3, 4) else rgb.transpose(1, 2, 0)
    if rgb.shape[0] * rgb.shape[1] > MAX_PIXELS:
        raise NavLensError(f"rgb has more than {MAX_PIXELS:,} pixels. Resize it.")
    if rgb.dtype == np.uint8:
        return rgb
    low, high = rgb.min(), rgb.max()
    if not 0 <= low <= high <= 255 or (rgb.dtype.kind == "f" and 1.001 < high < 8):
        raise NavLensError(
            f"rgb runs from {low:g} to {high:g}, and must run from 0 to 255 or from 0.0 to 1.0. "
            "Give the picture from before it was normalised."
        )
    return rgb if rgb.dtype.kind == "f" and high <= 1.001 else rgb.astype(np.uint8)


def depth_unit_m(unit: str | float) -> float:
    if isinstance(unit, str):
        return DEPTH_UNITS_M[choice("depth_unit", unit, DEPTH_UNITS_M)]
    if not finite("depth_unit", unit, ()) > 0:
        raise NavLensError("depth_unit must be above 0: it is the metres that a value of 1 stands for.")
    return float(unit)


def depth_scale(depth: np.ndarray, unit_m: float | None) -> float | None:
    """Metres to a unit, checked against a picture. None if that has no depth to check by."""
    stride = len(depth) // 32 + 1
    for sample in (depth[::stride, ::stride], depth):  # sparse depth, as a lidar's, can miss the coarse grid
        some = sample[np.isfinite(sample) & (sample > 0)]
        if some.size:
            break
    else:
        return None
    is_whole = depth.dtype.kind != "f"
    scale = unit_m or (0.001 if is_whole else 1.0)
    median_m = float(np.median(some)) * scale
    if not PLAUSIBLE_DEPTH_M[0] <= median_m <= PLAUSIBLE_DEPTH_M[1]:
        raise NavLensError(
            f"Read as {scale:g} m to a unit, depth has a median of {median_m:g} m. Give depth_unit='m', "
            "'mm', or the metres that a value of 1 stands for."
        )
    if not is_whole and scale == 1 and some.max() <= 1:
        warn("depth is at most 1. If it is normalised, as habitat-lab's is, give its range as depth_unit.")
    elif unit_m is None:
        warn(f"depth is taken to be in {'millimetres' if is_whole else 'metres'}. Declare its depth_unit.")
    if is_whole and np.mean(some == np.iinfo(depth.dtype).max) > 0.02:
        most_m = np.iinfo(depth.dtype).max * scale
        warn(f"depth is saturated at {most_m:.2f} m. Those pixels count as unknown.")
    return scale


def metres(depth: np.ndarray, scale: float) -> np.ndarray:
    """float32, with 0 where it is unknown or saturated."""
    is_known = np.isfinite(depth) if depth.dtype.kind == "f" else depth < np.iinfo(depth.dtype).max
    return np.where(is_known & (depth > 0), depth.astype(np.float32) * np.float32(scale), np.float32(0))


def transform(name: str, value: Any) -> np.ndarray:
    pose = np.eye(4)
    given = finite(name, value, (4, 4), (3, 4))
    pose[: len(given)] = given
    if not is_rigid(pose):
        raise NavLensError(
            f"{name} is no rigid transform: it is transposed, mirrored or scaled. Give world from camera, "
            "with the position in the last column."
        )
    return pose


def quaternion(value: Any) -> np.ndarray:
    """x, y, z and w, from a list in that order or from an object that names them."""
    xyzw = finite("rotation", [value.x, value.y, value.z, value.w] if hasattr(value, "w") else value, (4,))
    if abs(sum(x * x for x in xyzw.tolist()) - 1) > 0.02:
        raise NavLensError("rotation must be a unit quaternion, in the order x, y, z, w.")
    return xyzw


def action(value: Any) -> int:
    """An id, a name, or the dict that habitat-lab's `step` takes."""
    value = value.get("action") if isinstance(value, dict) else value
    if isinstance(value, str):
        names = {**{each.name.lower(): each for each in Action}, "look_up": 4, "look_down": 5}
        return int(names[choice("action", value.lower().replace("move_", "").replace("turn_", ""), names)])
    chosen = number("action", value)
    if chosen < 0 or chosen % 1:
        raise NavLensError(f"There is no action {chosen:g}: 0 stops, 1 goes forward, 2 and 3 turn.")
    return int(chosen)


def probabilities(value: Any) -> np.ndarray:
    """(chunk, 4) float32."""
    probs = weights("action_probs", value, (4,), (None, 4)).reshape(-1, 4)
    if max(map(sum, probs.tolist())) > 1.02:
        raise NavLensError("action_probs adds up to more than 1. Apply softmax first.")
    return probs.astype(np.float32)


def text(value: Any) -> str:
    return str(value).encode(errors="replace").decode()


def warn(message: str) -> None:
    warnings.warn(f"NavLens: {message}", stacklevel=5)
