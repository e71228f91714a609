"""Puts each failure in one group, and finds the step at which it went wrong."""

from dataclasses import dataclass

from ..recordings.runs import Result
from .walks import FAR_M, LOOP_M, LOOP_SHARE, OFF_M, PLACE_M, STUCK_STEPS, Walk

FLOOR_M = 1.5
DIRECT_SHARE = 0.7


@dataclass(frozen=True)
class Group:
    label: str
    rule: str


# A failure belongs to the first of these that fits it.
GROUPS = {
    "gave_up": Group("Gave up", "The agent stopped because it could not find the goal."),
    "hit_person": Group(
        "Hit a person",
        "It arrived, but collided more often than HA-VLN allows (walls count too); or it ran out of steps, "
        f"touching a person in the last {STUCK_STEPS}.",
    ),
    "unreachable": Group("No way to the goal", "Its final distance to the goal is infinite."),
    "never_stopped": Group(
        "Did not stop at the goal", "It ended within the success distance without a stop."
    ),
    "reached_and_left": Group(
        "Reached the goal and left", "It came within the success distance, and ended outside it."
    ),
    "forced_stop": Group(
        "Forced stop or unparsed reply",
        "The evaluator stopped it, as the file says or at JanusVLN's 400 steps.",
    ),
    "stuck": Group(
        "Stuck", f"It stayed within {PLACE_M:g} m of one place for its last {STUCK_STEPS}+ steps."
    ),
    "stopped_at_start": Group(
        "Stopped at the start",
        "It stopped without moving. StreamVLN and JanusVLN also stop when they cannot parse a reply.",
    ),
    "loop": Group(
        "Loop",
        f"It passed a place again, not the other way, after {LOOP_M:g}+ m of walking: at its end, or over "
        f"{LOOP_SHARE:.0%} or more of its walk.",
    ),
    "wrong_floor": Group(
        "Wrong floor", f"It ended {FLOOR_M:g}+ m above or below both the goal and where it left the route."
    ),
    "wrong_turn": Group(
        "Wrong turn",
        f"It strayed {OFF_M:g}+ m from the rest of the reference path and got no farther along it, or it "
        f"strayed {FAR_M:g}+ m.",
    ),
    "out_of_steps": Group("Out of steps", "It reached the step limit."),
    "stopped_short": Group(
        "Stopped short",
        f"It stopped on the reference path before the goal. Without a path: {DIRECT_SHARE:.0%}+ of the "
        "distance that it walked brought it closer.",
    ),
    "stopped_near": Group("Near miss", "It stopped within twice the success distance."),
    "wrong_way": Group("Went the wrong way", "It ended farther from the goal than it began."),
    "stopped_far": Group("Stopped far away", "It stopped beyond twice the success distance."),
    "unexplained": Group("Unexplained", "The files give no final distance to the goal."),
}


def diagnose(result: Result) -> tuple[str | None, int | None]:
    """A key of `GROUPS` and the step to look at first. Both are None unless it is known to have failed."""
    if result.best("sr") != 0:
        return None, None
    if not result.path:
        return _by_ending(result) or _by_scores(result), None
    walk = Walk(result.path)
    departure = walk.departure(result.reference) if result.reference else None
    group = _by_ending(result) or _by_shape(result, walk, departure) or _by_scores(result)
    if departure is None:
        departure = walk.loop if walk.stuck is None else walk.stuck
    return group, last_step(result) if departure is None else departure


def last_step(result: Result) -> int:
    """The step of the last action. A path may hold one more position: where that action led."""
    return min((count for count in (len(result.path), result.steps) if count), default=1) - 1


def _by_ending(result: Result) -> str | None:
    final_m = result.best("ne")
    if result.stop_reason == "gave_up":
        return "gave_up"
    touched_late = bool(result.contacts) and result.contacts[-1] >= len(result.path) - STUCK_STEPS
    if result.metrics.get("arrived") or (touched_late and result.stop_reason == "max_steps"):
        return "hit_person"
    if result.unreachable:
        return "unreachable"
    if final_m is not None and final_m < result.success_m and result.best("osr") != 0:
        return "never_stopped"
    if result.best("osr"):
        return "reached_and_left"
    return "forced_stop" if result.stop_reason in ("forced", "unparsed") else None


def _by_shape(result: Result, walk: Walk, departure: int | None) -> str | None:
    if walk.stuck is not None:
        return "stuck"
    if walk.loop is not None:
        return "loop"
    if departure is not None:
        goal = result.reference[-1] if result.goal is None else result.goal
        heights = (goal[1], walk.path[departure, 1])
        return "wrong_floor" if min(abs(walk.path[-1, 1] - y) for y in heights) >= FLOOR_M else "wrong_turn"
    on_route = result.reference and len(walk.points) > 1 and result.stop_reason != "max_steps"
    return "stopped_short" if on_route else None


def _by_scores(result: Result) -> str:
    final_m, walked_m, shortest_m = result.best("ne"), result.best("tl"), result.shortest_m
    if walked_m is not None and walked_m < PLACE_M and (result.steps or 0) >= STUCK_STEPS:
        return "stuck"
    if result.stop_reason == "max_steps":
        return "out_of_steps"
    if walked_m == 0 or (walked_m is None and result.steps in (0, 1)):
        return "stopped_at_start"
    if final_m is None:
        return "unexplained"
    if walked_m and shortest_m and shortest_m - final_m >= DIRECT_SHARE * walked_m:
        return "stopped_short"
    if final_m < 2 * result.success_m:
        return "stopped_near"
    return "wrong_way" if shortest_m and final_m > shortest_m else "stopped_far"
