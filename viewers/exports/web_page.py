"""One HTML file that replays an episode in 3D, and needs no network."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from .. import palette, panels, pictures
from ..focus import Focus
from ..narration import narrate
from ..reconstruction import Reconstruction
from ..templates import templates
from ..track import finite
from ..viser_tokens import most_attended
from .snapshot import under_ceiling

MOST_POINTS, MOST_TOKENS = 130_000, 30_000


def write_html(path: Path, steps: Iterator[Focus], last: Focus) -> None:
    track, end = last.track, last.step.index + 1
    cloud = Reconstruction(track)
    cloud.grow(end - 1)
    points, died = cloud.history()
    chosen = (
        np.argsort(-died, kind="stable")[:MOST_POINTS]
        if (died >= end).sum() <= MOST_POINTS
        else _some(died >= end, MOST_POINTS)
    )
    points, died = points[chosen], died[chosen]
    ids = _some(under_ceiling(last), MOST_TOKENS)
    lives = ids // max(last.frame_size, 1), np.where(last.kept, end, last.census.since)[ids]
    data = {
        "cloud": _layer(points["xyz"], points["rgb"], points["born"], died),
        "tokens": _layer(last.points[ids], np.array(palette.KEPT), *lives),
        "voxel": cloud.voxel_m,
        "steps": [_step(focus) for focus in steps],
    }
    header = track.recording.header
    page = templates.get_template("replay.html").render(data=data, header=header, palette=palette)
    path.write_text(page, encoding="utf-8")


def _some(mask: np.ndarray, most: int) -> np.ndarray:
    ids = np.flatnonzero(mask)
    return ids[:: len(ids) // most + 1]


def _layer(points: np.ndarray, colors: np.ndarray, born: np.ndarray, died: np.ndarray) -> str:
    """20 bytes a point, as `replay.js` reads them."""
    packed = np.zeros(len(points), [("xyz", "<f4", 3), ("rgb", "u1", 3), ("", "u1"), ("life", "<u2", 2)])
    packed["xyz"], packed["rgb"], packed["life"] = points, colors, np.column_stack([born, died])
    return base64.b64encode(packed.tobytes()).decode()


def _step(focus: Focus) -> dict[str, Any]:
    step, camera, goal = focus.step, pictures.camera(focus), focus.decision.goal_token
    estimate, truth = focus.track.estimated_pose(step), step.truth
    marks = {
        "true": [truth.position] if truth else [],
        "estimated": [estimate[0]] if estimate else [],
        "people": truth.people[:, :3] if truth and truth.people is not None else [],
        "attention": focus.points[most_attended(focus)[0][:16]] if focus.decision.tokens else [],
        "goal": focus.points[[] if goal is None else [goal]],
    }
    return {
        name: finite(np.reshape(each, (-1, 3))).astype(float).round(2).tolist()
        for name, each in marks.items()
    } | {
        "camera": camera and pictures.data_url(camera, small=True),
        "words": panels.words(step, focus.decision),
        "line": narrate(focus),
    }
