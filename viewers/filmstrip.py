"""Every frame up to the cursor, with its kept patches. `assets/page/filmstrip.js` draws it."""

import base64
from typing import Any

import numpy as np

from .focus import Focus


def filmstrip(focus: Focus) -> dict[str, Any]:
    """Masks are a bit a token, and each frame's start on a whole byte."""
    frames, selection = focus.step.index + 1, focus.selection
    selected = np.zeros_like(focus.kept)
    selected[selection.ids] = True

    def bits(mask: np.ndarray) -> str:
        return base64.b64encode(np.packbits(mask.reshape(frames, -1), axis=1).tobytes()).decode()

    return {
        "frames": frames if focus.frame_size else 0,
        "grid": focus.track.recording.token_grid,
        "kept": bits(focus.kept),
        "selected": bits(selected),
        "window": np.flatnonzero(focus.in_window.reshape(frames, -1).any(axis=1)).tolist(),
        "goal": focus.decision.goal_token,
        "show": int(selection.ids.max()) // focus.frame_size if len(selection.ids) else None,
    }
