"""Attention by layer and head, the fusion's attention, and what the decision really depended on."""

from dataclasses import replace

import numpy as np

from ..recordings.explanations import Causes, Explanation
from ..recordings.schema import SHARES, Attention
from . import palette, pictures
from .focus import Focus, Look
from .panels import ACTION_NAMES
from .templates import render, sparkline

LISTED_FRAMES = 4
FUSION_SCALE = 0.004, 0.1


def chosen_attention(explanation: Explanation, look: Look) -> Attention:
    """The mean of the chosen heads."""
    heads = [explanation.heads[layer][head] for layer, head in np.argwhere(_chosen(explanation, look))]
    return replace(
        heads[0],
        word_weights=np.mean([head.word_weights for head in heads], axis=0),
        token_weights=np.mean([head.token_weights for head in heads], axis=0),
        other_weight=float(np.mean([head.other_weight for head in heads])),
    )


def heads_name(look: Look) -> str:
    names = (
        f"{name} {number + 1}"
        for name, number in (("layer", look.layer), ("head", look.head))
        if number is not None
    )
    return ", ".join(names)


def heads_pane(explanation: Explanation, look: Look) -> str:
    over_time = 100 * explanation.shares[:, _chosen(explanation, look)].mean(axis=1)
    return render(
        "why.heads",
        shares=explanation.shares[-1],
        chosen=_chosen(explanation, look),
        names=SHARES,
        title=heads_name(look) or "all heads",
        history=sparkline(dict(zip(SHARES[:3], over_time.T, strict=False)), explanation.step, "%", top=100),
    )


def fusion_pane(focus: Focus, explanation: Explanation) -> str:
    """What the selected patch of this frame reads, or else the middle one."""
    recording, token = focus.track.recording, focus.selection.token
    (rows, columns), first = recording.token_grid, explanation.step * focus.frame_size
    is_here = token is not None and 0 <= token - first < focus.frame_size
    patch = token - first if token is not None and is_here else rows // 2 * columns + columns // 2
    weights = explanation.fusion[patch].reshape(rows, columns)
    image = pictures.enlarged(recording[explanation.step].rgb)
    strengths = palette.strengths(weights, FUSION_SCALE)
    image = pictures.tinted(image, palette.attention_colors(strengths), strengths)
    pictures.outline(image, np.arange(weights.size).reshape(rows, columns) == patch, palette.SELECTED)
    return render(
        "why.fusion",
        picture=pictures.data_url(image),
        first=first,
        patch=divmod(patch, columns),
        own=weights.flat[patch],
        ends=FUSION_SCALE,
    )


def causes_pane(focus: Focus, causes: Causes, without_selection: np.ndarray | None) -> str:
    recording = focus.track.recording
    step = recording[causes.step]
    colors = np.where(causes.regions[..., None] > 0, palette.FAILURE, palette.SUCCESS).astype(np.uint8)
    image = pictures.tinted(pictures.enlarged(step.rgb), colors, np.sqrt(abs(causes.regions)))
    strongest = [
        x for x in np.argsort(-abs(causes.frames))[:LISTED_FRAMES].tolist() if abs(causes.frames[x]) >= 0.005
    ]
    thumbnails = (pictures.data_url(pictures.enlarged(recording[frame].rgb, 160)) for frame in strongest)
    return render(
        "why.causes",
        action=ACTION_NAMES[causes.action],
        probability=causes.probability,
        words=zip(step.instruction.split(), causes.words, strict=True),
        picture=pictures.data_url(image),
        regions=causes.regions,
        frames=list(zip(strongest, causes.frames[strongest], thumbnails, strict=True)),
        selection=focus.selection.name,
        selection_fall=None
        if without_selection is None
        else causes.probability - without_selection[causes.action],
    )


def _chosen(explanation: Explanation, look: Look) -> np.ndarray:
    """(layers, heads) bool. A choice that this model lacks stands for all."""
    layer, head = np.indices(explanation.shares.shape[1:3])
    chosen = ((layer == look.layer) | (look.layer is None)) & ((head == look.head) | (look.head is None))
    return chosen | ~chosen.any()
