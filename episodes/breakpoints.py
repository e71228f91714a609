"""The moments at which a live run can pause, once the agent has decided and before it acts."""

import math
from collections.abc import Set

from ..analysis.walks import LOOP_M, PLACE_M
from ..recordings.geometry import wrap
from ..recordings.recording import Recording
from ..recordings.schema import Action, Step

LOW_CONFIDENCE = 0.5
LONG_STAY_STEPS = 36  # more than it takes to look around once
# By name: the label of its switch, and what the page says when it pauses.
BREAKPOINTS = {
    "collision": ("a collision", "it bumped into something"),
    "confidence": ("low confidence", f"no action has a probability of {LOW_CONFIDENCE:.0%}"),
    "loop": ("a loop", "it has been here before, facing this way"),
    "stop": ("an imminent stop", "it is about to stop"),
}


def breakpoint_hit(recording: Recording, names: Set[str]) -> str | None:
    """The first of these that the newest step meets. One that lasts counts only where it begins."""
    last = len(recording) - 1
    for name in BREAKPOINTS:
        if name in names and _holds(name, recording, last):
            is_fresh = name == "stop" or last == 0 or recording.without_image(last).instructed
            if is_fresh or not _holds(name, recording, last - 1):
                return name
    return None


def _holds(name: str, recording: Recording, index: int) -> bool:
    step = recording.without_image(index)
    truth, decision = step.truth, step.decision
    if name == "collision":
        return truth is not None and (truth.collided or truth.touched_person)
    if name == "loop":
        return _is_loop(recording, step)
    if name == "stop":
        return decision is not None and decision.action == Action.STOP
    probs = decision and decision.action_probs
    return probs is not None and probs[0].max() < LOW_CONFIDENCE


def _is_loop(recording: Recording, step: Step) -> bool:
    """Whether it has stood here and faced this way under this instruction, a circuit or a long stay ago."""
    now, index, walked_m = step.truth, step.index, 0.0
    while step.index and not step.instructed:
        later, step = step.truth, recording.without_image(step.index - 1)
        if not (now and later and (then := step.truth)):
            return False
        walked_m += math.dist(later.position, then.position)
        is_long_ago = walked_m >= LOOP_M or index - step.index > LONG_STAY_STEPS
        is_here = math.dist(then.position, now.position) < PLACE_M
        if is_long_ago and is_here and abs(wrap(then.heading - now.heading)) < math.radians(20):
            return True
    return False
