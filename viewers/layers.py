"""The layers of the 3D view: what each is called, where it comes from, and what to record to get it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..recordings.recording import Recording
from ..recordings.schema import Decision, Step
from .track import planned_actions


@dataclass(frozen=True)
class Layer:
    name: str
    label: str
    source: Literal["estimated", "ground truth"]
    needs: str
    on: bool = True
    is_detail: bool = False  # its switch is in the Geometry pane, and not under the view


LAYERS = (
    Layer("reconstruction", "Reconstruction", "estimated", "depth and a pose"),
    Layer("estimated-path", "Path", "estimated", "an estimated camera pose"),
    Layer("actions", "Actions", "estimated", "action probabilities and a pose"),
    Layer("goal", "Goal", "estimated", "tokens with their points"),
    Layer("attention", "Attention", "estimated", "attention and tokens with their points"),
    Layer("kept", "Kept", "estimated", "tokens with their points"),
    Layer("pruned", "Pruned", "estimated", "tokens with their points", on=False),
    Layer("voxels", "Voxels", "estimated", "tokens with their points", on=False),
    Layer("occupancy", "Occupancy", "estimated", "depth and a pose", on=False),
    Layer("seen-people", "People", "estimated", "depth, a pose and labelled tokens", is_detail=True),
    Layer("cameras", "Past cameras", "estimated", "an estimated camera pose", on=False, is_detail=True),
    Layer(
        "global-points", "DGFM's global points", "estimated", "a simulated DyGeoVLN", on=False, is_detail=True
    ),
    Layer(
        "true-points", "This frame's points", "ground truth", "a simulated episode", on=False, is_detail=True
    ),
    Layer("true-path", "Path", "ground truth", "position and heading"),
    Layer("people", "People", "ground truth", "people's positions"),
    Layer("plan", "Floor plan", "ground truth", "a pose in a built-in or uploaded scene"),
)


def present(recording: Recording, step: Step) -> dict[str, bool]:
    """Which layers, and which pictures, this step holds the data for."""
    decision = step.decision or Decision()
    posed, tokens = recording.has_estimated_poses, decision.tokens is not None
    has_space = (posed or step.truth is not None) and decision.depth_m is not None
    has_points = decision.tokens is not None and (has_space or np.isfinite(decision.tokens.points).any())
    is_ours, attention = recording.header.is_small_dygeovln and tokens, decision.attention
    is_pooled = attention is not None and attention.pooled_weights is not None
    return dict.fromkeys(("kept", "pruned", "voxels"), bool(has_points)) | {
        "past": tokens,
        "pruned-past": tokens and not is_pooled,
        "pooled-past": is_pooled,
        "trajectories": decision.trajectories is not None,
        "goal": is_ours,
        "global-points": is_ours,
        "seen-people": is_ours,
        "camera": step.rgb is not None,
        "depth": decision.depth_m is not None,
        "reconstruction": has_space,
        "occupancy": has_space,
        "estimated-path": posed,
        "cameras": posed,
        "true-points": step.truth is not None,
        "actions": bool(planned_actions(decision)) and (posed or step.truth is not None),
        "attention": bool(has_points) and decision.attention is not None,
        "patch-attention": tokens and decision.attention is not None,
        "true-path": step.truth is not None,
        "people": step.truth is not None and step.truth.people is not None,
    }
