"""Which single swap rescues a failed episode? Each answer is a branch that was run to its end."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..recordings.errors import NavLensError
from ..recordings.recording import Recording
from ..recordings.schema import Change
from ..sim.scene import Item
from .world import World

if TYPE_CHECKING:
    from .replay import Progress, Replay

Goal = Item | np.ndarray


@dataclass(frozen=True)
class Outcome:
    distance_m: float  # from the last step to the goal
    succeeded: bool


def outcome(world: World, recording: Recording, goal: Goal) -> Outcome:
    truth = recording.without_image(-1).truth
    assert truth is not None, "a simulated episode has its truth"
    distance_m = world.distance_m(goal, truth.position)
    return Outcome(distance_m, recording.stop_reason == "stop" and distance_m <= recording.header.success_m)


def swaps(recording: Recording) -> dict[str, Change]:
    """By the cause that each would point to, from the step of the last instruction."""
    steps = [recording.without_image(index) for index in range(len(recording))]
    start = max((step.index for step in steps if step.instructed), default=0)
    found = {}
    if recording.header.is_small_dygeovln:
        found["geometry"] = Change(start, true_depth=True, true_pose=True)
        if recording.header.settings.get("pruning"):
            found["memory"] = Change(start, settings={"pruning": "false"})
    if steps[-1].truth and steps[-1].truth.people is not None:
        found["people"] = Change(start, no_people=True)
    return found


def diagnose(
    replay: Replay,
    world: World,
    goal: Goal,
    new_path: Callable[[], Path],
    progress: Progress | None = None,
) -> Iterator[tuple[str, Recording, Outcome]]:
    """Each cause, its branch and how that ended. An unchanged fork must first fail as the episode did."""
    recording = replay.recording
    if outcome(world, recording, goal).succeeded:
        raise NavLensError("This episode reached its goal, so there is no failure to diagnose.")
    if recording.stop_reason not in ("stop", "gave_up", "max_steps"):
        raise NavLensError("This episode was not ended by the agent. Let it finish, and reset if it is live.")
    if not (causes := swaps(recording)):
        raise NavLensError("No swap applies: this is not the small DyGeoVLN, and there are no people.")
    if outcome(world, replay.fork(Change(0), progress=progress), goal).succeeded:
        raise NavLensError(
            "Replayed unchanged on this machine, the episode succeeds, so no swap can be blamed."
        )
    for cause, change in causes.items():
        branch = replay.fork(change, new_path(), progress)
        yield cause, branch, outcome(world, branch, goal)
