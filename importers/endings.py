"""Why each episode ended, where the files leave that to be worked out from the numbers of steps."""

from collections import Counter

from ..recordings.runs import Run
from .results import POSITIONS, STREAM
from .vlnce import MAX_STEPS

JANUS_STEPS = 400
MIN_PILE = 5


def infer_endings(run: Run) -> None:
    if run.format == POSITIONS:
        for result in run.results:
            if result.steps is None and result.path:
                result.steps = len(result.path) - 1
    counts = Counter(result.steps for result in run.results if result.steps)
    if not counts:
        return
    most = max(counts)
    longest = [result for result in run.results if result.steps == most and not result.stop_reason]
    failed = [result for result in longest if not (result.metrics.get("sr") or result.metrics.get("arrived"))]
    if run.format == STREAM and most in (JANUS_STEPS, JANUS_STEPS + 1):
        reason = "forced"
    elif abs(most - MAX_STEPS) <= 1:
        reason = "max_steps"
    elif (
        len(counts) > 2
        and len(longest) == len(failed) >= max(MIN_PILE, 3 * counts[most - 1])
        and failed[0].metrics
    ):
        reason = "max_steps"
        run.warnings.append(
            f"No episode took more than {most} steps, and all {len(failed)} that took {most} failed, "
            "so that is taken to be the step limit."
        )
    else:
        return
    for result in failed:
        result.stop_reason = reason
