"""Every frame up to the cursor, with its kept patches. `assets/page/filmstrip.js` draws it."""

import base64
from typing import Any

import numpy as np

from . import palette
from .focus import Focus


def filmstrip(focus: Focus) -> dict[str, Any]:
    """Masks are a bit a token, and each frame's start on a whole byte."""
    frames, selection = focus.step.index + 1, focus.selection

    def bits(mask: np.ndarray) -> str:
        return base64.b64encode(np.packbits(mask.reshape(frames, -1), axis=1).tobytes()).decode()

    return {
        "frames": frames if focus.frame_size else 0,
        "grid": focus.track.recording.token_grid,
        "kept": bits(focus.kept),
        "selected": bits(focus.selected) if len(selection.ids) else "",
        "window": np.flatnonzero(focus.in_window.reshape(frames, -1).any(axis=1)).tolist(),
        "pooled": None if focus.pooled_weights is None else _pooled(focus, focus.pooled_weights),
        "goal": focus.decision.goal_token,
        "show": int(selection.ids.max()) // focus.frame_size if len(selection.ids) else None,
    }


def _pooled(focus: Focus, weights: np.ndarray) -> dict[str, Any]:
    """For each frame that the decision read as a few tokens: their strengths, and their weight in all."""
    return {
        "first": focus.decided_on.index + 1 - len(weights),
        "strengths": palette.strengths(weights).round(2).tolist(),
        "percents": [f"{100 * weight:.1f}" for weight in weights.sum(axis=1)],
    }
