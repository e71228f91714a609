"""Runs one trial to its end and scores it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..agent.loading import load_agent
from ..analysis.metrics import score
from ..recordings.errors import NavLensError
from ..recordings.runs import Result
from ..recordings.schema import Decision, Observation
from ..sim.backend import Backend
from ..sim.expert import Expert
from ..sim.scene import Item
from ..sim.simulator import Simulator
from .loop import Episode
from .results import Plan, recording_path
from .simulators import open_simulator, scene_warnings
from .trials import Trial

MAX_OFFSET_M = 0.5  # how far a start or a goal may be moved to put it on the floor
_open_and_keep = lru_cache(maxsize=1)(open_simulator)  # Habitat takes seconds to load a scene


class ExpertAgent:
    """The ceiling of a benchmark. Unlike a real agent, it is told the goal, the map and its pose."""

    def __init__(self, simulator: Backend, goal: Item | np.ndarray | None) -> None:
        if not isinstance(simulator, Simulator) or goal is None:
            raise NavLensError("The expert needs a goal and the built-in simulator. Choose another --agent.")
        self._expert = Expert(simulator, goal)

    def reset(self) -> None:
        """It is made anew for each episode."""

    def instruct(self) -> None:
        """It does not listen."""

    def decide(self, observation: Observation) -> Decision:
        return Decision(action=int(self._expert.act()))

    def describe(self) -> dict[str, Any]:
        return {"agent": "expert"}


def run_trial(plan: Plan, folder: Path, trial: Trial) -> Result:
    with _simulator(plan, trial) as simulator:
        distance_m = _distance_to(trial.goal, simulator)
        name = simulator.describe()["simulator"]
        result = Result(trial.id, trial.index, trial.scene, trial.instruction, name, trial.success_m)
        if obstacle := _place(trial, simulator, distance_m):
            return replace(result, warnings=[f"Not run, because {obstacle}."])
        file = recording_path(folder, trial.id)
        episode = _walk(plan, trial, simulator, file)
        steps = [episode.recording.without_image(index) for index in range(len(episode.recording))]
        truths = [step.truth for step in steps if step.truth]
        if episode.stop_reason == "max_steps":
            truths.append(simulator.truth())  # where the last move led
        path = np.array([truth.position for truth in truths], float)
        distances_m = [distance_m(position) for position in path] if distance_m else None
        contacts = [step for step, truth in enumerate(truths) if truth.touched_person]
        metrics = score(
            path,
            stopped=episode.stop_reason == "stop",
            success_m=trial.success_m,
            distances_m=distances_m,
            reference=trial.reference_path,
            contacts=len(contacts),
        )
    rounded_m = np.round(distances_m, 3).tolist() if distances_m and np.isfinite(distances_m).all() else ()
    return replace(
        result,
        metrics=metrics,
        stop_reason=episode.stop_reason,
        steps=len(steps),
        path=path.round(4).tolist(),
        headings=[round(float(truth.heading), 4) for truth in truths],
        distances_m=rounded_m,
        collisions=[step for step, truth in enumerate(truths) if truth.collided],
        contacts=contacts,
        reference=np.round(episode.recording.header.reference_path, 4).tolist(),
        goal=episode.recording.header.goal_position,
        shortest_m=float(distances_m[0]) if distances_m else None,
        unreachable=bool(distances_m) and metrics["ne"] is None,
        recording=file.relative_to(folder).as_posix(),
        warnings=[*trial.warnings, *scene_warnings(simulator)],
    )


def _simulator(plan: Plan, trial: Trial) -> AbstractContextManager[Backend]:
    if plan.habitat:
        return nullcontext(_open_and_keep(trial.scene, trial.body, up=plan.up, habitat=plan.habitat))
    crowd = {"people": trial.people, "seed": trial.seed, "people_near": trial.reference_path}
    return closing(open_simulator(trial.scene, trial.body, up=plan.up, noisy=plan.noisy, **crowd))


def _walk(plan: Plan, trial: Trial, simulator: Backend, file: Path) -> Episode:
    agent = (
        ExpertAgent(simulator, trial.goal)
        if plan.agent == "expert"
        else load_agent(plan.agent, plan.settings)
    )
    goal = trial.goal.position if isinstance(trial.goal, Item) else trial.goal
    # Unrounded, as a replay places the people by it.
    reference = () if trial.reference_path is None else trial.reference_path.tolist()
    with Episode(
        simulator,
        agent,
        file,
        max_steps=plan.max_steps or trial.max_steps,
        episode_id=trial.id,
        success_m=trial.success_m,
        goal_position=None if goal is None else tuple(map(float, goal)),
        reference_path=tuple(map(tuple, reference)),
    ) as episode:
        episode.instruct(trial.instruction)
        while not episode.stop_reason:
            episode.step()
    return episode


def _distance_to(goal: Item | np.ndarray | None, simulator: Backend) -> Callable[[np.ndarray], float] | None:
    if isinstance(goal, Item):
        assert isinstance(simulator, Simulator), "only our own homes have items"
        return simulator.scene.walkable.field(goal).distance
    return None if goal is None else partial(_geodesic, simulator, goal)


def _geodesic(simulator: Backend, goal: np.ndarray, position: np.ndarray) -> float:
    return simulator.geodesic(position, goal)


def _place(trial: Trial, simulator: Backend, distance_m: Callable[[np.ndarray], float] | None) -> str | None:
    """Put the agent at the trial's start, or say why the trial cannot be run."""
    if not any(character.isalnum() for character in trial.instruction):
        return "the instruction is empty"
    for name, position in (("goal", trial.goal), ("start", trial.start_position)):
        if isinstance(position, np.ndarray):
            simulator.reset(position, trial.start_heading)
            if math.dist(simulator.truth().position, position) > MAX_OFFSET_M:
                return f"no walkable floor lies within {MAX_OFFSET_M} m of the {name} (check --up)"
    if distance_m and not math.isfinite(distance_m(simulator.truth().position)):
        return "the goal cannot be reached from the start in this simulator"
    return None
