"""How often a planted fault gets the right failure group, and a departure step within 3 of its own.

python benchmarks/planted_faults.py val_unseen.json.gz   R2R-CE's ground-truth walks, on an open floor
python benchmarks/planted_faults.py 100                  the expert in that many of our homes, with walls

Each walk is right up to a random step, and then the fault's actions follow. Only positions are analysed.
"""

# pyright: reportMissingImports=false

import gzip
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from navlens.analysis.summary import summarise
from navlens.importers.vlnce import ground_truth_path, read_dataset
from navlens.recordings.geometry import forward
from navlens.recordings.runs import Result, Run

TURN = np.radians(15)
AHEAD, LEFT, RIGHT = 1, 2, 3
TURNS = {LEFT: TURN, RIGHT: -TURN}
FAULTS = {"wrong turn": "wrong_turn", "early stop": "stopped_short", "circle": "loop", "to and fro": "loop"}


@dataclass
class Lesson:
    """A right walk: its actions, and the position and heading before each."""

    task: Result
    actions: list[int]
    positions: list[np.ndarray]
    headings: list[float]
    move: Callable[[np.ndarray, np.ndarray], np.ndarray] = lambda _, target: target


def r2r_lessons(file: Path) -> Iterator[Lesson]:
    walks = json.loads(gzip.decompress(ground_truth_path(file).read_bytes()))
    for episode in read_dataset(file).episodes:
        actions, locations = (walks[episode.episode_id][key] for key in ("actions", "locations"))
        moves = np.cumsum([0, *(action == AHEAD for action in actions[:-1])])
        headings = episode.start_heading + np.cumsum([0, *(TURNS.get(action, 0) for action in actions[:-1])])
        task = Result(episode.episode_id, reference=locations, goal=episode.goals[0].position)
        yield Lesson(task, actions, list(np.array(locations)[moves]), list(headings))


def home_lessons(count: int) -> Iterator[Lesson]:
    from navlens.episodes.simulators import open_simulator
    from navlens.episodes.trials import suite_trial
    from navlens.sim.expert import Expert

    for index in range(count):
        trial = suite_trial("routes", 0, "test", index)
        simulator = open_simulator(trial.scene, trial.body)
        simulator.reset(trial.start_position, trial.start_heading)
        reference = trial.reference_path.tolist()
        task = Result(trial.id, success_m=trial.success_m, reference=reference, goal=reference[-1])
        lesson, expert = Lesson(task, [], [], [], simulator.walkable.step), Expert(simulator, trial.goal)
        while lesson.actions[-1:] != [0] and len(lesson.actions) < trial.max_steps:
            lesson.positions.append(simulator.truth().position)
            lesson.headings.append(simulator.truth().heading)
            lesson.actions.append(int(expert.act()))
            simulator.step(lesson.actions[-1])
        yield lesson


def fault_actions(fault: str, random: np.random.Generator) -> list[int]:
    turn = [int(random.choice([LEFT, RIGHT]))]
    if fault == "wrong turn":  # of 60 to 180 degrees, and then 3 to 8 m
        return turn * random.integers(4, 13) + [AHEAD] * random.integers(12, 33)
    if fault == "circle":  # 1 or 2 m across, for two to four laps
        turns = random.integers(1, 3)
        return (turn * turns + [AHEAD]) * (24 // turns) * random.integers(2, 5)
    if fault == "to and fro":  # over 1.5 to 3 m, for two to four laps
        return (turn * 12 + [AHEAD] * random.integers(6, 13)) * 2 * random.integers(2, 5)
    return []


def plant(lesson: Lesson, fault: str, random: np.random.Generator) -> tuple[Result, int] | None:
    """None where the fault cannot be shown: walls block it, or the walk still comes near the goal."""
    steps = [step for step, action in enumerate(lesson.actions) if action == AHEAD]
    if len(steps) < 8:
        return None
    step = steps[random.integers(3, len(steps) - 3)]  # where it should have gone straight on
    path, heading, actions = lesson.positions[: step + 1], lesson.headings[step], fault_actions(fault, random)
    for action in actions:
        heading += TURNS.get(action, 0)
        path.append(
            lesson.move(path[-1], path[-1] + 0.25 * forward(heading)) if action == AHEAD else path[-1]
        )
    walked_m = np.linalg.norm(np.diff(path[step:], axis=0), axis=1).sum()
    near_m = np.linalg.norm(np.array(path) - lesson.task.goal, axis=1).min()
    if walked_m < 0.75 * 0.25 * actions.count(AHEAD) or near_m < lesson.task.success_m:
        return None
    return replace(lesson.task, id=f"{fault}/{lesson.task.id}", path=np.array(path).tolist()), step


def measure(lessons: Iterable[Lesson], tries: int = 1, seed: int = 0) -> dict[str, dict]:
    random, planted = np.random.default_rng(seed), defaultdict(list)
    for lesson in lessons:
        for fault in FAULTS:
            cases = (plant(lesson, fault, random) for _ in range(tries))
            planted[fault] += [case for case in [next(filter(None, cases), None)] if case]
    figures = {}
    for fault, cases in planted.items():
        rows = summarise(Run(fault, Path(), "", [result for result, _ in cases])).rows
        groups = Counter(row.group for row in rows.values())
        errors = np.array([rows[result.id].departure - step for result, step in cases])
        figures[fault] = {
            "episodes": len(cases),
            "group_right": groups[FAULTS[fault]] / len(cases),
            "step_within_3": float(np.mean(abs(errors) <= 3)),
            "groups": dict(groups),
        }
    return figures


if __name__ == "__main__":
    given, seed = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0
    lessons = home_lessons(int(given)) if given.isdigit() else r2r_lessons(Path(given))
    for name, figure in measure(lessons, tries=10, seed=seed).items():
        print(name, json.dumps(figure))
