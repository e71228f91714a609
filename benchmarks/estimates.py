"""How good the agent's depth and pose were in an evaluation on one of our suites, and how much it pruned.

navlens eval --out runs/routes && python benchmarks/estimates.py runs/routes
"""

# pyright: reportMissingImports=false

import sys
from pathlib import Path

import numpy as np
from navlens.agent.dygeovln.percept import Pose
from navlens.agent.dygeovln.walk import COMMANDED
from navlens.analysis.intervals import mean
from navlens.episodes.world import check_same, move, same_world
from navlens.recordings.reader import open_recording
from navlens.recordings.schema import Fate, Step, is_kept
from navlens.sim.labels import CATEGORIES
from navlens.sim.simulator import Simulator

SHORTEST_M = 1.0  # of a path whose drift counts


def measure(path: Path) -> dict[str, float]:
    recording = open_recording(path)
    steps = [recording.without_image(index) for index in range(len(recording))]
    fates = recording.fates(len(steps) - 1)
    history = fates[fates != Fate.WINDOW]
    pruned = {"share_of_history_pruned": 1 - is_kept(history).mean()} if len(history) else {}
    return _depth_errors(steps, same_world(recording)) | _drifts(steps) | pruned


def _depth_errors(steps: list[Step], simulator: Simulator) -> dict[str, float]:
    """Against the true depth of the same walk, taken again."""
    errors, people = [], []
    for step in steps:
        check_same(simulator, step.truth)
        view = simulator.view(*step.decision.depth_m.shape[::-1], shaded=False)
        hit = view.depth_m > 0
        errors.append(np.abs(step.decision.depth_m[hit] / view.depth_m[hit] - 1))
        people.append(view.category[hit] == CATEGORIES.index("person"))
        move(simulator, step)
    error, on_people = np.concatenate(errors), np.concatenate(people)
    return {"depth_abs_rel": float(error.mean())} | (
        {"on_people": float(error[on_people].mean())} if on_people.any() else {}
    )


def _drifts(steps: list[Step]) -> dict[str, float]:
    """The final position's error as a share of the path, by the agent's pose and by the commands alone."""
    first, last = steps[0], steps[-1]
    length_m = np.linalg.norm(np.diff([step.truth.position for step in steps], axis=0), axis=1).sum()
    if length_m < SHORTEST_M:
        return {}
    world_from_agent = first.truth.world_from_camera @ np.linalg.inv(first.decision.agent_from_camera)
    slip = (world_from_agent @ last.decision.agent_from_camera - last.truth.world_from_camera)[:3, 3]
    reckoned = Pose(first.truth.position, first.truth.heading)
    for step in steps[:-1]:
        reckoned = reckoned.moved(COMMANDED[step.action])
    return {
        "drift": np.linalg.norm(slip) / length_m,
        "dead_reckoning_drift": np.linalg.norm(reckoned.position - last.truth.position) / length_m,
    }


def main(folder: Path) -> None:
    episodes = [measure(path) for path in sorted(folder.glob("episodes/*.mcap"))]
    for name in sorted(set().union(*episodes)):
        x = mean([float(episode[name]) for episode in episodes if name in episode])
        print(f"{name}: {x.value:.4f} ({x.low or 0:.4f} to {x.high or 0:.4f}), over {x.count} episodes")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
