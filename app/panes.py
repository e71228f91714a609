"""The focus of a frame, and the open pane of the "Ask why" drawer as HTML by element id."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..episodes.lab import tallies
from ..recordings.errors import NavLensError
from ..recordings.explanations import Explanation
from ..recordings.schema import Fate, Step, is_kept
from ..viewers import attention_pane, geometry_pane, panels, pictures
from ..viewers.focus import Focus, Look
from ..viewers.occupancy import Slice
from ..viewers.selection_pane import selection_pane
from ..viewers.templates import render
from ..viewers.track import Track
from .family import Member
from .inquiry import Inquiry
from .selecting import choices, select
from .status import ENDINGS

MASKS = {
    "recorded": "As recorded",
    "lab": "These settings",
    "uniform": "Uniform frames",
    "grid": "Fixed grid",
}


def focus_on(member: Member, track: Track, index: int, look: Look, is_still: bool) -> Focus:
    """Replays are asked for only while the cursor `is_still`."""
    inquiry, focus = member.inquiry, Focus.plain(track, index, look)
    if focus.frame_size and (look.pane or inquiry.pick[0] or inquiry.lab_settings or "voxels" in look.layers):
        with suppress(NavLensError):  # the lab's pane says why
            mask = look.mask if look.pane == "lab" else "lab" if inquiry.lab_settings else "recorded"
            focus = replace(focus, census=inquiry.census(index, mask))
    wants_heads = look.pane == "attention" and look.probe == "heads" and attention_pane.heads_name(look)
    if is_still and "global-points" in look.layers:
        _explain(inquiry, index)
    if wants_heads and (found := explanation(inquiry, index)):
        decision = replace(focus.decision, attention=attention_pane.chosen_attention(found, look))
        focus = replace(focus, step=replace(focus.step, decision=decision))
    with suppress(NavLensError):  # an object of a scene that cannot be loaded is not on offer
        focus = replace(focus, selection=select(inquiry, focus))
    return replace(focus, relatives=member.relatives())


def explanation(inquiry: Inquiry, index: int) -> Explanation | None:
    return inquiry.answers["heads"][1] if inquiry.knows("heads", index) else None


def panes(member: Member, focus: Focus, cells: Slice | None, is_still: bool) -> dict[str, str]:
    inquiry, look = member.inquiry, focus.look
    is_head = look.pane == "attention" and look.probe == "heads" and explanation(inquiry, focus.step.index)
    is_simulated = bool(inquiry.lab_settings) or (
        look.pane == "lab" and (look.mask != "lab" or not inquiry.is_pruned_by_us)
    )
    parts: dict[str, str] = {
        "which-heads": render("why.chip", text=attention_pane.heads_name(look) if is_head else ""),
        "which-mask": render("why.chip", text="simulated in the lab" * is_simulated),
    }
    try:
        if look.pane in ("selection", "attention", "lab") and not focus.frame_size:
            parts[f"{look.pane}-body"] = render("panels.missing", what="tokens and attention")
        elif look.pane == "selection":
            parts |= {
                "things": render("why.things", groups=choices(inquiry)),
                "selection-body": selection_pane(focus),
            }
        elif look.pane == "attention":
            parts["attention-body"] = _attention(inquiry, focus, is_still)
        elif look.pane == "geometry":
            parts["geometry-body"] = _errors(inquiry, focus)
            parts["slice"] = geometry_pane.slice_pane(focus, cells) if cells else ""
        elif look.pane == "lab":
            parts |= _lab(inquiry, focus)
        elif look.pane == "what-if":
            parts |= _what_if(member, focus)
    except NavLensError as error:
        parts[f"{look.pane}-body"] = render("why.note", text=str(error))
    parts["job"] = render("why.job", job=inquiry.background.job, warnings=inquiry.warnings)
    return parts


def _explain(inquiry: Inquiry, index: int) -> str:
    return inquiry.ask(
        "heads", index, "The replay", lambda job: inquiry.explainer.explain(index, job.progress)
    )


def _attention(inquiry: Inquiry, focus: Focus, is_still: bool) -> str:
    """The latest answer stays on screen, dimmed, until that for the cursor comes."""
    index, probe, ids = focus.step.index, focus.look.probe, focus.selection.ids
    kind, refusal, selected = "causes" if probe == "causes" else "heads", "", (index, ids.tobytes())
    if is_still and kind == "heads":
        refusal = _explain(inquiry, index)
    elif is_still:
        refusal = inquiry.ask(
            kind, index, "The replay", lambda job: inquiry.explainer.causes(index, job.progress)
        )
        if len(ids) and inquiry.knows(kind, index):
            inquiry.ask(
                "without",
                selected,
                "The replay",
                lambda job: inquiry.explainer.without(index, ids, job.progress),
            )
    if refusal or kind not in inquiry.answers:
        waiting = "The agent is walking there again, as the recording holds only its mean attention."
        return render("why.note", text=refusal or (waiting if is_still else "Pause to look into a step."))
    step, answer = inquiry.answers[kind]
    if probe == "causes":
        without = (
            inquiry.answers["without"][1] if step == index and inquiry.knows("without", selected) else None
        )
        html = attention_pane.causes_pane(focus, answer, without)
    elif probe == "fusion":
        html = attention_pane.fusion_pane(focus, answer)
    else:
        html = attention_pane.heads_pane(answer, focus.look)
    return render("why.answer", html=html, step=step, is_stale=step != index)


def _errors(inquiry: Inquiry, focus: Focus) -> str:
    try:
        return geometry_pane.errors_pane(focus, inquiry.world.view(focus.step.index).depth_m, "")
    except NavLensError as error:
        return geometry_pane.errors_pane(focus, None, f"There is no true depth. {error}")


def _lab(inquiry: Inquiry, focus: Focus) -> dict[str, str]:
    index, recording = focus.step.index, inquiry.recording
    if not np.isfinite(recording.token_points(index)).any():
        raise NavLensError("The lab prunes tokens by where they lie, so it needs depth and a pose.")
    fates = {mask: inquiry.census(index, mask).fates for mask in MASKS}
    past = (fates["lab"] != Fate.WINDOW) | (fates["recorded"] != Fate.WINDOW)  # either may not prune at all
    counts = tallies(
        {mask: is_kept(each) for mask, each in fates.items()}, recording.token_points(index), past
    )
    question = index, *inquiry.lab_settings.items()
    decisions = {}
    if inquiry.knows("decision", question):
        both = {"As recorded": focus.decision, "These settings": inquiry.answers["decision"][1]}
        decisions = {name: panels.actions(Step(index), decision) for name, decision in both.items()}
    return {
        "lab-form": render(
            "why.lab_form", settings=inquiry.settings(), key=f"{id(inquiry)} {inquiry.lab_resets}"
        ),
        "lab-body": render(
            "why.lab",
            counts=counts,
            past=int(past.sum()),
            names=MASKS,
            mask=focus.look.mask,
            decisions=decisions,
            step=index,
            is_changed=bool(inquiry.lab_settings),
            has_agent=recording.header.simulator == "navlens" and recording.header.is_small_dygeovln,
        ),
    }


def _what_if(member: Member, focus: Focus) -> dict[str, str]:
    inquiry, index, ids = member.inquiry, focus.step.index, focus.selection.ids
    kept = int(is_kept(member.recording.fates(index))[ids].sum())
    beside = member.branches[-1] if member.branches else member.parent

    def row(each: Member) -> dict[str, Any]:
        recording = each.recording
        return {
            "key": id(each),
            "change": recording.header.changes[-1],
            "ending": f"{ENDINGS.get(recording.stop_reason, 'ended')} at step {len(recording) - 1}",
            "parts_at": each.parent and recording.first_other_action(each.parent.recording),
            "outcome": each.outcome,
        }

    def picture(each: Member) -> str:
        return pictures.data_url(
            pictures.enlarged(each.recording[min(index, len(each.recording) - 1)].rgb, 240)
        )

    goal, name = member.goal()
    diagnosis = member.diagnosis
    return {
        "fork-step": str(index),
        "fork-settings": render("why.fork_settings", settings=inquiry.lab_settings),
        "fork-tokens": render(
            "why.fork_tokens", name=focus.selection.name, kept=kept, pruned=len(ids) - kept
        ),
        "what-if-body": render(
            "why.what_if",
            goal=None if goal is None else name,
            diagnosis=diagnosis,
            swaps={cause: row(each) for cause, each in diagnosis.found.items()} if diagnosis else {},
            branches=[
                row(each)
                for each in member.branches[::-1]
                if not (diagnosis and each in diagnosis.found.values())
            ],
            header=member.recording.header,
            parent=member.parent and id(member.parent),
            pair=beside
            and (picture(member), picture(beside), "newest branch" if member.branches else "original"),
            step=index,
        ),
    }
