"""What presentation mode says: a line on the step, and at the last one how it all ended."""

from contextlib import suppress

from ..episodes.diagnosis import outcome
from ..recordings.errors import NavLensError
from ..viewers.focus import Focus
from ..viewers.narration import narrate
from ..viewers.templates import render
from .family import Member
from .library import DEMOS, GALLERY

ENDINGS = {
    "stop": ("", "It says it has arrived."),
    "gave_up": ("no", "It gave up: it could not find that."),
    "max_steps": ("no", "It ran out of steps."),
    "user": ("", "It was stopped."),
}


def story(member: Member, focus: Focus, stop_reason: str | None) -> str:
    recording, verdict, text, note = member.recording, "", "", ""
    if focus.step.index == len(recording) - 1 and stop_reason in ENDINGS:
        verdict, text = ENDINGS[stop_reason]
        with suppress(NavLensError):  # without its world there is only the agent's word
            if stop_reason == "stop" and (goal := member.inquiry.world.goal) is not None:
                ending = outcome(member.inquiry.world, recording, goal)
                verdict, word = ("yes", "Arrived") if ending.succeeded else ("no", "Missed")
                text = f"{word}: it stopped {ending.distance_m:.1f} m from the goal."
        if any(each.kind == "contact" for each in focus.track.events):
            text += " It touched a person on the way."
        note = GALLERY[DEMOS.index(recording.path)].get("cause", "") if recording.path in DEMOS else ""
    return render("panels.story", line=narrate(focus), verdict=verdict, outcome=text, note=note)
