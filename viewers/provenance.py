"""The chips that say where a step's depth, pose, tokens and actions come from."""

from .focus import Focus
from .templates import render

Chip = tuple[str, str, str]  # its text, its kind and its tooltip
ESTIMATED: Chip = "estimated", "estimated", ""
RECORDED: Chip = "recorded", "", ""
UNTRAINED: Chip = "outside its training", "doubt", "Our weights know only the built-in homes."
SIMULATED: Chip = (
    "simulated",
    "chip",
    "No model saw these tokens. This is what pruning would make of the frames.",
)
NO_SPACE = "Record a pose to see the path here, and depth too for a reconstruction."


def provenance(focus: Focus) -> dict[str, str]:
    """HTML by element id."""
    recording, decision = focus.track.recording, focus.decision
    header = recording.header
    swapped = [change for change in header.changes if change.step <= focus.step.index]
    depth = RECORDED if header.depth_source == "recorded" else ESTIMATED
    is_true = any(x.true_depth for x in swapped) or (depth == RECORDED and bool(header.simulator))
    has_choice = decision.action is not None and (
        decision.action_probs is not None or focus.step.action is None
    )
    chips = {
        "depth-source": [("ground truth", "truth", "") if is_true else depth],
        "tokens-source": [SIMULATED if header.simulated_tokens else ESTIMATED],
        "actions-source": [ESTIMATED if has_choice else RECORDED]
        + [UNTRAINED] * ("actions" in header.outside_training),
        "pose-source": [("given its true pose", "truth", "")] * any(x.true_pose for x in swapped)
        + _space(focus),
    }
    if decision.depth_m is None:
        chips["depth-source"] = []
    if decision.tokens is None:
        chips["tokens-source"] = []
    if decision.action is None and focus.step.action is None:
        chips["actions-source"] = []
    html: dict[str, str] = {name: render("panels.chips", items=items) for name, items in chips.items()}
    return html | {"no-space": render("panels.text", text=header.geometry_note or NO_SPACE)}


def _space(focus: Focus) -> list[Chip]:
    recording, index = focus.track.recording, focus.step.index
    header, chips = recording.header, []
    if focus.decision.depth_m is not None and focus.step.truth and not recording.has_estimated_poses:
        chips.append(("true poses", "truth", "") if header.simulator else ("recorded poses", "", ""))
    elif "odometry" in header.estimators:
        chips.append(("odometry", "estimated", header.estimators))
    if "geometry" in header.outside_training:
        chips.append((f"DGFM, {UNTRAINED[0]}", *UNTRAINED[1:]))
    lost = [each.step for each in focus.track.events if each.kind == "lost" and each.step <= index]
    if lost:
        text = "tracking lost" if lost[-1] == index else f"tracking was lost at step {lost[-1]}"
        chips.append((text, "doubt", "What follows a loss may not line up with what came before it."))
    return chips + [("simulated pruning", *SIMULATED[1:])] * header.simulated_tokens
