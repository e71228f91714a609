"""The panels that are text and small marks, as HTML."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..recordings.runs import Moment
from ..recordings.schema import SHARES, Action, Decision, Fate, Step
from . import palette, pictures
from .focus import Focus
from .provenance import provenance
from .templates import render
from .track import DRIFT, Track, finite, planned_actions

INSPECTED_TOKENS = 5
MOST_REPLY = 2000  # characters
ACTION_NAMES = ("stop", "forward", "left", "right")
FATES = {
    Fate.WINDOW: ("in window", "Its frame is in the sliding window"),
    Fate.REPRESENTS_VOXEL: ("holds voxel", "Kept: it represents its voxel"),
    Fate.KEPT_BY_SMOOTHING: ("smoothed in", "Kept by temporal smoothing"),
    Fate.KEPT_BY_COMPLETION: ("completes", "Kept to complete a sparse frame"),
    Fate.DISPLACED: ("displaced", "Pruned: another token represents its voxel"),
    Fate.COVERED_BY_FINER: ("covered", "Pruned: its voxel holds a token seen from closer"),
    Fate.SMOOTHED_AWAY: ("smoothed out", "Pruned by temporal smoothing"),
    Fate.OVER_BUDGET: ("over budget", "Pruned: memory was full"),
    Fate.NO_DEPTH: ("no depth", "Pruned: it has no valid depth"),
    Fate.REMOVED: ("removed", "Removed by hand, in this branch"),
    Fate.RESTORED: ("restored", "Restored by hand, in this branch"),
    Fate.SAMPLED: ("sampled", "Kept: uniform sampling takes its frame"),
    Fate.MASKED_IN: ("kept", "Kept, by the agent's own mask"),
    Fate.MASKED_OUT: ("pruned", "Pruned, by the agent's own mask"),
    Fate.POOLED: ("pooled", "Pooled with its quarter of the frame into one token"),
    Fate.SKIPPED: ("skipped", "Pruned: uniform sampling skips its frame"),
}


def step_panels(focus: Focus, plot: str, moments: Sequence[Moment] = ()) -> dict[str, str]:
    """HTML by element id. `moments` join the recording's own events on the timeline."""
    track, step, decision, plots = focus.track, focus.step, focus.decision, focus.track.plots()
    legend = [
        (line, palette.css(palette.of_line(line)), track.signals[step.index].get((plot, line)))
        for line in plots.get(plot, ())
    ]
    return {
        "plots": render("panels.plots", names=plots or [plot], chosen=plot),
        "plot-legend": render("panels.legend", lines=legend),
        "decided-on": "" if focus.decided_on is step else f"decided on step {focus.decided_on.index}",
        "words": words(step, decision),
        "shares": render("panels.shares", parts=_shares(focus)),
        "actions": actions(step, decision),
        "figures": render("panels.figures", items=_figures(focus)),
        "tokens": render("panels.tokens", rows=most_attended_rows(focus, INSPECTED_TOKENS)),
        "marks": _map_marks(focus),
        "events": timeline([*track.events, *moments], len(track) - 1),
    } | provenance(focus)


def timeline(moments: Sequence[Moment], last: int) -> str:
    """The marks above a slider that runs from step 0 to `last`."""
    marks = {(each.step, each.kind): each for each in moments if each.kind != "end"}
    return render("panels.events", moments=marks.values(), last=max(last, 1))


def map_backdrop(track: Track, plan: pictures.FloorPlan | None) -> dict[str, Any]:
    """The map's picture, and its x, z, width and length in metres. Without a plan it holds both paths."""
    if plan is not None:
        return {"bounds": plan.bounds, "plan": plan.url}
    paths = np.vstack([track.true_path(len(track)), track.estimated_path(len(track))])[:, ::2]
    low, high = (paths.min(axis=0), paths.max(axis=0)) if len(paths) else np.zeros((2, 2))
    return {"bounds": [*map(float, low - 2), *map(float, high - low + 4)], "plan": ""}


def words(step: Step, decision: Decision) -> str:
    attention = decision.attention
    if attention is None or not attention.words:
        return render("panels.plain_words", text=step.instruction, shadeable=attention is not None)
    strengths = palette.strengths(attention.word_weights, palette.word_scale)
    colors = [palette.css(tuple(color)) for color in palette.attention_colors(strengths)]
    return render(
        "panels.words", items=zip(attention.words, attention.word_weights, strengths, colors, strict=False)
    )


