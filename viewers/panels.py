"""The panels that are text and small marks, as HTML. The template escapes all that a recording says."""

from collections.abc import Sequence
from typing import Any

import jinja2
import numpy as np

from ..recordings.runs import Moment
from ..recordings.schema import Action, Decision, Fate, Step, is_kept
from . import palette, pictures
from .track import DRIFT, Track, planned_actions

INSPECTED_TOKENS = 5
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
}

templates = jinja2.Environment(
    loader=jinja2.PackageLoader("navlens.assets", "page"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(macro: str, **values: Any) -> str:
    """One macro of `panels.html`."""
    return str(getattr(templates.get_template("panels.html").module, macro)(**values))


def step_panels(track: Track, index: int, plot: str, moments: Sequence[Moment] = ()) -> dict[str, str]:
    """HTML by element id. `moments` join the recording's own events on the timeline."""
    step = track.recording.without_image(index)
    decision, plots = step.decision or Decision(), track.plots()
    legend = [
        (line, palette.css(palette.of_line(line)), track.signals[index].get((plot, line)))
        for line in plots.get(plot, ())
    ]
    return {
        "plots": render("plots", names=plots or [plot], chosen=plot),
        "plot-legend": render("legend", lines=legend),
        "words": _words(step, decision),
        "shares": render("shares", parts=_shares(track, index, decision)),
        "actions": _actions(step, decision),
        "figures": render("figures", items=_figures(track, index, decision)),
        "tokens": render("tokens", rows=_inspected(track, index, decision)),
        "marks": _map_marks(track, index, step),
        "events": timeline([*track.events, *moments], len(track) - 1),
    }


def timeline(moments: Sequence[Moment], last: int) -> str:
    """The marks above a slider that runs from step 0 to `last`."""
    marks = {(each.step, each.kind): each for each in moments if each.kind != "end"}
    return render("events", moments=marks.values(), last=max(last, 1))


def map_backdrop(track: Track, plan: pictures.FloorPlan | None) -> dict[str, Any]:
    """The map's picture, and its x, z, width and length in metres. Without a plan it holds both paths."""
    if plan is not None:
        return {"bounds": plan.bounds, "plan": plan.url}
    paths = np.vstack([track.true_path(len(track)), track.estimated_path(len(track))])[:, ::2]
    low, high = (paths.min(axis=0), paths.max(axis=0)) if len(paths) else np.zeros((2, 2))
    return {"bounds": [*map(float, low - 2), *map(float, high - low + 4)], "plan": ""}


def _words(step: Step, decision: Decision) -> str:
    attention = decision.attention
    if attention is None or not attention.words:
        return render("plain_words", text=step.instruction, shadeable=attention is not None)
    strengths = palette.strengths(attention.word_weights)
    colors = [palette.css(tuple(color)) for color in palette.attention_colors(strengths)]
    return render(
        "words", items=zip(attention.words, attention.word_weights, strengths, colors, strict=False)
    )


def _shares(track: Track, index: int, decision: Decision) -> dict[str, float]:
    """How attention divides between the kinds of token."""
    attention = decision.attention
    if attention is None or decision.tokens is None:
        return {}
    in_window = track.recording.fates(index)[attention.token_ids] == Fate.WINDOW
    return {
        "words": attention.word_weights.sum(),
        "window": attention.token_weights[in_window].sum(),
        "memory": attention.token_weights[~in_window].sum(),
        "other": attention.other_weight,
    }


def _actions(step: Step, decision: Decision) -> str:
    probs = decision.action_probs
    overruled = None not in (step.action, decision.action) and step.action != decision.action
    known = step.action is not None and step.action in list(Action)
    return render(
        "actions",
        chunk=[] if probs is None else [*zip(planned_actions(decision), probs.tolist(), strict=True)][:4],
        names=ACTION_NAMES,
        taken=ACTION_NAMES[step.action or 0] if known else None,
        overruled=overruled,
    )


def _figures(track: Track, index: int, decision: Decision) -> list[tuple[str, str, str]]:
    """A label, a value and a unit for each number that the step has."""
    figures = []
    if decision.tokens is not None:
        kept = is_kept(track.recording.fates(index))
        figures.append(("Tokens kept", f"{kept.sum():,}", f"of {kept.size:,}"))
    if (milliseconds := decision.scalars.get("decide_ms")) is not None:
        figures.append(("Decision", f"{milliseconds:,.0f}", "ms"))
    if (leg := decision.scalars.get("leg")) is not None:
        figures.append(("Believed leg", f"{leg:.0f}", ""))
    if (error_m := track.signals[index].get((DRIFT, "error"))) is not None:
        figures.append(("Position error", f"{error_m:.2f}", "m"))
    return figures


def _inspected(track: Track, index: int, decision: Decision) -> list[dict[str, Any]]:
    """The most attended tokens."""
    attention, recording = decision.attention, track.recording
    if attention is None or decision.tokens is None:
        return []
    fates, strengths, rows = recording.fates(index), palette.strengths(attention.token_weights), []
    for rank in np.argsort(-strengths)[:INSPECTED_TOKENS]:
        token = int(attention.token_ids[rank])
        frame, patch = divmod(token, decision.tokens.norms.size)
        source = recording[frame]
        tokens = source.decision and source.decision.tokens
        label = -1 if tokens is None or tokens.labels is None else int(tokens.labels.flat[patch])
        crop = None if source.rgb is None else pictures.token_crop(source.rgb, recording.token_grid, patch)
        rows.append(
            {
                "picture": crop and pictures.data_url(crop),
                "label": dict(enumerate(recording.header.token_labels)).get(label, f"patch {patch}"),
                "frame": frame,
                "fate": FATES[Fate(fates[token])],
                "weight": attention.token_weights[rank],
                "strength": strengths[rank],
                "is_goal": token == decision.goal_token,
            }
        )
    return rows


def _map_marks(track: Track, index: int, step: Step) -> str:
    truth, header = step.truth, track.recording.header
    goal_token = step.decision and step.decision.goal_token
    goal = None if goal_token is None else track.token_points(index)[goal_token]
    return render(
        "marks",
        reference=np.array(header.reference_path).reshape(-1, 3),
        true_goal=header.goal_position,
        true_path=track.true_path(index),
        estimated_path=track.estimated_path(index),
        people=[] if truth is None or truth.people is None else truth.people,
        goal=goal if goal is not None and np.isfinite(goal).all() else None,
        true_pose=truth and (truth.position, truth.heading),
        estimated_pose=track.estimated_pose(step),
    )
