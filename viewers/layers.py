"""The layers of the 3D view: what each is called, where it comes from, and what to record to get it."""

from dataclasses import dataclass
from typing import Literal

from ..recordings.schema import Decision, Step


@dataclass(frozen=True)
class Layer:
    name: str
    label: str
    source: Literal["estimated", "ground truth"]
    needs: str
    on: bool = True
    is_detail: bool = False  # its switch is in the Geometry pane, and not under the view


LAYERS = (
    Layer("reconstruction", "Reconstruction", "estimated", "depth and an estimated camera pose"),
    Layer("estimated-path", "Path", "estimated", "an estimated camera pose"),
    Layer("actions", "Actions", "estimated", "action probabilities and a pose"),
    Layer("goal", "Goal", "estimated", "tokens with their points"),
    Layer("attention", "Attention", "estimated", "attention and tokens with their points"),
    Layer("kept", "Kept", "estimated", "tokens with their points"),
    Layer("pruned", "Pruned", "estimated", "tokens with their points", on=False),
    Layer("voxels", "Voxels", "estimated", "tokens with their points", on=False),
    Layer("occupancy", "Occupancy", "estimated", "depth and an estimated camera pose", on=False),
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


def present(step: Step) -> dict[str, bool]:
    """Which layers, and which pictures, this step holds the data for."""
    decision = step.decision or Decision()
    posed, tokens = decision.agent_from_camera is not None, decision.tokens is not None
    return dict.fromkeys(
        ("goal", "kept", "pruned", "voxels", "past", "global-points", "seen-people"), tokens
    ) | {
        "camera": step.rgb is not None,
        "depth": decision.depth_m is not None,
        "reconstruction": posed and decision.depth_m is not None,
        "occupancy": posed and decision.depth_m is not None,
        "estimated-path": posed,
        "cameras": posed,
        "true-points": step.truth is not None,
        "actions": decision.action_probs is not None and (posed or step.truth is not None),
        "attention": tokens and decision.attention is not None,
        "true-path": step.truth is not None,
        "people": step.truth is not None and step.truth.people is not None,
    }
