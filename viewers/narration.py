"""What the agent is doing, in plain words. Every part is read from its outputs at that step."""

import numpy as np

from ..recordings.schema import Action
from . import palette
from .focus import Focus

DOING = {
    Action.STOP: "Stopping",
    Action.FORWARD: "Walking forward",
    Action.LEFT: "Turning left",
    Action.RIGHT: "Turning right",
}
UNSURE_BELOW, MOST_WORDS, LEAST_STRENGTH = 0.6, 4, 0.5


def narrate(focus: Focus) -> str:
    step, decision = focus.step, focus.decision
    action = decision.action if step.action is None else step.action
    if action not in list(Action):
        return ""
    if decision.action not in (None, action):
        return f"{DOING[Action(action)]}, as the driver chose."
    line = (
        DOING[Action(action)]
        if step.action is not None or focus.track.recording.header.simulator
        else f"It suggests {DOING[Action(action)].lower()}"
    )
    goal, pose = decision.goal_token, focus.track.pose(step)
    if (
        goal is not None
        and pose
        and action != Action.STOP
        and decision.tokens
        and decision.tokens.labels is not None
    ):
        distance_m = np.linalg.norm((focus.points[goal] - pose[0])[::2])
        line += f", heading for what it takes for the {focus.label(goal)}, {distance_m:.1f} m away"
    if decision.action_probs is not None and decision.action_probs[0].max() < UNSURE_BELOW:
        line += ", though it is unsure"
    if (attention := decision.attention) and attention.words:
        top = np.sort(np.argsort(-attention.word_weights)[:MOST_WORDS])
        strong = top[palette.strengths(attention.word_weights[top], palette.word_scale) > LEAST_STRENGTH]
        words = " ".join(attention.words[index].strip(".,;!?") for index in strong)
        line += f". It attends most to “{words}”" * bool(words)
    return line + "."
