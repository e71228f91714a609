"""Tokens in the 3D view: what is kept, their voxels, attention, the goal and the selection."""

import numpy as np
from viser.transforms import SO3

from ..recordings.geometry import transform
from . import framing, palette
from .focus import Focus
from .picking import Targets
from .reconstruction import CEILING_ABOVE_CAMERA_M
from .track import finite
from .viser_nodes import BALL, CUBE, UP, Nodes, box_edges, ring

MOST_ATTENDED = 24  # of the window's tokens, and as many again of memory's
ATTENTION_RAYS = 5
SEEN_FROM_INSIDE = 0.25  # the size of marks in the agent's own view, where they are close
SIMULATED = 0.4  # and of simulated tokens, which must not hide the footage
MAX_PRUNED = 20_000  # the newest
LIFT = 0.1 * framing.AXES[2]  # marks stand clear of the surfaces that they lie on


def draw_tokens(nodes: Nodes, focus: Focus) -> list[Targets]:
    """Returns what can be clicked."""
    track, layers, points = focus.track, focus.look.layers, focus.points
    pose = track.pose(focus.step)
    floor_y = float(pose[0][1]) if pose else 0.0
    under_cut = points[:, 1] < floor_y + track.camera_height_m + CEILING_ABOVE_CAMERA_M
    drawn, targets = [focus.selection.ids], []
    is_inside = focus.look.camera == "eye"
    scale = SEEN_FROM_INSIDE if is_inside else SIMULATED if track.recording.header.simulated_tokens else 1.0
    for name, layer, chosen, color, size_m in (
        ("kept", "kept", focus.kept & ~focus.in_window, palette.KEPT, 0.065),
        ("window", "kept", focus.in_window, palette.KEPT, 0.03),
        ("pruned", "pruned", ~focus.kept, palette.PRUNED, 0.06),
    ):
        if layer in layers:
            drawn.append(np.flatnonzero(under_cut & chosen)[-MAX_PRUNED if name == "pruned" else 0 :])
            shape = "diamond" if name == "pruned" else "circle"
            nodes.points(name, points[drawn[-1]] + LIFT, color, size_m * scale, shape)
    if "voxels" in layers:
        ids, centres, edges_m = voxels(focus, under_cut & focus.kept & ~focus.in_window)
        turn = SO3.from_matrix(track.world_from_agent[:3, :3]).wxyz
        nodes.shapes("voxels", CUBE, centres, palette.KEPT, edges_m * 0.8, turn)
        targets.append(Targets("voxel", ids, centres, edges_m * 0.55))
    if "attention" in layers:
        ids, strengths = most_attended(focus)
        radii_m = (0.03 + 0.1 * strengths) * scale
        nodes.shapes("attention", BALL, points[ids] + LIFT, palette.attention_colors(strengths), radii_m)
        if (camera := track.camera(focus.step)) is not None and not is_inside:
            rays = np.stack(np.broadcast_arrays(camera[:3, 3], points[ids[:ATTENTION_RAYS]] + LIFT), axis=1)
            nodes.lines("attention-rays", rays, palette.ATTENTION, 1.2)
        drawn.append(ids)
    if "goal" in layers and focus.decision.goal_token is not None:
        for goal in finite(focus.points[[focus.decision.goal_token]]):
            nodes.lines("goal", _pin(goal, 0.5), palette.GOAL, 3.5)
    _selection(nodes, focus)
    ids = np.concatenate(drawn)
    return [*targets, Targets("token", ids, points[ids] + LIFT)]


def most_attended(focus: Focus) -> tuple[np.ndarray, np.ndarray]:
    """Ids and their strengths on the colour scale, the strongest first."""
    order = focus.attended
    order = order[
        np.isfinite(focus.points[order]).all(axis=1) & (palette.strengths(focus.weights[order]) > 0)
    ]
    groups = (np.flatnonzero(focus.in_window[order] == side)[:MOST_ATTENDED] for side in (True, False))
    ids = order[np.sort(np.concatenate(list(groups)))]
    return ids, palette.strengths(focus.weights[ids])


def voxels(focus: Focus, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each pruning voxel that holds a chosen token: one such token, its world centre and its edge."""
    if focus.census.voxel_m is None:
        return np.empty(0, int), np.empty((0, 3)), np.empty(0)
    points = focus.track.recording.token_points(focus.step.index)
    ids = np.flatnonzero(chosen & np.isfinite(points).all(axis=1))
    edges_m = focus.census.voxel_m[ids, None]
    centres = (np.floor(points[ids] / edges_m) + 0.5) * edges_m
    _, first = np.unique(centres, axis=0, return_index=True)
    return ids[first], transform(focus.track.world_from_agent, centres[first]), edges_m[first, 0]


def _selection(nodes: Nodes, focus: Focus) -> None:
    selection = focus.selection
    marks = [np.empty((0, 2, 3))] if selection.corners is None else [box_edges(selection.corners)]
    if selection.token is not None:
        marks += [_pin(point, 0.9, corners=4) for point in finite(focus.points[[selection.token]])]
    nodes.lines("selection", np.concatenate(marks), palette.SELECTED, 3)
    is_kept = focus.kept[selection.ids]
    kept, pruned = (
        finite(focus.points[selection.ids[x]] + 1.2 * LIFT)[-MAX_PRUNED:] for x in (is_kept, ~is_kept)
    )
    nodes.points("selected-kept", kept, palette.SELECTED, 0.1, "circle")
    nodes.points("selected-pruned", pruned, palette.SELECTED, 0.05, "diamond")


def _pin(point: np.ndarray, height_m: float, corners: int = 24) -> np.ndarray:
    head = point + UP * height_m
    return np.concatenate(
        [[(point, head)], ring(head + 0.18 * framing.AXES[1], 0.18, framing.AXES[1], corners)]
    )
