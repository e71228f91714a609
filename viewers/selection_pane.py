"""All that is known of the selected token, voxel, object or region."""

from collections import Counter

import numpy as np

from ..recordings.census import FACTORS
from ..recordings.schema import Fate
from . import pictures
from .focus import Focus
from .panels import FATES, most_attended_rows, token_rows
from .templates import render, sparkline

LISTED = 12


def selection_pane(focus: Focus) -> str:
    selection = focus.selection
    if not selection.kind:
        return render("why.nothing_selected", rows=most_attended_rows(focus, LISTED))
    ids = selection.rivals if selection.kind == "token" else selection.ids
    ranked = ids[np.lexsort((-ids, -focus.weights[ids], ~focus.kept[ids], ids != selection.token))]
    shared = {
        "selection": selection,
        "rows": token_rows(focus, ranked[:LISTED]),
        "more": max(len(ids) - LISTED, 0),
        "history": sparkline({"attention": 100 * _attention_over_time(focus)}, focus.step.index, "%"),
        "kept": int(focus.kept[selection.ids].sum()),
    }
    if selection.kind == "token" and selection.token is not None:
        return render("why.token", **shared, **_token(focus, selection.token))
    return render("why.group", **shared, **_group(focus, selection.ids))


def _token(focus: Focus, token: int) -> dict[str, object]:
    census, recording = focus.census, focus.track.recording
    frame, patch = divmod(token, focus.frame_size)
    rgb, rival = recording[frame].rgb, int(census.displaced_by[token])
    factors = None if census.factors is None else census.factors[token].astype(float)
    return {
        "token": token,
        "frame": frame,
        "patch": divmod(patch, recording.token_grid[1]),
        "picture": None if rgb is None else pictures.data_url(pictures.source_frame(focus, rgb, token)),
        "age": focus.step.index - frame,
        "weight": focus.weights[token],
        "fate": FATES[Fate(census.fates[token])],
        "since": int(census.since[token]),
        "displaced_by": token_rows(focus, np.array([rival])) if rival >= 0 else [],
        "voxel_m": None if census.voxel_m is None else census.voxel_m[token],
        "factors": {}
        if factors is None or np.isnan(factors).any()
        else dict(zip(FACTORS, factors, strict=True)),
    }


def _group(focus: Focus, ids: np.ndarray) -> dict[str, object]:
    frames, kept, in_window = np.unique(ids // focus.frame_size), focus.kept[ids], focus.in_window[ids]
    lost = Counter(FATES[Fate(fate)][0] for fate in focus.census.fates[ids[~kept]])
    even = (
        focus.weights.sum() * np.count_nonzero(focus.weights[ids]) / max(np.count_nonzero(focus.weights), 1)
    )
    return {
        "frames": frames.tolist(),
        "total": len(ids),
        "in_window": int(in_window.sum()),
        "lost": lost.most_common(),
        "lost_at": int(focus.census.since[ids].max(initial=0)),
        "weight": focus.weights[ids].sum(),
        "times_even": focus.weights[ids].sum() / even if even else 0.0,
        "labels": Counter(focus.label(token) for token in ids[:: len(ids) // 200 + 1].tolist()).most_common(
            3
        ),
    }


def _attention_over_time(focus: Focus) -> np.ndarray:
    """The recorded attention on the selection, at every step."""
    recording, steps = focus.track.recording, len(focus.track)
    is_selected, totals = np.zeros(steps * focus.frame_size, bool), np.zeros(steps)
    is_selected[focus.selection.ids] = True
    for index in range(steps):
        decision = recording.without_image(index).decision
        if attention := decision and decision.attention:
            totals[index] = attention.token_weights[is_selected[attention.token_ids]].sum()
    return totals