def _shares(focus: Focus) -> dict[str, float]:
    """How attention divides between the kinds of token."""
    attention = focus.decision.attention
    if attention is None or focus.decision.tokens is None:
        return {}
    in_window = focus.track.recording.fates(focus.step.index) == Fate.WINDOW.value  # even in the lab
    return dict(zip(SHARES, attention.shares(in_window), strict=True))


def actions(step: Step, decision: Decision) -> str:
    probs = decision.action_probs
    overruled = None not in (step.action, decision.action) and step.action != decision.action
    known = step.action is not None and step.action in list(Action)
    return render(
        "panels.actions",
        chunk=[] if probs is None else [*zip(planned_actions(decision), probs.tolist(), strict=True)][:4],
        names=ACTION_NAMES,
        taken=ACTION_NAMES[step.action or 0] if known else None,
        overruled=overruled,
        suggested=ACTION_NAMES[decision.action] if decision.action is not None and not known else None,
        reply=decision.reply and decision.reply[:MOST_REPLY],
        decided_at=decision.decided_at,
    )


def _figures(focus: Focus) -> list[tuple[str, str, str]]:
    """A label, a value and a unit for each number that the step has."""
    figures, decision = [], focus.decision
    if (pooled := focus.pooled_weights) is not None:
        read = pooled.size + 2 * (focus.frame_size + 1)  # RGB and depth, each with a context token
        figures.append(("Tokens read", f"{read:,}", f"of {2 * focus.frame_size * len(pooled):,}"))
    elif decision.tokens is not None:
        figures.append(("Tokens kept", f"{focus.kept.sum():,}", f"of {focus.kept.size:,}"))
    if (milliseconds := decision.scalars.get("decide_ms")) is not None:
        figures.append(("Decision", f"{milliseconds:,.0f}", "ms"))
    if decision.velocity:
        speed, turn = decision.velocity
        figures.append(("Velocity", f"{speed:.2f}", f"m/s, {np.degrees(turn):+.0f}°/s"))
    elif (leg := decision.scalars.get("leg")) is not None:
        figures.append(("Believed leg", f"{leg:.0f}", ""))
    if (error_m := focus.track.signals[focus.step.index].get((DRIFT, "error"))) is not None:
        figures.append(("Position error", f"{error_m:.2f}", "m"))
    return figures


def most_attended_rows(focus: Focus, count: int) -> list[dict[str, Any]]:
    return token_rows(focus, focus.attended[:count])


def token_rows(focus: Focus, ids: np.ndarray) -> list[dict[str, Any]]:
    """What a list says of each token."""
    recording, rows = focus.track.recording, []
    for token in ids.tolist():
        frame, patch = divmod(token, focus.frame_size)
        rgb = recording[frame].rgb
        rows.append(
            {
                "id": token,
                "picture": rgb is not None
                and pictures.data_url(pictures.token_crop(rgb, recording.token_grid, patch)),
                "label": focus.label(token),
                "frame": frame,
                "fate": FATES[Fate(focus.census.fates[token])],
                "is_kept": focus.kept[token],
                "weight": focus.weights[token],
                "strength": palette.strengths(focus.weights[token]),
                "is_goal": token == focus.decision.goal_token,
                "is_selected": token == focus.selection.token,
            }
        )
    return rows


def _map_marks(focus: Focus) -> str:
    track, step, selection = focus.track, focus.step, focus.selection
    truth, header = step.truth, track.recording.header

    def places(token: int | None) -> np.ndarray:
        return finite(focus.points[[] if token is None else [token]])

    return render(
        "panels.marks",
        reference=np.array(header.reference_path).reshape(-1, 3),
        true_goal=header.goal_position,
        relatives=focus.relatives,
        trajectories=focus.trajectories,
        true_path=track.true_path(step.index),
        estimated_path=track.estimated_path(step.index),
        people=[] if truth is None or truth.people is None else truth.people,
        goals=places(focus.decision.goal_token),
        picked=places(selection.token),
        outline=[] if selection.corners is None else selection.corners[[0, 1, 1, 0, 0], 0, [0, 0, 1, 1, 0]],
        true_pose=truth and (truth.position, truth.heading),
        estimated_pose=track.estimated_pose(step),
    )
