"""Does memory matter for going back to something seen earlier? python benchmarks/going_back.py --out DIR

The expert walks a route while the agent watches. The agent is then asked for an object that it passed in an
earlier room, and of which the home has only one. It tries once with its memory, and once with none.
"""

# pyright: reportMissingImports=false

import argparse
from collections import Counter
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

import numpy as np
from navlens.agent.loading import load_agent
from navlens.agent.settings import VARIANTS
from navlens.analysis.intervals import rate
from navlens.analysis.metrics import score
from navlens.episodes.loop import MAX_STEPS, Episode
from navlens.episodes.results import Plan
from navlens.episodes.trials import SUCCESS_M
from navlens.episodes.workers import core_count
from navlens.recordings.runs import Result
from navlens.recordings.schema import Action
from navlens.sim.expert import Expert
from navlens.sim.loading import load_scene
from navlens.sim.references import FLAT, could_mean
from navlens.sim.scene import Item
from navlens.sim.simulator import Simulator
from navlens.sim.tasks import Task, benchmark_task
from resumable import run_episodes

VIEW, SEEN_PIXELS, SEEN_STEPS = (64, 48), 30, 2  # an object was seen if it filled 1% of two frames
AWAY_M = 4.0


def set_up(split: str, index: int) -> tuple[Task, list[int], Item]:
    """A route, the expert's moves along it, and the object to go back to."""
    for seed in count(1):
        task = benchmark_task("routes", seed, index, split)
        simulator, moves, seen = _at_start(task), [], Counter[int]()
        scene, expert = simulator.scene, Expert(simulator, task.goal)
        while (action := expert.act()) != Action.STOP and len(moves) < MAX_STEPS:
            pixels = Counter(simulator.view(*VIEW, shaded=False).item.ravel().tolist())
            seen.update(item for item, size in pixels.items() if item >= 0 and size >= SEEN_PIXELS)
            moves.append(int(action))
            simulator.step(action)
        end = simulator.truth().position
        passed = [scene.items[item] for item, steps in seen.items() if steps >= SEEN_STEPS]
        for item in Random(index).sample(passed, len(passed)):
            is_unique = sum(could_mean(item, other) for other in scene.items) == 1
            is_behind = item.category not in FLAT and item.room != scene.room_at(end)
            if is_unique and is_behind and AWAY_M < scene.walkable.field(item).distance(end) < np.inf:
                return task, moves, item
    raise AssertionError("unreachable")


def _at_start(task: Task) -> Simulator:
    simulator = Simulator(load_scene(task.scene))
    simulator.reset(task.start_position, task.start_heading)
    return simulator


def go_back(plan: Plan, index: int) -> Result:
    task, moves, item = set_up(plan.split, index)
    simulator, text = _at_start(task), f"Go back to the {item.category}."
    with Episode(simulator, load_agent(plan.agent, plan.settings)) as episode:
        episode.instruct(task.instruction)
        for move in moves:
            episode.step(move)
        episode.instruct(text)
        path = [simulator.truth().position]
        while not episode.stop_reason:
            episode.step()
            path.append(simulator.truth().position)
    distances_m = list(map(simulator.walkable.field(item).distance, path))
    return Result(
        f"going-back-{index}",
        index,
        task.scene,
        text,
        "navlens",
        SUCCESS_M,
        metrics=score(
            np.array(path),
            stopped=episode.stop_reason == "stop",
            success_m=SUCCESS_M,
            distances_m=distances_m,
        ),
        stop_reason=episode.stop_reason,
        steps=len(path) - 1,
        path=np.round(path, 4).tolist(),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--agent", default="dygeovln", help="dygeovln or a checkpoint folder")
    parser.add_argument("--out", type=Path, required=True, help="a new folder, or one to resume")
    parser.add_argument("--split", default="test", choices=("test", "validation"))
    parser.add_argument("--episodes", type=int, default=50)
    parser.add_argument("--workers", type=int, default=core_count())
    options = parser.parse_args()
    for name, settings in (("memory", {}), ("no memory", VARIANTS["dygeovln"]["no memory"])):
        plan = Plan(options.agent, settings, "going-back", options.split)
        jobs = [partial(go_back, plan, index) for index in range(options.episodes)]
        results = run_episodes(plan, options.out / name.replace(" ", "-"), jobs, options.workers)
        sr = rate(sum(result.metrics["sr"] == 1 for result in results), len(results))
        spl = np.mean([result.metrics["spl"] or 0 for result in results])
        print(f"{name}: SR {sr.value:.0%} ({sr.low:.0%} to {sr.high:.0%}), SPL {spl:.2f}")


if __name__ == "__main__":
    main()
